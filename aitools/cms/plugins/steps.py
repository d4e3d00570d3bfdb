"""The things that can be done to a plugin. Each checks itself when made, and writes nothing.

Each step's `apply` returns the step that takes it back as JSON, so that an undo goes through the
same checks as any other change.
"""

from typing import Any

from cms import operations
from cms.models import CMSPlugin, Placeholder
from cms.plugin_pool import plugin_pool
from cms.utils.plugins import get_plugin_disallowed_in_slot
from django.contrib import admin
from django.contrib.admin.utils import get_deleted_objects
from django.utils.translation import gettext as _

from aitools import Change, Denied, ToolContext, ToolError
from aitools.cms.content import history, texts
from aitools.cms.content.documents import Document
from aitools.cms.content.edits import require_plugin_right
from aitools.cms.content.given import as_html
from aitools.cms.plugins import archive, places
from aitools.cms.plugins.descriptions import brief, describe, explain_links
from aitools.cms.plugins.fields import as_given
from aitools.cms.plugins.form import PluginForm
from aitools.cms.plugins.places import Place


class Step:
    document: Document
    context: ToolContext
    title: str
    before: str | None = None
    after: str | None = None
    note = ""
    touched: list[Placeholder]

    def as_change(self, **extra: Any) -> Change:
        links = explain_links(f"{self.before} {self.after}", self.document.language)
        return Change(
            label=f"{self.document.label}: {self.title}",
            target=self.document.target,
            before=self.before,
            after=self.after,
            note=f"{self.note} {links}".strip(),
            live=False,
            **{"url": self.document.url, **extra},
        )

    def apply(self) -> tuple[CMSPlugin | None, dict[str, Any]]:
        """The plugin as it is left, and the inverse step, where plugins stand for addresses."""
        raise NotImplementedError


class Add(Step):
    def __init__(self, place: Place, name: str, values: dict[str, Any], context: ToolContext):
        self.document, self.context, self.touched = place.document, context, [place.placeholder]
        spot = place.new_plugin(place.find_type(name))
        self.form = PluginForm(spot, self.document, context)
        self.document.require_room(place.slot, spot.plugin_type)
        if texts.is_text(self.form.admin.model()) and isinstance(values.get("body"), str):
            given = as_html(values["body"])
            values = {**values, "body": texts.clean_body(given)}
            self.note = texts.sanitiser_note(given, values["body"])
        plugin = self.form.fill(values)
        self.title = _("New plugin")
        self.after = f"{describe(plugin, self.form.form.cleaned_data)}\n{_where(place)}"

    def apply(self) -> tuple[CMSPlugin, dict[str, Any]]:
        return self.form.save(), {"step": "remove"}


class Alter(Step):
    def __init__(
        self, document: Document, plugin: CMSPlugin, values: dict[str, Any], context: ToolContext
    ):
        if texts.is_text(plugin):
            tool = "edit_resource" if document.is_page else "edit_chunk"
            raise ToolError(_("This is a text block. Change it with %s.") % tool)
        self.document, self.context, self.touched = document, context, [plugin.placeholder]
        self.form = PluginForm(plugin, document, context)
        altered = self.form.fill(values)
        self.old_values = {name: as_given(self.form.editable[name]) for name in values}
        self.title = _("Changed plugin")
        # The whole plugin, so that a shifted address cannot pass for the one that was shown.
        self.before, self.after = describe(plugin), describe(altered, self.form.form.cleaned_data)
        if self.before == self.after:
            raise ToolError(_("Nothing would change."), fields=list(self.form.editable))

    def apply(self) -> tuple[CMSPlugin, dict[str, Any]]:
        return self.form.save(), {"step": "alter", "values": self.old_values}


