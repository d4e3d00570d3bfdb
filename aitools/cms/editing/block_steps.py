"""The steps that add, copy, move, remove and restore blocks."""

from collections.abc import Iterator
from typing import Any

from cms import operations
from cms.models import CMSPlugin
from cms.plugin_pool import plugin_pool
from cms.utils.plugins import copy_plugins_to_placeholder
from django.contrib import admin
from django.contrib.admin.utils import get_deleted_objects
from django.utils.translation import gettext as _

from aitools import Denied, ToolContext, ToolError
from aitools.cms.compat.versions import plugin_disallowed_in_slot
from aitools.cms.content.blocks import Block, digest
from aitools.cms.content.descriptions import brief, describe, thumbnails_in
from aitools.cms.content.differences import change_of, text_label
from aitools.cms.content.documents import Document
from aitools.cms.editing import archive, history
from aitools.cms.editing.edits import AddBlock, RestoreBlock
from aitools.cms.editing.nesting import require_no_cycle
from aitools.cms.editing.places import Place
from aitools.cms.editing.plugin_form import PluginForm
from aitools.cms.editing.plugin_rights import require_plugin_right
from aitools.cms.editing.step import Inverse, Step
from aitools.cms.limits import naming_item
from aitools.cms.text import bodies
from aitools.cms.text.model_output import as_html


class Add(Step):
    def __init__(self, place: Place, edit: AddBlock, context: ToolContext) -> None:
        self.slots, document = {place.slot}, place.document
        self.new = _NewBlock(place, edit, context)
        block, note = self.new.block, " ".join(dict.fromkeys(self.new.notes()))
        if block.is_text and not (place.parent or place.before):
            part = text_label(document, _("New text"), place.slot)
            format, after = "html", block.values["body"]
        else:
            part = _("New: %s") % block.name
            format, after = describe(block.subtree(), str(place))
        shown = {"after": after, "format": format, "note": note, "basis": place.basis}
        pictures = thumbnails_in(block.subtree())
        self.changes = [change_of(document, part, pictures_after=pictures, **shown)]

    def apply(self) -> list[Inverse]:
        return [{"edit": "remove", "block": self.new.save().plugin.pk}]


class _NewBlock:
    """A block that is checked with all inside it, and not yet saved."""

    def __init__(self, place: Place, edit: AddBlock, context: ToolContext) -> None:
        self.place, self.edit, self.context, self.note = place, edit, context, ""
        plugin_type, values = place.find_type(edit.type), dict(edit.fields)
        require_plugin_right(context, "add", plugin_type)
        place.require_room(plugin_type)
        spot = place.new_plugin(plugin_type)
        text = place.new_plugin(plugin_type, plugin_pool.get_plugin(plugin_type).model)
        if bodies.is_text(text) and isinstance(values.get("body"), str):
            given = as_html(values["body"])
            values["body"] = text.body = bodies.clean_body(given)
            self.note = bodies.sanitiser_note(given, text.body)
            if not text.body:
                raise ToolError(f"{_('The new text is empty.')} {self.note}".rstrip())
        # The text editor's form wants a row that the CMS has stored in advance.
        is_plain_text = plugin_type == bodies.TEXT_PLUGIN and values.keys() == {"body"}
        self.form = None if is_plain_text else PluginForm(spot, place.document, context)
        self.block = self.form.fill(values) if self.form else Block(text)
        self.block.parent = place.parent
        require_no_cycle(place.document, [self.block.plugin])
        self.children = []
        for child in edit.children:
            with naming_item(child.type):
                self.children.append(_NewBlock(self._inside(self.block), child, context))
        self.block.children = [child.block for child in self.children]

    def notes(self) -> Iterator[str]:
        yield from filter(None, [self.note])
        for child in self.children:
            yield from child.notes()

    def save(self) -> Block:
        saved = Block(self.form.save() if self.form else self._save_text())
        if self.children:
            # Some forms add an empty child, such as a card's body, which the given ones replace.
            for unasked in CMSPlugin.objects.filter(parent=saved.plugin.pk):
                self.place.placeholder.delete_plugin(CMSPlugin.objects.get(pk=unasked.pk))
        for child in self.edit.children:
            saved.children.append(_NewBlock(self._inside(saved), child, self.context).save())
        return saved

    def _inside(self, parent: Block) -> Place:
        return Place(self.place.document, self.place.slot, parent)

    def _save_text(self) -> CMSPlugin:
        place, text = self.place, self.block.plugin
        details = {"placeholder": place.placeholder, "plugin": text}
        operation = operations.ADD_PLUGIN
        with history.plugin_operation(operation, place.document, self.context, **details):
            return place.placeholder.add_plugin(text)


