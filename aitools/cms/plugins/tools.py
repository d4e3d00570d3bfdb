from collections.abc import Iterator
from functools import partial
from typing import Any

from cms.plugin_pool import plugin_pool
from cms.utils.permissions import has_plugin_permission
from django.utils.translation import gettext_lazy as _

from aitools import Change, ToolContext
from aitools.cms.content import paging, rights
from aitools.cms.content.documents import Document
from aitools.cms.content.tools import (
    NAME,
    STRING,
    ContentTool,
    ReadTool,
    WriteTool,
    list_of,
    schema,
)
from aitools.cms.plugins import steps
from aitools.cms.plugins.form import PluginForm
from aitools.cms.plugins.places import Place, find_document, find_plugin, subtree
from aitools.cms.plugins.writing import undo_step, write_step

_HOLDER = {"resource": NAME, "chunk": NAME, "language": STRING}
_PLACE = {"slot": STRING, "inside": STRING, "before": STRING}
_FIELDS = {"type": "object", "additionalProperties": True}
_BLOCKS = 'A block is an address from get_resource_detail, such as "content:2".'


class PluginTool(ContentTool):
    def has_permission(self, user: Any) -> bool:
        return rights.may_edit_some(user)


class GetPluginTypes(PluginTool, ReadTool):
    name = "get_plugin_types"
    description = _("Lists the plugin types that a slot allows, with the fields of their forms.")
    prompt = (
        "List the plugin types, with their fields, that can be added to a slot of a page "
        "(resource) or chunk, or inside a block."
    )
    parameters = schema(**_HOLDER, slot=STRING, inside=STRING, type=STRING, offset=paging.OFFSET)
    activity_label = _("Looking up plugin types…")
    done_label = _("Looked up plugin types")

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        document = find_document(arguments, context)
        context.record_read(document.target)
        place = Place.find(document, arguments)
        if arguments.get("type"):
            names, actions = [place.find_type(arguments["type"])], ["add", "change"]
        else:
            names, actions = place.allowed_types(), ["add"]
        may = partial(has_plugin_permission, context.user)
        names = [name for name in names if any(may(name, action) for action in actions)]
        found = paging.paged(names, arguments, partial(self._describe, place, context))
        return {"slot": place.slot, "slots": document.slots, **found}

    def _describe(self, place: Place, context: ToolContext, names: list[str]) -> list[Any]:
        return [
            {
                "type": name,
                "name": str(plugin_pool.get_plugin(name).name),
                "fields": PluginForm(place.new_plugin(name), place.document, context).describe(),
            }
            for name in names
        ]


class PluginWrite(PluginTool, WriteTool):
    undoers = {"plugin": undo_step}

    def plan(
        self, document: Document, arguments: dict[str, Any], context: ToolContext
    ) -> steps.Step:
        raise NotImplementedError

    def split(self, document: Document, arguments: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """The arguments of each step, in an order in which no step shifts a later one's block."""
        yield arguments

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
        document = find_document(arguments, context)
        parts = self.split(document, arguments)
        return [self.plan(document, part, context).as_change() for part in parts]

    def write(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        document = find_document(arguments, context)
        draft = document.open_draft(context)
        opened = draft.content.pk != document.content.pk
        for part in list(self.split(draft, arguments)):
            step = self.plan(draft, part, context)
            block = write_step(step, opened_draft=opened)
            draft, opened = draft.reload(), False
        outcome = {"block": block, "note": step.note, "edit_url": draft.url}
        return draft.summary() | paging.filled(outcome)


class AddPlugin(PluginWrite):
    name = "add_plugin"
    description = _("Adds a plugin of any type to the draft of a page or chunk.")
    prompt = (
        "Add a plugin to the draft of a page (resource) or chunk: at the end of a slot, inside a "
        "block or before a block. get_plugin_types has the types and their fields. To place a "
        'chunk on a page, give type "Alias" and fields {"alias": "name of the chunk"}.'
    )
    parameters = schema("type", **_HOLDER, type=STRING, fields=_FIELDS, **_PLACE)
    activity_label = _("Adding the plugin…")
    done_label = _("Added the plugin")

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
        return super().preview(_chunk_as_field(arguments), context)

    def write(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        return super().write(_chunk_as_field(arguments), context)

    def plan(
        self, document: Document, arguments: dict[str, Any], context: ToolContext
    ) -> steps.Step:
        place = Place.find(document, arguments)
        return steps.Add(place, arguments["type"], arguments.get("fields", {}), context)


def _chunk_as_field(arguments: dict[str, Any]) -> dict[str, Any]:
    """With both a resource and a chunk, the chunk can only be the one to place."""
    if arguments["type"].casefold() not in ("alias", "chunk"):
        return arguments
    arguments = {**arguments, "type": "Alias"}
    if arguments.get("resource") and arguments.get("chunk"):
        arguments["fields"] = {"alias": arguments.pop("chunk"), **arguments.get("fields", {})}
    return arguments


class ChangePlugin(PluginWrite):
    name = "change_plugin"
    description = _("Changes the fields of a plugin in the draft of a page or chunk.")
    prompt = (
        "Change a plugin in the draft of a page (resource) or chunk. Give only the fields that "
        f"change. {_BLOCKS}"
    )
    parameters = schema("block", "fields", **_HOLDER, block=STRING, fields=_FIELDS)
    activity_label = _("Changing the plugin…")
    done_label = _("Changed the plugin")

    def plan(
        self, document: Document, arguments: dict[str, Any], context: ToolContext
    ) -> steps.Step:
        plugin = find_plugin(document, arguments["block"])
        return steps.Alter(document, plugin, arguments["fields"], context)


class MovePlugin(PluginWrite):
    name = "move_plugin"
    description = _("Moves a plugin within the draft of a page or chunk.")
    prompt = (
        "Move a block in the draft of a page (resource) or chunk: before a block, or to the end "
        f"of a slot or of the block inside. {_BLOCKS} Addresses shift after a move."
    )
    parameters = schema("block", **_HOLDER, block=STRING, **_PLACE)
    activity_label = _("Moving the plugin…")
    done_label = _("Moved the plugin")

    def plan(
        self, document: Document, arguments: dict[str, Any], context: ToolContext
    ) -> steps.Step:
        plugin = find_plugin(document, arguments["block"])
        return steps.Move(plugin, Place.find(document, arguments, plugin.placeholder.slot), context)


class RemovePlugin(PluginWrite):
    name = "remove_plugin"
    description = _("Removes plugins, with all inside them, from the draft of a page or chunk.")
    prompt = (
        "Remove blocks, with all inside them, from the draft of a page (resource) or chunk. "
        f"{_BLOCKS} Give all in one call, because addresses shift."
    )
    parameters = schema("blocks", **_HOLDER, blocks=list_of(STRING))
    activity_label = _("Removing plugins…")
    done_label = _("Removed plugins")

    def split(self, document: Document, arguments: dict[str, Any]) -> Iterator[dict[str, Any]]:
        paging.check_batch(arguments["blocks"])
        chosen = [find_plugin(document, block) for block in arguments["blocks"]]
        inner = {each.pk for plugin in chosen for each in subtree(document, plugin)[1:]}
        outermost = {plugin.pk for plugin in chosen} - inner
        for address, plugin in reversed(document.plugins.items()):
            if plugin.pk in outermost:
                yield {"block": address}

    def plan(
        self, document: Document, arguments: dict[str, Any], context: ToolContext
    ) -> steps.Step:
        return steps.Remove(document, find_plugin(document, arguments["block"]), context)
