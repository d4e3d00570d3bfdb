"""An undo as a run, so that a large one is made by the runner and not in a request.

The run belongs to no conversation, and so leaves a card that waits there alone.
"""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from aitools.calls.undo import undo_calls
from aitools.exceptions import Denied, Refused
from aitools.models import Call, Run
from aitools.runs.job import Job, RunFailed
from aitools.tools.context import active_language


def start_undo(calls: Sequence[Call], *, user: Any) -> Run:
    """A queued run, which the caller must dispatch. Rights are checked when it is made."""
    with transaction.atomic():
        run = Run.objects.create(
            user=user,
            user_name=user.get_username(),
            source=Call.Source.UNDO,
            site_id=calls[0].site_id,
            locale=active_language(),
            uses_model=False,
        )
        for call in calls:
            # Conditional on the attempt that was seen, so that of two clicks one gets through.
            row = Call.objects.filter(pk=call.pk, undo_run=call.undo_run_id)
            if is_being_undone(call) or not row.update(undo_run=run):
                raise Refused(_("This is already being undone."))
    return run


def make_undo(job: Job) -> None:
    calls = list(job.run.calls_to_undo.only("pk"))
    if job.run.user is None or not calls:
        raise Denied(_("There is nothing left to undo."))
    last = undo_calls(calls, job.run.user, run=job.run)[-1]
    if last.status != Call.Status.SUCCEEDED:
        raise RunFailed(last.result["error"])


def is_being_undone(call: Call) -> bool:
    return call.undo_run is not None and call.undo_run.status in Run.WORKING