class Paste(Step):
    def __init__(self, original: Block, place: Place, context: ToolContext) -> None:
        self.context, self.place, self.slots = context, place, {place.slot}
        self.blocks = blocks = original.subtree()
        for each in blocks:
            require_plugin_right(context, "add", each.type)
        if not original.plugin.placeholder.has_change_permission(context.user):
            raise Denied(_("You may copy blocks only from content that you may change."))
        _require_detachable(original)
        place.find_type(original.type)
        _require_fit(original, place)
        require_no_cycle(place.document, [each.plugin for each in blocks])
        format, after = describe(blocks, str(place))
        html = (unit.value for each in blocks for unit in each.texts() if unit.format == "html")
        note = bodies.forbidden_note("".join(html), "")
        basis = f"{digest(original.nested_state())} {place.basis}"
        shown = {"after": after, "format": format, "note": note, "basis": basis}
        part, pictures = _("New: %s") % original.name, thumbnails_in(blocks)
        self.changes = [change_of(place.document, part, pictures_after=pictures, **shown)]

    def apply(self) -> list[Inverse]:
        place, document = self.place, self.place.document
        target, parent = place.placeholder, place.parent and place.parent.plugin
        details = {
            "plugin": self.blocks[0].plugin,
            "target_language": document.language,
            "target_placeholder": target,
            "target_parent_id": parent and parent.pk,
            "target_order": target.get_plugin_tree_order(document.language, parent and parent.pk),
        }
        operation = operations.PASTE_PLUGIN
        with history.plugin_operation(operation, document, self.context, **details) as sent:
            rows = [each.plugin for each in self.blocks]
            copies = copy_plugins_to_placeholder(rows, target, document.language, parent)
            root = sent["plugin"] = CMSPlugin.objects.get(pk=copies[0].pk)
            if place.before:
                target.move_plugin(root, place.position, None, parent)
        return [{"edit": "remove", "block": root.pk}]


class Move(Step):
    def __init__(self, block: Block, place: Place, context: ToolContext) -> None:
        self.context, self.block, self.place = context, block, place
        self.slots, self.origin = {block.slot, place.slot}, Place.of(place.document, block)
        require_plugin_right(context, "change", block.type)
        _require_detachable(block)
        if place.parent in block.subtree():
            raise ToolError(_("A plugin cannot go inside itself."))
        if place == self.origin or place.before is block:
            raise ToolError(_("It is there already. Give slot, inside or before."))
        place.find_type(block.type)
        if place.slot != block.slot:
            _require_fit(block, place)
        sides = {"before": str(self.origin), "after": str(place)}
        basis, part = f"{block.identity} {place.basis}", _("Moved: %s") % brief(block)
        self.changes = [change_of(place.document, part, basis=basis, **sides)]

    def apply(self) -> list[Inverse]:
        plugin, place, document = self.block.plugin, self.place, self.place.document
        source, target, position = plugin.placeholder, place.placeholder, place.position
        parent = place.parent and place.parent.plugin
        if source == target and position > plugin.position:
            position -= len(self.block.subtree())
        details = {
            "plugin": plugin,
            "source_language": document.language,
            "source_placeholder": source,
            "source_parent_id": plugin.parent_id,
            "target_language": document.language,
            "target_placeholder": target,
            "target_parent_id": parent and parent.pk,
        }
        with history.plugin_operation(operations.MOVE_PLUGIN, document, self.context, **details):
            source.move_plugin(plugin, position, None if source == target else target, parent)
        return [{"edit": "move", "block": plugin.pk, **_ids_of(self.origin)}]


