"""The content model's public names. Import them once Django's apps are loaded."""

from aitools.cms.change_sets.applying import apply_change_set, undo_change_set
from aitools.cms.change_sets.handing import hand_over_change_set
from aitools.cms.change_sets.starting import start as start_change_set
from aitools.cms.content.blocks import Block, Path, TextUnit
from aitools.cms.content.documents import Document
from aitools.cms.content.kinds import ContentKind, NewContent
from aitools.cms.content.lookup import find_document
from aitools.cms.content.plugin_fields import PluginAdapter
from aitools.cms.content.registry import get_kinds
from aitools.cms.editing.edits import AddBlock, MoveBlock, RemoveBlock, SetFields, set_texts
from aitools.cms.signals import register_content_kinds, register_plugin_adapters
from aitools.cms.tool_base import EditsTool

__all__ = [
    "AddBlock",
    "Block",
    "ContentKind",
    "Document",
    "EditsTool",
    "MoveBlock",
    "NewContent",
    "Path",
    "PluginAdapter",
    "RemoveBlock",
    "SetFields",
    "TextUnit",
    "apply_change_set",
    "find_document",
    "get_kinds",
    "hand_over_change_set",
    "register_content_kinds",
    "register_plugin_adapters",
    "set_texts",
    "start_change_set",
    "undo_change_set",
]
