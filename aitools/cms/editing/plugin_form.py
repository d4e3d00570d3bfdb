"""A plugin's own admin form, filled from JSON instead of a browser."""

import copy
from collections.abc import Mapping
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from cms import operations
from cms.models import CMSPlugin
from cms.plugin_pool import plugin_pool
from cms.signals import post_placeholder_operation
from django import forms
from django.contrib import admin
from django.contrib.admin.utils import flatten_fieldsets
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import QueryDict
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from aitools import Denied, ToolContext, ToolError
from aitools.cms.compat import plugin_admin
from aitools.cms.content.blocks import Block
from aitools.cms.content.documents import Document
from aitools.cms.content.plugin_fields import ABSENT, fields_of, text_fields_of
from aitools.cms.editing import form_values, html_columns
from aitools.cms.editing.plugin_rights import require_plugin_right
from aitools.cms.text.markup import adds_markup
from aitools.forms.filling import fill_form


class PluginForm:
    """For a plugin that exists, or for an unsaved one that says only its type and place."""

    def __init__(self, plugin: CMSPlugin, document: Document, context: ToolContext) -> None:
        self.context, self.document, self.plugin = context, document, plugin
        self.is_new = plugin.pk is None
        self.request = self._request()
        self.stored_fields = fields_of(plugin.plugin_type)
        plugin_class = plugin_pool.get_plugin(plugin.plugin_type)
        self.admin = plugin_class(plugin_class.model, admin.site)
        self.instance, self.initial = self._copy(), {}
        if self.is_new:
            plugin_admin.tell_place(self.admin, plugin)
            self.initial = self.admin.get_changeform_initial_data(self.request)
        self.shown = flatten_fieldsets(self.admin.get_fieldsets(self.request, self.instance))
        self.form_class = self.admin.get_form(
            self.request, self.instance, change=not self.is_new, fields=self.shown
        )

    @cached_property
    def editable(self) -> dict[str, forms.BoundField]:
        """Without helpers such as “create three columns”, whose effect no card could show."""
        unbound = self.form_class(instance=self.instance, initial=dict(self.initial))
        return {
            bound.name: bound
            for bound in unbound.visible_fields()
            if bound.name in self.shown and not bound.field.disabled
            if bound.name in self.stored_fields or bound.field.required
        }

    def describe(self) -> dict[str, Any]:
        return {name: form_values.describe_field(bound) for name, bound in self.editable.items()}

    def fill(self, values: Mapping[str, Any], *, as_stored: bool = False) -> Block:
        """The block as it would be saved. Fields that are not given keep their values."""
        self.require_right()
        if self.is_new and any(inline.min_num for inline in self.admin.inlines):
            raise ToolError(_("This type needs rows that only its own form can add."))
        entered = self._entered(self._put_back(values) if as_stored else self._whole(values))
        absent = [
            field
            for name, field in self.stored_fields.items()
            if self.instance and name not in entered and field.read(self.instance) is ABSENT
        ]
        self.kept = html_columns.at_risk(self.instance, without=entered) if self.instance else {}
        self.form = fill_form(
            self.form_class, entered, instance=self.instance, initial=self.initial
        )
        if not self.form.is_valid():
            errors = self.form.errors.items()
            reasons = {"" if key == NON_FIELD_ERRORS else key: " ".join(e) for key, e in errors}
            raise self._refusal(reasons)
        self.filled = self.admin.save_form(self.request, self.form, change=not self.is_new)
        self.filled.placeholder = plugin_admin.without_cache(self.plugin.placeholder)
        for field in absent:
            field.write(self.filled, ABSENT)
        vars(self.filled).update(self.kept)
        block = Block(self.filled)
        for field in self.filled._meta.many_to_many:
            # These are saved after the row.
            if field.name in self.form.cleaned_data:
                block.values[field.name] = [row.pk for row in self.form.cleaned_data[field.name]]
        return block

    def save(self) -> CMSPlugin:
        """Save what `fill` has accepted, as the CMS's add and edit views do."""
        plugin, change = self.filled, not self.is_new
        # This sends the signal that comes before the operation.
        self.admin.save_model(self.request, plugin, self.form, change)
        self.admin.save_related(self.request, self.form, [], change)
        html_columns.put_back(plugin, self.kept)
        if change:
            details = {"old_plugin": self.plugin, "new_plugin": plugin}
        else:
            order = plugin.placeholder.get_plugin_tree_order(plugin.language, plugin.parent_id)
            details = {"plugin": plugin, "tree_order": order}
        post_placeholder_operation.send(
            sender=Document,
            operation=operations.CHANGE_PLUGIN if change else operations.ADD_PLUGIN,
            request=self.request,
            language=plugin.language,
            token=plugin_admin.operation_token(self.admin),
            origin=self.document.url,
            placeholder=self.plugin.placeholder,
            **details,
        )
        return plugin

    def require_right(self) -> None:
        require_plugin_right(self.context, "add" if self.is_new else "change", self.admin.value)
        if self.is_new:
            allowed = self.admin.has_add_permission(self.request)
        else:
            allowed = self.admin.has_change_permission(self.request, self.plugin)
        if not allowed:
            raise Denied(_("You may not change this content."))

    def _copy(self) -> CMSPlugin | None:
        """A form writes into its instance, even if that is never saved."""
        if self.is_new:
            return None
        instance = type(self.plugin)._base_manager.get(pk=self.plugin.pk)
        instance.placeholder = self.plugin.placeholder
        return instance

    def _request(self) -> Any:
        request = copy.copy(self.context.request)
        plugin = self.plugin
        query = {"cms_path": f"{urlsplit(self.document.url).path}?language={plugin.language}"}
        if self.is_new:
            query |= {
                "placeholder_id": plugin.placeholder.pk or "",
                "plugin_type": plugin.plugin_type,
                "plugin_language": plugin.language,
                "plugin_position": plugin.position,
                "plugin_parent": plugin.parent_id or "",
            }
        request.GET = QueryDict(urlencode(query))
        return request

    def _whole(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """With each name such as "attributes.alt" turned into a value for all of "attributes"."""
        whole: dict[str, Any] = {}
        for name, value in values.items():
            outer, __, key = name.partition(".")
            if key and name in text_fields_of(self.plugin.plugin_type):
                stored = self.instance and self.stored_fields[outer].read(self.instance)
                kept = whole.get(outer, stored if isinstance(stored, dict) else {})
                whole[outer] = {**kept, key: value}
            else:
                whole[name] = value
        return whole

    def _put_back(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Writes them into the instance, and returns those that only the form can save."""
        related = {field.name for field in self.plugin._meta.many_to_many}
        for name, value in values.items():
            if name not in related:
                self.stored_fields[name].write(self.instance, value)
        return {name: value for name, value in values.items() if name in related}

    def _entered(self, values: Mapping[str, Any]) -> dict[str, Any]:
        entered, reasons = {}, {}
        for name, value in values.items():
            if name not in self.editable:
                reasons[name[:64]] = _("There is no such field.")
                continue
            try:
                field = self.editable[name].field
                entered[name] = form_values.as_entered(field, value, self.context)
                self._require_plain(name, entered[name])
            except ValidationError as error:
                reasons[name] = " ".join(error.messages)
        if reasons:
            raise self._refusal(reasons)
        return entered

    def _require_plain(self, name: str, value: Any) -> None:
        """djangocms-frontend prints a field that can be edited on the page without escaping it."""
        field = self.stored_fields.get(name)
        is_unescaped = name in getattr(self.admin, "frontend_editable_fields", ())
        if field and field.role != "html" and is_unescaped:
            old = field.read(self.instance) if self.instance else ""
            if adds_markup(str(old), str(value)):
                raise ValidationError(_("Give plain text. The page would take “<” for HTML here."))

    def _refusal(self, reasons: dict[str, str]) -> ToolError:
        parts = [f"{name}: {text[:200]}".removeprefix(": ") for name, text in reasons.items()]
        wrong = {name: about for name, about in self.describe().items() if name in reasons}
        return ToolError(" ".join(parts[:10]), fields=wrong or list(self.editable))