class Remove(Step):
    def __init__(self, document: Document, block: Block, context: ToolContext) -> None:
        self.document, self.context, self.block, self.slots = document, context, block, {block.slot}
        for each in block.subtree():
            if each is block or not each.is_installed:
                require_plugin_right(context, "delete", each.type)
        _require_detachable(block)
        lacking, protected = get_deleted_objects([block.plugin], context.request, admin.site)[2:]
        if lacking:
            raise Denied(_("You may not delete what it holds: %s.") % ", ".join(map(str, lacking)))
        if protected:
            raise ToolError(_("Other records depend on this plugin, so it cannot be removed."))
        format, before = describe(block.subtree())
        shown = {"before": before, "format": format, "basis": block.identity}
        part, pictures = _("Removed: %s") % block.name, thumbnails_in(block.subtree())
        self.changes = [change_of(document, part, pictures_before=pictures, **shown)]

    def apply(self) -> list[Inverse]:
        plugin, placeholder = self.block.plugin, self.block.plugin.placeholder
        dated = [each.stamp for each in self.block.subtree() if each.stamp != each.type]
        inverse = {
            "edit": "restore",
            "rows": archive.pack([each.plugin for each in self.block.subtree()]),
            "types": [each.type for each in self.block.subtree()],
            "stamps": dated or [self.block.stamp],
            "shown": self.changes[0].before,
            "format": self.changes[0].format,
            **_ids_of(Place.of(self.document, self.block)),
        }
        order = placeholder.get_plugin_tree_order(plugin.language)
        details = {"plugin": plugin, "placeholder": placeholder, "tree_order": order}
        operation = operations.DELETE_PLUGIN
        with history.plugin_operation(operation, self.document, self.context, **details):
            placeholder.delete_plugin(plugin)
        return [inverse]


class Restore(Step):
    def __init__(self, place: Place, edit: RestoreBlock, context: ToolContext) -> None:
        self.place, self.edit, self.context, self.slots = place, edit, context, {place.slot}
        for plugin_type in edit.types:
            require_plugin_right(context, "add", plugin_type)
        place.require_room(edit.types[0])
        require_no_cycle(place.document, [row.object for row in archive.load(edit.rows)])
        part = _("Restored: %s") % plugin_pool.get_plugin(edit.types[0]).name
        self.changes = [change_of(place.document, part, after=edit.shown, format=edit.format)]

    def apply(self) -> list[Inverse]:
        spot = self.place.new_plugin(self.edit.types[0])
        details = {"plugin": spot, "placeholder": spot.placeholder}
        operation, document = operations.ADD_PLUGIN, self.place.document
        with history.plugin_operation(operation, document, self.context, **details) as sent:
            sent["plugin"] = archive.unpack(self.edit.rows, spot)
        return [{"edit": "remove", "block": sent["plugin"].pk}]


def _require_fit(block: Block, place: Place) -> None:
    if banned := plugin_disallowed_in_slot([each.type for each in block.subtree()], place.slot):
        raise ToolError(_("It holds a %s, which that slot does not allow.") % banned)
    place.require_room(block.type)


def _require_detachable(block: Block) -> None:
    if block.parent and block.parent.is_text:
        raise ToolError(_("This plugin is part of a text. Only the text editor can take it out."))


def _ids_of(place: Place) -> dict[str, Any]:
    neighbours = {"inside": place.parent, "before": place.before}
    return {"slot": place.slot} | {key: each.plugin.pk for key, each in neighbours.items() if each}
