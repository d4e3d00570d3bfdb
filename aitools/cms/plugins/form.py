"""A plugin's own admin form, filled from JSON instead of a browser."""

import copy
from typing import Any
from urllib.parse import urlsplit

from cms import operations
from cms.models import CMSPlugin, Placeholder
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
from aitools.cms.content.documents import Document
from aitools.cms.content.edits import require_plugin_right
from aitools.cms.content.lookup import find_chunk
from aitools.cms.plugins import fields


class PluginForm:
    """For a plugin that exists, or for an unsaved one that says only its type and place."""

    def __init__(self, plugin: CMSPlugin, document: Document, context: ToolContext) -> None:
        self.context, self.document, self.plugin = context, document, plugin
        self.is_new = plugin.pk is None
        self.request = self._request()
        plugin_class = plugin_pool.get_plugin(plugin.plugin_type)
        self.admin = plugin_class(plugin_class.model, admin.site)
        if self.is_new:
            names = ("language", "placeholder", "parent", "plugin_type", "position")
            self.admin._cms_initial_attributes = {name: getattr(plugin, name) for name in names}
        shown = flatten_fieldsets(self.admin.get_fieldsets(self.request, self._instance()))
        self.form_class = self.admin.get_form(
            self.request, self._instance(), change=not self.is_new, fields=shown
        )
        initial = self.admin.get_changeform_initial_data(self.request) if self.is_new else {}
        self.unbound = self.form_class(instance=self._instance(), initial=initial)
        self.editable: dict[str, forms.BoundField] = {
            bound.name: bound
            for bound in self.unbound.visible_fields()
            if bound.name in shown and not bound.field.disabled
        }

    def require_right(self) -> None:
        require_plugin_right(self.context, "add" if self.is_new else "change", self.admin.value)
        if self.is_new:
            allowed = self.admin.has_add_permission(self.request)
        else:
            allowed = self.admin.has_change_permission(self.request, self.plugin)
        if not allowed:
            raise Denied(_("You may not change this content."))

    def describe(self) -> dict[str, Any]:
        return {name: fields.describe_field(bound) for name, bound in self.editable.items()}

    def fill(self, values: dict[str, Any]) -> CMSPlugin:
        """The plugin as it would be saved. Fields that are not given keep their values."""
        self.require_right()
        if self.is_new and any(inline.min_num for inline in self.admin.inlines):
            raise ToolError(_("This type needs rows that only its own form can add."))
        data = {bound.name: bound.value() for bound in self.unbound} | self._submitted(values)
        self.form = self.form_class(data, {}, instance=self._instance())
        for name, field in self.form.fields.items():
            fields.hand_over(field, data.get(name))
        if not self.form.is_valid():
            errors = self.form.errors.items()
            reasons = {"" if key == NON_FIELD_ERRORS else key: " ".join(e) for key, e in errors}
            raise self._refusal(reasons)
        self.filled = self.admin.save_form(self.request, self.form, change=not self.is_new)
        self.filled.placeholder = _without_cache(self.plugin.placeholder)
        return self.filled

    def save(self) -> CMSPlugin:
        """Save what `fill` returned, as the CMS's add and edit views do."""
        plugin, change = self.filled, not self.is_new
        # This sends the signal that comes before the operation.
        self.admin.save_model(self.request, plugin, self.form, change)
        self.admin.save_related(self.request, self.form, [], change)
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
            token=self.admin._operation_token,
            origin=self.document.url,
            placeholder=self.plugin.placeholder,
            **details,
        )
        return plugin

    def _instance(self) -> CMSPlugin | None:
        # A copy, because a form writes into its instance even if it is never saved.
        return None if self.is_new else copy.deepcopy(self.plugin)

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

    def _submitted(self, values: dict[str, Any]) -> dict[str, Any]:
        submitted, reasons = {}, {}
        for name, value in values.items():
            if name not in self.editable:
                reasons[name[:64]] = _("There is no such field.")
                continue
            field = self.editable[name].field
            if value and fields.picks_chunk(field):
                value = find_chunk(value, self.context).owner.pk
            try:
                submitted[name] = fields.as_submitted(field, value)
            except ValidationError as error:
                reasons[name] = " ".join(error.messages)
        if reasons:
            raise self._refusal(reasons)
        return submitted

    def _refusal(self, reasons: dict[str, str]) -> ToolError:
        parts = [f"{name}: {text[:200]}".removeprefix(": ") for name, text in reasons.items()]
        wrong = {name: about for name, about in self.describe().items() if name in reasons}
        return ToolError(" ".join(parts[:10]), fields=wrong or list(self.editable))


def _without_cache(placeholder: Placeholder) -> Placeholder:
    """Saving a plugin drops every cached page, although visitors never see a draft."""
    quiet = copy.copy(placeholder)
    quiet.clear_cache = lambda *args, **kwargs: None
    return quiet
