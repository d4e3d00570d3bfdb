from collections.abc import Sequence
from functools import partial
from typing import Any

from cms.plugin_pool import plugin_pool
from cms.utils.permissions import has_plugin_permission
from django.utils.translation import gettext_lazy as _

from aitools import ToolContext, ToolError
from aitools.cms import limits
from aitools.cms.content import lookup
from aitools.cms.content.blocks import Block
from aitools.cms.content.documents import Document
from aitools.cms.editing import writing
from aitools.cms.editing.attached_documents import with_documents
from aitools.cms.editing.edits import (
    CopyBlock,
    Edit,
    MoveBlock,
    Placement,
    RemoveBlock,
    SetFields,
    nested_blocks,
)
from aitools.cms.editing.places import Place, find_block
from aitools.cms.editing.plugin_form import PluginForm
from aitools.cms.tool_base import (
    BLOCKS,
    FIELDS,
    NAME,
    STRING,
    ContentTool,
    EditsTool,
    ReadTool,
    allows_any,
    list_of,
    schema,
)

_HOLDER = {"resource": NAME, "chunk": NAME, "language": STRING}
_PLACE = {"slot": STRING, "inside": STRING, "before": STRING}
_BLOCKS = 'A block is an address from get_resource_detail, such as "content:2".'


def _find_holder(arguments: dict[str, Any], context: ToolContext) -> Document:
    """The document that the arguments name, if the user may edit it."""
    resource, chunk = arguments.get("resource"), arguments.get("chunk")
    if bool(resource) == bool(chunk):
        raise ToolError(_("Give either resource or chunk: the one that holds the plugin."))
    name, kind = resource or chunk or "", "chunk" if chunk else ""
    document = lookup.find_document(name, context, arguments.get("language"), kind=kind)
    document.require_editable(context)
    return document


def _placement(arguments: dict[str, Any]) -> dict[str, str]:
    return {key: arguments.get(key, "") for key in _PLACE}


class PluginTool(ContentTool):
    def has_permission(self, user: Any) -> bool:
        return allows_any(user, "change")


class GetPluginTypes(PluginTool, ReadTool):
    name = "get_plugin_types"
    description = _("Lists the plugin types that a slot allows, and the fields of one of them.")
    prompt = (
        "List the plugin types that can be added to a slot of a page (resource) or chunk, or "
        "inside a block. Give type to get that type's fields."
    )
    parameters = schema(**_HOLDER, slot=STRING, inside=STRING, type=STRING, offset=limits.OFFSET)
    activity_label = _("Looking up plugin types…")
    done_label = _("Looked up plugin types")

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        document = _find_holder(arguments, context)
        context.record_read(document.target)
        place = Place.find(document, Placement(**_placement(arguments)))
        if wanted := arguments.get("type"):
            names, actions = [place.find_any_type(wanted)], ["add", "change"]
        else:
            names, actions = place.allowed_types(), ["add"]
        may = partial(has_plugin_permission, context.user)
        names = [name for name in names if any(may(name, action) for action in actions)]

        def describe(name: str) -> dict[str, Any]:
            plugin_class = plugin_pool.get_plugin(name)
            row: dict[str, Any] = {"type": name, "name": str(plugin_class.name)}
            if not wanted:
                return row
            fields = PluginForm(place.new_plugin(name), document, context).describe()
            relatives = {
                "children": plugin_class.child_classes,
                "parents": plugin_class.parent_classes,
            }
            return row | {"fields": fields} | limits.filled(relatives)

        found = limits.paged(names, arguments, lambda page: list(map(describe, page)), size=100)
        return {"slot": place.slot, "slots": document.slots, **found}


class PluginWrite(PluginTool, EditsTool):
    def find_document(self, arguments: dict[str, Any], context: ToolContext) -> Document:
        return _find_holder(arguments, context)


