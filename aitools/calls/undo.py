"""Takes logged writes back. An undo is a call too: authorized, logged, and it clears caches."""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from aitools.calls import outcomes, parts, second_person
from aitools.calls.access import authorize
from aitools.calls.caller import Caller
from aitools.calls.invoke import clear_caches_on_commit
from aitools.calls.visibility import Viewer, may_see_call
from aitools.exceptions import Conflict, Denied, ToolError
from aitools.models import Call, Run, ToolRecord
from aitools.tools.base import Tool
from aitools.tools.change import Change
from aitools.tools.context import ToolContext
from aitools.tools.locks import lock_targets
from aitools.tools.registry import get_registry

# How a call that is written in parts may end with some of them done.
_PART_WAY = (Call.Status.FAILED, Call.Status.UNKNOWN)


def can_undo(call: Call) -> bool:
    """Whether to offer an undo. Rights and conflicts are checked when it is tried."""
    tool_class = get_registry().classes.get(call.tool_class)
    if tool_class is None or not tool_class.defines("undo"):
        return False
    is_part_way = tool_class.writes_in_parts and call.status in _PART_WAY
    return (
        (call.status == Call.Status.SUCCEEDED or is_part_way)
        and call.source != Call.Source.UNDO
        and call.undone_by_id is None
        and bool(call.changes)
    )


def require_undoable(calls: Iterable[Call], context: ToolContext) -> None:
    """Raise ToolError unless the user may see them and try their undo, which may yet conflict."""
    viewer = Viewer(context.user)
    for call in calls:
        if call.user_id != context.user.pk and not viewer.may_see(call):
            raise Denied(_("You may not undo this call."))
        _authorized_tool(call, context)


def undo_calls(
    calls: Iterable[Call],
    user: Any,
    *,
    run: Run | None = None,
    shared: bool = False,
    asker_id: Any = None,
) -> list[Call]:
    """Undo them, last first, and return the log rows of that. The last row tells how it ended.

    Database writes are undone all or nothing. With outside effects it stops at the first refusal,
    and so it does if it is a `run`'s work and large enough to be written in parts.
    `asker_id` names the colleague who has handed the undo over.
    """
    originals = list(Call.objects.filter(pk__in=[call.pk for call in calls]).order_by("-pk"))
    classes = [get_registry().classes.get(call.tool_class) for call in originals]
    large = {call.pk for call in originals if run and _is_large(call)}
    together = not large and all(each and each.atomic is True for each in classes)
    rows: list[Call] = []
    try:
        with transaction.atomic() if together else nullcontext():
            lock_targets(target for original in originals for target in original.targets)
            for original in originals:
                caller = Caller(
                    user=user,
                    source=Call.Source.UNDO,
                    site_id=original.site_id,
                    run=run,
                    asker_id=asker_id,
                )
                rows.append(_row_for(original, caller))
                _undo(original, rows[-1], caller, in_parts=original.pk in large, shared=shared)
    except Exception as error:
        refused = rows[-1]
        if not (large and refused.pk and Call.objects.filter(pk=refused.pk).exists()):
            refused.pk, refused.changes = None, []
        outcomes.set_error(refused, error)
        outcomes.store(refused, was=Call.Status.STARTED)
        return [refused] if together else rows
    return rows


def _is_large(call: Call) -> bool:
    tool_class = get_registry().classes.get(call.tool_class)
    return bool(tool_class and parts.needs_parts(tool_class, call.get_changes()))


def _row_for(original: Call, caller: Caller) -> Call:
    return caller.new_call(
        original.tool_name,
        tool_class=original.tool_class,
        record_id=original.record_id,
        arguments={"undo": original.pk},
        is_write=True,
        decision=Call.Decision.APPROVED,
        targets=original.targets,
    )


def _undo(original: Call, row: Call, caller: Caller, *, in_parts: bool, shared: bool) -> None:
    context = caller.fresh_context()
    if not (shared or _is_business_of(context.user, original)):
        raise Denied(_("You may not undo this call."))
    tool = _authorized_tool(original, context)
    if is_alone := second_person.is_missing(caller):
        second_person.require_unseen(tool, original.get_changes())
    row.status = Call.Status.STARTED
    if in_parts:
        outcomes.store(row, was="")
        try:
            with parts.writing_in_parts(row, tool, context):
                _take_back(original, row, tool, context, is_alone=is_alone)
                _claim(original, row)
        finally:
            outcomes.set_changes(row, context)
        return
    with transaction.atomic() if tool.atomic else nullcontext():
        outcomes.store(row, was="")
        try:
            _claim(original, row)
            _take_back(original, row, tool, context, is_alone=is_alone)
        except Exception:
            if not tool.atomic:
                row.delete()
            raise


def _is_business_of(user: Any, call: Call) -> bool:
    return call.user_id == user.pk or (
        user.has_perm("aitools.view_call") and may_see_call(call, user)
    )


def _authorized_tool(original: Call, context: ToolContext) -> Tool:
    if original.undone_by_id:
        raise Conflict(_("This has already been undone."))
    record = ToolRecord.objects.filter(pk=original.record_id or 0).first()
    if not can_undo(original) or record is None or record.tool_class != original.tool_class:
        raise ToolError(_("This call cannot be undone."))
    try:
        return authorize(record, context, chosen=[record.name]).tool
    except Denied as denial:
        message = _("An undo needs the tool “%(name)s”. %(reason)s")
        raise Denied(message % {"name": record.name, "reason": denial}) from denial


def _claim(original: Call, row: Call) -> None:
    if not Call.objects.filter(pk=original.pk, undone_by=None).update(undone_by=row):
        raise Conflict(_("This has already been undone."))


def _take_back(
    original: Call, row: Call, tool: Tool, context: ToolContext, *, is_alone: bool
) -> None:
    note = tool.undo(_still_standing(original), context)
    if is_alone:
        second_person.require_nothing_went_live(tool, context)
    result = {"undone": original.pk} | ({"note": note} if note and isinstance(note, str) else {})
    outcomes.set_changes(row, context)
    outcomes.set_result(row, Call.Status.SUCCEEDED, result)
    outcomes.store(row, was=Call.Status.STARTED)
    clear_caches_on_commit(tool, context.changes or original.get_changes())
    if context.run:
        context.run.keep_alive()


def _still_standing(original: Call) -> list[Change]:
    """Its changes, without those that an undo has taken back before it stopped part-way."""
    changes = original.get_changes()
    if not _is_large(original):
        return changes
    attempts = Call.objects.filter(
        source=Call.Source.UNDO,
        status__in=_PART_WAY,
        created_at__gte=original.created_at,
        arguments__undo=original.pk,
    )
    undone = {(each.target, each.language) for row in attempts for each in row.get_changes()}
    return [change for change in changes if (change.target, change.language) not in undone]
