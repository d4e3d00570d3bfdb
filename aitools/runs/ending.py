"""Ends a run, and with it the calls that were still open."""

import uuid
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from aitools.calls import approval, outcomes
from aitools.models import Call, Run
from aitools.signals import run_finished


def lock(runs: QuerySet[Run]) -> bool:
    """Hold the rows until the transaction ends. SQLite has no lock but that of a write."""
    return bool(runs.update(status=F("status")))


def end_run(run: Run, status: str, error: str = "", **values: Any) -> bool:
    """False if the run has been claimed anew, or has ended, since it was loaded."""
    # The selection is chat text, and a run outlives its chat.
    page = {name: value for name, value in run.page.items() if name != "selection"}
    values |= {"status": status, "error": error, "page": page, "claim": uuid.uuid4()}
    with transaction.atomic(savepoint=False):
        row = Run.objects.filter(pk=run.pk, claim=run.claim, status__in=Run.OPEN)
        if not row.update(**values):
            return False
        vars(run).update(values)
        if status != Run.Status.COMPLETED:
            close_calls(run)
        transaction.on_commit(lambda: run_finished.send_robust(Run, run=run))
    return True


def close_calls(run: Run) -> None:
    """A call that has started is left to its worker, which alone knows how it ends."""
    for call in run.calls.filter(status__in=Call.OPEN).exclude(status=Call.Status.STARTED):
        outcomes.end(call, Call.Status.CANCELLED, _("The work was stopped before this was done."))


def deny_calls_under(parent: Call, reason: str) -> None:
    """For a sub-agent that may not go on."""
    for call in Call.objects.filter(message__parent=parent, status__in=Call.OPEN):
        deny_calls_under(call, reason)
        outcomes.end(call, Call.Status.DENIED, reason)


def reject_waiting_calls(run: Run) -> None:
    for call in run.calls.filter(status=Call.Status.WAITING):
        approval.reject(call)


def give_up_started_calls(run: Run) -> None:
    # Locked, in case a worker that is only slow is adding a part to one.
    for call in run.calls.filter(status=Call.Status.STARTED).select_for_update():
        give_up(call)


def give_up(call: Call) -> None:
    """For a started call whose worker is gone. It is never made again."""
    if call.progress:
        # Each part was committed along with the row, so the row is exact.
        done, total = call.progress
        message = _("It was cut off after %(done)d of %(total)d. The rest was not written.")
        outcomes.end(call, Call.Status.FAILED, message % {"done": done, "total": total})
        return
    message = _("It was cut off, so it may or may not have happened. Check before you repeat it.")
    outcomes.end(call, Call.Status.UNKNOWN, message)
