"""Deals with runs whose worker has died, or never came."""

import uuid
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from aitools.conf import get_settings
from aitools.models import Call, Run
from aitools.runs.ending import end_run, give_up, give_up_started_calls
from aitools.runs.runners import dispatch
from aitools.signals import recovering

MAX_RECOVERIES = 4


def is_stale(run: Run) -> bool:
    return run.status in Run.WORKING and run.heartbeat_at < _stale_before()


def stale_runs() -> QuerySet[Run]:
    return Run.objects.filter(status__in=Run.WORKING, heartbeat_at__lt=_stale_before())


def recover_all() -> int:
    """For what no browser follows. Returns how many runs and calls it dealt with."""
    runs = list(stale_runs())
    for run in runs:
        recover_run(run)
    calls = list(_abandoned_calls())
    for call in calls:
        give_up(call)
    others: list[tuple[Any, Any]] = recovering.send(sender=None)
    return len(runs) + len(calls) + sum(count for __, count in others)


def recover_run(run: Run) -> None:
    """If the run is stale, queue it again for work that was asked for and not begun, or fail it."""
    if not is_stale(run):
        return
    with transaction.atomic(), translation.override(run.locale):
        # The new claim shuts out the old worker, and lets one of several recoverers through.
        claim = uuid.uuid4()
        if stale_runs().filter(pk=run.pk, claim=run.claim).update(claim=claim):
            run.refresh_from_db()
            give_up_started_calls(run)
            if _deserves_another_worker(run):
                _queue_again(run)
            else:
                end_run(run, Run.Status.FAILED, _reason(run))
    run.refresh_from_db()
    dispatch(run)


def _abandoned_calls() -> QuerySet[Call]:
    """Outside an open run there is no heartbeat, so only time tells that a call will never end."""
    too_late = _too_late_before()
    started = Call.objects.filter(status=Call.Status.STARTED, created_at__lt=too_late)
    return started.exclude(run__status__in=Run.OPEN).exclude(run__heartbeat_at__gte=too_late)


def _deserves_another_worker(run: Run) -> bool:
    # Nobody expects a write to happen long after their yes.
    if run.heartbeat_at < _too_late_before() or run.recoveries >= MAX_RECOVERIES:
        return False
    return run.status == Run.Status.QUEUED or run.calls.filter(status=Call.Status.APPROVED).exists()


def _queue_again(run: Run) -> None:
    run.status, run.heartbeat_at = Run.Status.QUEUED, timezone.now()
    run.recoveries += 1
    run.save(update_fields=["status", "heartbeat_at", "recoveries"])


def _reason(run: Run) -> str:
    if run.status == Run.Status.QUEUED:
        return _("No worker took this up. Try again, or have an administrator check the runner.")
    return _("The server stopped while it was working on this. Nothing is repeated if you retry.")


def _too_late_before() -> datetime:
    return timezone.now() - timedelta(seconds=get_settings().RUN_TIMEOUT)


def _stale_before() -> datetime:
    return timezone.now() - timedelta(seconds=get_settings().HEARTBEAT_TIMEOUT)
