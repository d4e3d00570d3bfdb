"""Stores what takes an edit back, and finds its blocks again in a later version.

A block is found by its id, or in a newer draft by its identity. It is never found by its address or
its text, which could by then be another block's.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.utils.translation import gettext as _

from aitools import Change, Conflict
from aitools.cms.content.blocks import Block, digest
from aitools.cms.content.differences import following
from aitools.cms.content.documents import Document
from aitools.cms.content.plugin_fields import ABSENT
from aitools.cms.editing.edits import Edit, MoveBlock, RemoveBlock, RestoreBlock, SetFields
from aitools.cms.editing.step import Inverse

Mark = list[Any]
"""A block's id and identity."""


def as_undo_data(
    applied: Sequence[Inverse], draft: Document, *, opened_draft: bool
) -> list[dict[str, Any]]:
    by_id = {block.plugin.pk: block for block in draft.tree().values()}
    common = {"version": 2, "kind": "edit", "content": draft.content.pk}
    found = []
    for inverse in applied:
        data = common | inverse | {"opened_draft": opened_draft}
        data |= {
            key: _mark(by_id.get(data[key])) for key in ("block", "inside", "before") if key in data
        }
        block = by_id.get(inverse.get("block"))
        if inverse["edit"] == "set":
            data["left"] = _value_digest(draft, block, inverse["field"])
        elif inverse["edit"] == "restore":
            data["left"] = _count_stamped(by_id.values(), inverse["stamps"])
        elif block:
            data["left"] = digest(block.nested_state())
            data["place"] = [block.slot, *map(_mark, _neighbours(draft, block))]
        found.append(data)
    return found


def inverse_edits(document: Document, changes: Sequence[Change]) -> list[Edit]:
    """What takes back one call's changes to a document. Raises Conflict if that is unsafe."""
    finder = _Finder(document, changes[0].undo_data["content"])
    values: dict[str, dict[str, Any]] = defaultdict(dict)
    structural: list[Edit] = []
    for change in reversed(changes):
        data = change.undo_data
        try:
            if data["edit"] == "set":
                block = finder.block(data["block"]) if "block" in data else None
                _expect(_value_digest(document, block, data["field"]) == data["left"])
                values[block.address if block else ""][data["field"]] = data.get("old", ABSENT)
            else:
                structural.append(_structural(finder, data))
        except LookupError:
            raise Conflict(_("%s has been changed since.") % change.label) from None
    fields = [SetFields(block=at, values=each, as_stored=True) for at, each in values.items()]
    return [*fields, *structural]


class _Finder:
    def __init__(self, document: Document, marked_in: int) -> None:
        self.document, self.is_same_version = document, document.content.pk == marked_in
        self.by_id = {block.plugin.pk: block for block in document.tree().values()}
        self.staying = dict(self.by_id)
        """Those that this undo has not yet planned to remove."""
        self.by_identity = {block.identity: block for block in document.tree().values()}

    def block(self, mark: Mark | None) -> Block:
        """Raises LookupError if it is gone, or if it is unsure which block it is."""
        pk, identity = mark or (0, "")
        # A pasted copy has the identity of its original, and must not stand in for it.
        return (
            self.by_id[pk]
            if self.is_same_version or pk in self.by_id
            else self.by_identity[identity]
        )

    def is_block(self, mark: Mark | None, block: Block | None) -> bool:
        try:
            return block is (self.block(mark) if mark else None)
        except LookupError:
            return False


def _structural(finder: _Finder, data: dict[str, Any]) -> Edit:
    parent, before = (
        finder.block(data[key]) if key in data else None for key in ("inside", "before")
    )
    _expect(before is None or (before.parent is parent and (parent or before.slot == data["slot"])))
    place: dict[str, Any] = {
        "inside": parent.address if parent else "",
        "before": before.address if before else "",
    }
    place["slot"] = "" if parent or before else data.get("slot", "")
    if data["edit"] == "restore":
        # It is back already if the draft that lacked it has been discarded.
        _expect(_count_stamped(finder.staying.values(), data["stamps"]) <= data["left"])
        return RestoreBlock(
            **{key: data[key] for key in ("rows", "types", "shown", "format")}, **place
        )
    block, (slot, *marks) = finder.block(data["block"]), data["place"]
    above, ahead, behind = map(finder.is_block, marks, _neighbours(finder.document, block))
    # One neighbour is enough, so that a block added next to it does not count as a move.
    _expect(block.slot == slot and above and (ahead or behind))
    if data["edit"] == "move":
        return MoveBlock(block=block.address, **place)
    _expect(digest(block.nested_state()) == data["left"])
    for each in block.subtree():
        finder.staying.pop(each.plugin.pk, None)
    return RemoveBlock(block=block.address)


def _neighbours(document: Document, block: Block) -> list[Block | None]:
    """Its parent, and the blocks before and after it there."""
    beside = [
        b for b in document.tree().values() if b.parent is block.parent and b.slot == block.slot
    ]
    ahead = beside[: beside.index(block)]
    return [block.parent, ahead[-1] if ahead else None, following(document, block)]


def _count_stamped(blocks: Iterable[Block], stamps: list[str]) -> int:
    return sum(block.stamp in stamps for block in blocks)


def _mark(block: Block | None) -> Mark | None:
    return [block.plugin.pk, block.identity] if block else None


def _value_digest(document: Document, block: Block | None, name: str) -> str:
    if block:
        return digest(block.values[name])
    return digest(document.kind.field_value(document.content, name) or "")


def _expect(condition: Any) -> None:
    if not condition:
        raise LookupError