class Move(Step):
    def __init__(self, plugin: CMSPlugin, place: Place, context: ToolContext):
        self.document = document = place.document
        self.context, self.plugin, self.place = context, plugin, place
        self.touched = [plugin.placeholder, place.placeholder]
        self.origin, self.moved = Place.of(document, plugin), places.subtree(document, plugin)
        require_plugin_right(context, "change", plugin.plugin_type)
        places.require_detachable(document, plugin)
        if place.parent and place.parent.pk in {each.pk for each in self.moved}:
            raise ToolError(_("A plugin cannot go inside itself."))
        if place == self.origin or place.before is plugin:
            raise ToolError(_("It is there already. Give slot, inside or before."))
        place.find_type(plugin.plugin_type)
        if place.slot != self.origin.slot:
            types = [each.plugin_type for each in self.moved]
            if banned := get_plugin_disallowed_in_slot(types, place.slot):
                raise ToolError(_("It holds a %s, which that slot does not allow.") % banned)
            self.document.require_room(place.slot, plugin.plugin_type)
        self.title = _("Moved plugin")
        self.before = f"{brief(plugin)}\n{_where(self.origin)}"
        self.after = f"{brief(plugin)}\n{_where(place)}"

    def apply(self) -> tuple[CMSPlugin, dict[str, Any]]:
        plugin, place, language = self.plugin, self.place, self.document.language
        source, target, position = plugin.placeholder, place.placeholder, place.position
        if source == target and position > plugin.position:
            position -= len(self.moved)
        details = {
            "plugin": plugin,
            "source_language": language,
            "source_placeholder": source,
            "source_parent_id": plugin.parent_id,
            "target_language": language,
            "target_placeholder": target,
            "target_parent_id": place.parent and place.parent.pk,
        }
        operation = operations.MOVE_PLUGIN
        with history.plugin_operation(operation, self.document, self.context, **details):
            source.move_plugin(plugin, position, None if source == target else target, place.parent)
        return plugin, {"step": "move", **_as_arguments(self.origin)}


class Remove(Step):
    def __init__(self, document: Document, plugin: CMSPlugin, context: ToolContext):
        self.document, self.context, self.plugin = document, context, plugin
        self.touched, self.removed = [plugin.placeholder], places.subtree(document, plugin)
        require_plugin_right(context, "delete", plugin.plugin_type)
        places.require_detachable(document, plugin)
        lacking, protected = get_deleted_objects([plugin], context.request, admin.site)[2:]
        if lacking:
            raise Denied(_("You may not delete what it holds: %s.") % ", ".join(map(str, lacking)))
        if protected:
            raise ToolError(_("Other records depend on this plugin, so it cannot be removed."))
        self.title = _("Removed plugin")
        self.before = "\n\n".join(map(describe, self.removed))

    def apply(self) -> tuple[None, dict[str, Any]]:
        plugin, placeholder = self.plugin, self.plugin.placeholder
        inverse = {
            "step": "restore",
            "rows": archive.pack(self.removed),
            "types": [each.plugin_type for each in self.removed],
            "shown": self.before,
            **_as_arguments(Place.of(self.document, plugin)),
        }
        order = placeholder.get_plugin_tree_order(plugin.language)
        details = {"plugin": plugin, "placeholder": placeholder, "tree_order": order}
        operation = operations.DELETE_PLUGIN
        with history.plugin_operation(operation, self.document, self.context, **details):
            placeholder.delete_plugin(plugin)
        return None, inverse


class Restore(Step):
    """The inverse of Remove."""

    def __init__(self, place: Place, kept: dict[str, Any], context: ToolContext):
        self.document, self.context, self.touched = place.document, context, [place.placeholder]
        for plugin_type in kept["types"]:
            if plugin_type not in plugin_pool.plugins:
                raise ToolError(_("The plugin type %s is no longer installed.") % plugin_type)
            require_plugin_right(context, "add", plugin_type)
        self.spot, self.rows = place.new_plugin(kept["types"][0]), kept["rows"]
        self.document.require_room(place.slot, self.spot.plugin_type)
        self.title, self.after = _("Restored plugin"), kept["shown"]

    def apply(self) -> tuple[CMSPlugin, dict[str, Any]]:
        details = {"plugin": self.spot, "placeholder": self.spot.placeholder}
        operation = operations.ADD_PLUGIN
        with history.plugin_operation(operation, self.document, self.context, **details) as sent:
            sent["plugin"] = archive.unpack(self.rows, self.spot)
        return sent["plugin"], {"step": "remove"}


def _where(place: Place) -> str:
    return _("Place: %s") % place


def _as_arguments(place: Place) -> dict[str, Any]:
    return {"slot": place.slot, "inside": place.parent, "before": place.before}
