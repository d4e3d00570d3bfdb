"""Plans a document's edits once, and writes that plan to its draft."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.cms.content.blocks import Block
from aitools.cms.content.documents import Document
from aitools.cms.editing import block_steps, drafts, field_steps, history, inverses, trial
from aitools.cms.editing.edits import AddBlock, CopyBlock, Edit, MoveBlock, RemoveBlock, SetFields
from aitools.cms.editing.places import Place, find_block
from aitools.cms.editing.plugin_rights import require_source
from aitools.cms.editing.step import Inverse, Step


@dataclass(frozen=True)
class Plan:
    document: Document
    edits: Sequence[Edit]
    changes: list[Change]
    """What the card shows, and what the write is held to."""


@dataclass(frozen=True)
class Written:
    draft: Document
    changes: list[Change]
    """With their undo data. They are not recorded yet."""
    blocks: list[str]
    """The addresses that the edited, added and moved blocks have now."""


def plan_edits(document: Document, edits: Sequence[Edit], context: ToolContext) -> Plan:
    """Raises unless the user could make these edits by hand. It writes nothing."""
    drafts.require_draftable(document, context)
    return Plan(document, edits, changes_of(document, edits, context))


def changes_of(document: Document, edits: Sequence[Edit], context: ToolContext) -> list[Change]:
    """As `plan_edits`, for a version that will not itself be edited, such as an unsaved one."""
    return [change for edit in edits for change in _step(document, edit, context).changes]


def write_plan(plan: Plan, context: ToolContext) -> Written:
    """Raises Conflict if the draft would change in another way than was planned.

    If a block that rendered before no longer does, nothing is written, and ToolError names it.
    """
    try:
        return _write(plan, context, tolerated=Counter())
    except _DoesNotRender as first:
        # Most drafts render, so the version before is only tried when this one has failed.
        earlier = trial.broken_blocks(plan.document.reload(), context)
        if not earlier:
            raise first.error from None
    try:
        return _write(plan, context, tolerated=Counter(block.stamp for block in earlier))
    except _DoesNotRender as second:
        raise second.error from None


class _DoesNotRender(Exception):
    def __init__(self, draft: Document, broken: dict[Block, str]) -> None:
        message = _("Nothing was written, because %(block)s of %(document)s would not render.")
        self.error = trial.failure(message, draft, broken)


@transaction.atomic
def _write(plan: Plan, context: ToolContext, tolerated: Counter[str]) -> Written:
    draft = drafts.open_draft(plan.document, context)
    if not all(isinstance(edit, SetFields) for edit in plan.edits):
        draft = drafts.close_gaps(draft)
    steps = _as_planned(plan, draft, context)
    slots = {slot for step in steps if step.changes for slot in step.slots}
    for slot in slots:
        require_source(draft.placeholders[slot], context)
    applied = _apply(draft, plan.edits, steps, context)
    changes = [change for step in steps for change in step.changes]
    parts = dict.fromkeys(change.label.removeprefix(f"{draft.label}: ") for change in changes)
    history.log_version(draft, context, _("Changed: %s") % ", ".join(parts))
    written = draft.reload()
    broken = trial.broken_blocks(written, context, slots)
    newly = Counter(block.stamp for block in broken) - tolerated
    if newly:
        raise _DoesNotRender(written, {b: name for b, name in broken.items() if b.stamp in newly})
    opened = draft.content.pk != plan.document.content.pk
    undo_data = inverses.as_undo_data(applied, written, opened_draft=opened)
    addresses = {block.plugin.pk: address for address, block in written.tree().items()}
    return Written(
        written,
        [replace(c, url=written.url, undo_data=d) for c, d in zip(changes, undo_data, strict=True)],
        list(dict.fromkeys(addresses[each["block"]] for each in applied if "block" in each)),
    )


def _as_planned(plan: Plan, draft: Document, context: ToolContext) -> list[Step]:
    conflict = Conflict(_("%s has been changed since.") % draft.label)
    try:
        steps = [_step(draft, edit, context) for edit in plan.edits]
    except Denied:
        raise
    except ToolError as error:
        raise conflict from error
    now = [change for step in steps for change in step.changes]
    if list(map(_substance, now)) != list(map(_substance, plan.changes)):
        raise conflict
    return steps


def _substance(change: Change) -> tuple[Any, ...]:
    return change.before, change.after, change.basis


def _apply(
    draft: Document, edits: Sequence[Edit], steps: list[Step], context: ToolContext
) -> list[Inverse]:
    ids = {address: block.plugin.pk for address, block in draft.tree().items()}
    applied, has_shifted = [], False
    for edit, step in zip(edits, steps, strict=True):
        if not step.changes:
            continue
        if has_shifted:
            draft = draft.reload()
            now = {block.plugin.pk: address for address, block in draft.tree().items()}
            named = {key: getattr(edit, key, "").strip() for key in ("block", "inside", "before")}
            shifted: Any = {key: now.get(ids[at], "-") for key, at in named.items() if at}
            step = _step(draft, replace(edit, **shifted), context)
        applied += step.apply()
        has_shifted = has_shifted or not isinstance(edit, SetFields)
    return applied


def _step(document: Document, edit: Edit, context: ToolContext) -> Step:
    if isinstance(edit, SetFields) and not edit.block:
        return field_steps.SetOwnFields(document, edit, context)
    if isinstance(edit, SetFields):
        block = find_block(document, edit.block)
        if block.is_text and edit.values.keys() == {"body"}:
            return field_steps.SetBody(document, block, edit, context)
        return field_steps.SetPluginFields(document, block, edit, context)
    if isinstance(edit, AddBlock):
        return block_steps.Add(Place.find(document, edit), edit, context)
    if isinstance(edit, CopyBlock):
        return block_steps.Paste(edit.original, Place.find(document, edit), context)
    if isinstance(edit, MoveBlock):
        block = find_block(document, edit.block)
        return block_steps.Move(block, Place.find(document, edit, block.slot), context)
    if isinstance(edit, RemoveBlock):
        return block_steps.Remove(document, find_block(document, edit.block), context)
    return block_steps.Restore(Place.find(document, edit), edit, context)
