"""Format 1 named a block by its slot and `position`, so its undo needs it to be there still."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from aitools import Change, Conflict
from aitools.cms.content.blocks import Block
from aitools.cms.content.documents import Document
from aitools.cms.editing.edits import Edit, MoveBlock, RemoveBlock, RestoreBlock, SetFields
from aitools.cms.editing.format_1 import wording


def has_fingerprint(document: Document, undo_data: dict[str, Any]) -> bool:
    """For undo data of any format."""
    now = wording.fingerprint(document) if undo_data["version"] == 1 else document.fingerprint
    return now == undo_data["fingerprint"]


def inverse_edits(document: Document, changes: Sequence[Change]) -> list[Edit]:
    blocks = {f"{block.slot}:{block.plugin.position}": block for block in document.tree().values()}
    edits = []
    for index, change in reversed(list(enumerate(changes))):
        if change.undo_data["kind"] == "edit":
            edit = _of_edit(document, change, blocks)
        else:
            edit = _of_plugin_step(change, changes[index + 1 :], blocks)
        if edit is None:
            raise Conflict(_("%s has been changed since.") % change.label)
        edits.append(edit)
    own = {
        k: v for e in edits if isinstance(e, SetFields) and not e.block for k, v in e.values.items()
    }
    others = [edit for edit in edits if getattr(edit, "block", None) != ""]
    return [SetFields(values=own), *others] if own else others


def _of_edit(document: Document, change: Change, blocks: dict[str, Block]) -> Edit | None:
    place = change.undo_data["place"]
    if ":" not in place:
        is_as_left = (document.kind.field_value(document.content, place) or "") == change.after
        return SetFields(values={place: change.before}) if is_as_left else None
    alike = [
        each for each in blocks.values() if each.is_text and each.values["body"] == change.after
    ]
    block = blocks.get(place)
    if not block or block not in alike or (change.undo_data["is_unique"] and len(alike) > 1):
        return None
    if change.before is None:
        return RemoveBlock(block=block.address)
    return SetFields(block=block.address, values={"body": change.before}, as_stored=True)


def _of_plugin_step(
    change: Change, later: Sequence[Change], blocks: dict[str, Block]
) -> Edit | None:
    inverse = change.undo_data["inverse"]
    block, parent, before = (
        blocks.get(_shifted(inverse.get(key), later)) for key in ("block", "inside", "before")
    )
    whole = block.subtree() if block and inverse["step"] == "remove" else [block]
    contents = [each and wording.describe(each) for each in whole]
    if [*contents, parent and parent.type, before and before.type] != change.undo_data["relies_on"]:
        return None
    place = {"inside": parent.address if parent else "", "before": before.address if before else ""}
    place["slot"] = inverse.get("slot", "")
    if not block:
        return RestoreBlock(
            rows=inverse["rows"], types=inverse["types"], shown=inverse["shown"], **place
        )
    if inverse["step"] == "move":
        return MoveBlock(block=block.address, **place)
    if inverse["step"] == "alter":
        return SetFields(block=block.address, values=inverse["values"])
    return RemoveBlock(block=block.address)


def _shifted(address: str | None, later: Sequence[Change]) -> str:
    """Where a block is after the same call has gone on to remove blocks ahead of it."""
    if not address:
        return ""
    slot, __, number = address.rpartition(":")
    position = int(number)
    for removal in (change.undo_data["inverse"] for change in later):
        first = min(
            row["fields"]["position"] for row in removal["rows"] if row["model"] == "cms.cmsplugin"
        )
        if removal["slot"] == slot and first < position:
            position -= len(removal["types"])
    return f"{slot}:{position}"