class AddPlugin(PluginWrite):
    name = "add_plugin"
    description = _("Adds a plugin of any type, with its children, to a draft.")
    prompt = (
        "Add a plugin, with any children, to the draft of a page (resource) or chunk: at the end "
        "of a slot, inside a block or before a block. get_plugin_types has the types and their "
        'fields. To place a chunk, give type "Alias" and fields {"alias": "name of the chunk"}.'
    )
    parameters = schema("type", **_HOLDER, type=STRING, fields=FIELDS, children=BLOCKS, **_PLACE)
    activity_label = _("Adding the plugin…")
    done_label = _("Added the plugin")

    def plan(self, arguments: dict[str, Any], context: ToolContext) -> writing.Plan:
        if arguments["type"].casefold() in ("alias", "chunk"):
            arguments = {**arguments, "type": "Alias"}
            # With both a resource and a chunk, the chunk can only be the one to place.
            if arguments.get("resource") and arguments.get("chunk"):
                arguments["fields"] = {
                    "alias": arguments.pop("chunk"),
                    **arguments.get("fields", {}),
                }
        return super().plan(with_documents(arguments, context), context)

    def edits(self, document: Document, arguments: dict[str, Any]) -> Sequence[Edit]:
        block = {key: arguments[key] for key in ("type", "fields", "children") if key in arguments}
        return nested_blocks([block], **_placement(arguments))


class CopyPlugins(PluginWrite):
    name = "copy_plugins"
    description = _("Copies a section of a page, with all inside it, into a draft.")
    prompt = (
        "Copy a section: blocks of the page or post source, with all inside them, into the draft "
        f"of a page (resource) or chunk, at the place that add_plugin takes. {_BLOCKS}"
    )
    parameters = schema(
        "source", "blocks", source=NAME, blocks=list_of(STRING), **_HOLDER, **_PLACE
    )
    activity_label = _("Copying the section…")
    done_label = _("Copied the section")

    def plan(self, arguments: dict[str, Any], context: ToolContext) -> writing.Plan:
        document = self.find_document(arguments, context)
        source = lookup.find_document(arguments["source"], context, document.language)
        context.record_read(source.target)
        blocks, place = _outermost(source, arguments["blocks"]), _placement(arguments)
        edits = [CopyBlock(original=block, **place) for block in blocks]
        return writing.plan_edits(document, edits, context)


class ChangePlugin(PluginWrite):
    name = "change_plugin"
    description = _("Changes the fields of a plugin in a draft.")
    prompt = (
        "Change a plugin in the draft of a page (resource) or chunk. Give only the fields that "
        f"change. {_BLOCKS}"
    )
    parameters = schema("block", "fields", **_HOLDER, block=STRING, fields=FIELDS)
    activity_label = _("Changing the plugin…")
    done_label = _("Changed the plugin")

    def edits(self, document: Document, arguments: dict[str, Any]) -> Sequence[Edit]:
        block = find_block(document, arguments["block"])
        if block.is_text:
            raise ToolError(_("This is a text block. Change it with edit_resource or edit_chunk."))
        return [SetFields(block=block.address, values=arguments["fields"])]


class MovePlugin(PluginWrite):
    name = "move_plugin"
    description = _("Moves a plugin within a draft.")
    prompt = (
        "Move a block in the draft of a page (resource) or chunk: before a block, or to the end "
        f"of a slot or of the block inside. {_BLOCKS} Addresses shift after a move."
    )
    parameters = schema("block", **_HOLDER, block=STRING, **_PLACE)
    activity_label = _("Moving the plugin…")
    done_label = _("Moved the plugin")

    def edits(self, document: Document, arguments: dict[str, Any]) -> Sequence[Edit]:
        return [MoveBlock(block=arguments["block"], **_placement(arguments))]


class RemovePlugin(PluginWrite):
    name = "remove_plugin"
    description = _("Removes plugins, with all inside them, from a draft.")
    prompt = (
        "Remove blocks, with all inside them, from the draft of a page (resource) or chunk. "
        f"{_BLOCKS} Give all in one call, because addresses shift."
    )
    parameters = schema("blocks", **_HOLDER, blocks=list_of(STRING))
    activity_label = _("Removing plugins…")
    done_label = _("Removed plugins")

    def edits(self, document: Document, arguments: dict[str, Any]) -> Sequence[Edit]:
        # The last first, so that each leaves behind a neighbour that stays.
        blocks = reversed(_outermost(document, arguments["blocks"]))
        return [RemoveBlock(block=block.address) for block in blocks]


def _outermost(document: Document, addresses: Sequence[str]) -> list[Block]:
    """In reading order, without those that are inside another of them."""
    limits.check_batch(addresses)
    chosen = {find_block(document, address) for address in addresses}
    chosen -= {each for block in chosen for each in block.subtree()[1:]}
    return [block for block in document.tree().values() if block in chosen]
