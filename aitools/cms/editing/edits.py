"""Edits are plain data. Their addresses are those of the document before the first of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from aitools import ToolError
from aitools.cms.content.blocks import Block, Path
from aitools.cms.text.bodies import TEXT_PLUGIN

MAX_NEW_BLOCKS = 200


@dataclass(frozen=True, kw_only=True)
class SetFields:
    block: str = ""
    """Empty for the document's own fields."""
    values: Mapping[str, Any]
    """By the names in the form, or in a `Path`."""
    as_stored: bool = False
    """The values were read from the database, and go back there as they are. For an undo."""


@dataclass(frozen=True, kw_only=True)
class Placement:
    """Before a block, else at the end of the block `inside`, else at the end of a slot."""

    slot: str = ""
    inside: str = ""
    before: str = ""


@dataclass(frozen=True, kw_only=True)
class AddBlock(Placement):
    type: str
    fields: Mapping[str, Any] = field(default_factory=dict)
    children: "Sequence[AddBlock]" = ()


@dataclass(frozen=True, kw_only=True)
class CopyBlock(Placement):
    original: Block
    """Of any document. All inside it is copied too."""


@dataclass(frozen=True, kw_only=True)
class MoveBlock(Placement):
    block: str


@dataclass(frozen=True, kw_only=True)
class RemoveBlock:
    block: str


@dataclass(frozen=True, kw_only=True)
class RestoreBlock(Placement):
    """Takes a RemoveBlock back."""

    rows: list[dict[str, Any]]
    types: list[str]
    shown: str
    format: Any = "text"


Edit = SetFields | AddBlock | CopyBlock | MoveBlock | RemoveBlock | RestoreBlock


def set_texts(values: Mapping[Path, str]) -> list[SetFields]:
    """The edits that give these text units new values."""
    by_block: dict[str, dict[str, str]] = defaultdict(dict)
    for path, value in values.items():
        by_block[path.block][path.field] = value
    return [SetFields(block=block, values=fields) for block, fields in by_block.items()]


def add_text(html: str, slot: str = "") -> AddBlock:
    return AddBlock(type=TEXT_PLUGIN, fields={"body": html}, slot=slot)


def nested_blocks(items: Sequence[Any], **placement: str) -> list[AddBlock]:
    """From a model's list of {type, fields, children}."""
    if _count(items) > MAX_NEW_BLOCKS:
        raise ToolError(
            _("That is more than %d blocks. Split them into several calls.") % MAX_NEW_BLOCKS
        )
    return [
        AddBlock(
            type=item["type"],
            fields=item.get("fields", {}),
            children=nested_blocks(item.get("children", [])),
            **placement,
        )
        for item in items
    ]


def _count(items: Sequence[Any]) -> int:
    shape = {"type": str, "fields": dict, "children": list}
    for item in items:
        is_block = isinstance(item, dict) and "type" in item
        if not (is_block and all(isinstance(v, shape.get(key, ())) for key, v in item.items())):
            raise ToolError(_("Give each block as an object of type, fields and children."))
    return sum(1 + _count(item.get("children", [])) for item in items)
