"""Takes logged writes back. An undo is a call too: authorized, logged, and it clears caches."""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from aitools.calls import outcomes
from aitools.calls.access import authorize
from aitools.calls.caller import Caller
from aitools.calls.invoke import clear_caches_on_commit
from aitools.calls.visibility import may_see_call
from aitools.exceptions import Conflict, Denied, ToolError
from aitools.models import Call, ToolRecord
from aitools.tools.registry import get_registry


def can_undo(call: Call) -> bool:
    """Whether to offer an undo. Rights and conflicts are checked when it is tried."""
    tool_class = get_registry().classes.get(call.tool_class)
    return (
        call.status == Call.Status.SUCCEEDED
        and call.source != Call.Source.UNDO
        and call.undone_by_id is None
        and bool(call.changes)
        and tool_class is not None
        and tool_class.defines("undo")
    )


def undo_calls(calls: Iterable[Call], user: Any) -> list[Call]:
    """Undo them, last first, and return the log rows of that. The last row tells how it ended.

    Database writes are undone all or nothing. With outside effects, it stops at the first refusal.
    """
    originals = list(Call.objects.filter(pk__in=[call.pk for call in calls]).order_by("-pk"))
    classes = [get_registry().classes.get(call.tool_class) for call in originals]
    together = all(tool_class and tool_class.atomic is True for tool_class in classes)
    rows: list[Call] = []
    try:
        with transaction.atomic() if together else nullcontext():
            for original in originals:
                caller = Caller(user=user, source=Call.Source.UNDO, site_id=original.site_id)
                rows.append(_row_for(original, caller))
                _undo(original, rows[-1], caller)
    except Exception as error:
        refused = rows[-1]
        refused.pk, refused.changes = None, []
        outcomes.set_error(refused, error)
        outcomes.store(refused, was="")
        return [refused] if together else rows
    return rows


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


def _undo(original: Call, row: Call, caller: Caller) -> None:
    context = caller.fresh_context()
    if original.user_id != context.user.pk and not (
        context.user.has_perm("aitools.view_call") and may_see_call(original, context.user)
    ):
        raise Denied(_("You may not undo this call."))
    if original.undone_by_id:
        raise Conflict(_("This has already been undone."))
    record = ToolRecord.objects.filter(pk=original.record_id or 0).first()
    if not can_undo(original) or record is None or record.tool_class != original.tool_class:
        raise ToolError(_("This call cannot be undone."))
    try:
        tool = authorize(record, context, chosen=[record.name]).tool
    except Denied as denial:
        message = _("An undo needs the tool “%(name)s”. %(reason)s")
        raise Denied(message % {"name": record.name, "reason": denial}) from denial
    with transaction.atomic() if tool.atomic else nullcontext():
        row.status = Call.Status.STARTED
        outcomes.store(row, was="")
        try:
            if not Call.objects.filter(pk=original.pk, undone_by=None).update(undone_by=row):
                raise Conflict(_("This has already been undone."))
            tool.undo(original.get_changes(), context)
        except Exception:
            if not tool.atomic:
                row.delete()
            raise
        outcomes.set_changes(row, context)
        outcomes.set_result(row, Call.Status.SUCCEEDED, {"undone": original.pk})
        outcomes.store(row, was=Call.Status.STARTED)
        clear_caches_on_commit(tool, context.changes or original.get_changes())
