"""What a runner calls: claims a run, drives it, and writes down where it stopped."""

import math
from typing import cast

from django.db import InterfaceError, OperationalError, transaction
from django.utils import translation
from django.utils.translation import gettext as _

from aitools.calls import outcomes
from aitools.calls.caller import Caller
from aitools.exceptions import Denied
from aitools.models import Call, EventBatch, Run
from aitools.providers import ProviderError
from aitools.runs.budget import Budget
from aitools.runs.ending import close_calls, end_run
from aitools.runs.heartbeat import beating
from aitools.runs.job import ClaimLost, Job, RunFailed
from aitools.runs.loop import Loop
from aitools.runs.step_calls import StepCalls, Waiting
from aitools.runs.undoing import make_undo
from aitools.signals import background_work


def execute_run(run_id: int) -> None:
    """Work on a queued run until it ends or waits. For any other run it does nothing.

    If the database fails, that is raised and the run is left to recovery, approvals and all.
    """
    if not (job := Job.claim(run_id)):
        return
    with translation.override(job.run.locale):
        job.feed.stored()
        try:
            while not _work_and_stop(job):
                pass
        except ClaimLost:
            # A stop may have crossed with a call that was just being stored as waiting.
            if Run.objects.filter(pk=run_id).exclude(status__in=Run.OPEN).exists():
                close_calls(job.run)
        if job.run.source == Run.BACKGROUND:
            Run.objects.filter(pk=run_id).exclude(status__in=Run.OPEN).delete()


def caller_for(run: Run) -> Caller:
    if run.agent_name and not run.agent:
        raise Denied(_("The agent has been deleted."))
    return Caller(
        user=run.user,
        source=run.source,
        agent=run.agent,
        site_id=run.site_id,
        locale=run.locale,
        page=run.page,
        run=run,
        chosen=run.tool_names,
    )


def caller_of_call(call: Call) -> Caller:
    """For a waiting call of a run, which a sub-agent may have made."""
    caller = caller_for(cast(Run, call.run))
    if call.message and call.message.parent_id:
        caller.agent, caller.chosen = call.agent, None
    return caller


def _work_and_stop(job: Job) -> bool:
    """False if a call has moved on meanwhile, so that there is more to do."""
    error = ""
    try:
        with beating(job):
            (make_undo if job.run.source == Call.Source.UNDO else _work)(job)
    except Waiting as waiting:
        return _wait(job, waiting.call)
    except outcomes.Superseded:
        job.save(status=Run.Status.RUNNING)
        return False
    except (ClaimLost, OperationalError, InterfaceError):
        raise
    except Denied as denial:
        error = str(denial)
        for call in job.run.calls.filter(status=Call.Status.APPROVED):
            outcomes.end(call, Call.Status.DENIED, error)
    except (RunFailed, ProviderError) as failure:
        error = str(failure)
    except Exception as crash:
        # Rows vanish under a job whose conversation is deleted, which is no fault.
        job.save(status=Run.Status.RUNNING)
        error = outcomes.report_crash(crash, f"run {job.run.pk}")
    _end(job, error)
    return True


def _work(job: Job) -> None:
    if job.run.source == Run.BACKGROUND:
        # It keeps its heartbeat for as long as it takes. What it waits for has timeouts of its own.
        job.deadline = math.inf
        background_work.send(Run, run=job.run)
        return
    run, caller = job.run, caller_for(job.run)
    if run.user is None or run.conversation is None:
        raise Denied(_("The conversation has been deleted."))
    if not run.uses_model:
        step = run.messages.get()
        StepCalls(job, caller, {}).finish(step, known=list(step.calls.all()))
    elif not Loop(job, caller, Budget(run)).answer().strip() and not run.calls.exists():
        raise RunFailed(_("The model gave an empty answer. Try again."))


def _wait(job: Job, call: Call) -> bool:
    with transaction.atomic():
        # Locks the run as a decision does, so that none slips in between the look and the wait.
        job.save(status=Run.Status.RUNNING)
        if not Call.objects.filter(pk=call.pk, status=Call.Status.WAITING).exists():
            return False
        job.save(status=Run.Status.WAITING, duration_ms=job.duration_ms())
        _store_last_events(job)
    return True


def _end(job: Job, error: str) -> None:
    status = Run.Status.FAILED if error else Run.Status.COMPLETED
    with transaction.atomic():
        if not end_run(job.run, status, error, duration_ms=job.duration_ms()):
            raise ClaimLost
        _store_last_events(job)


def _store_last_events(job: Job) -> None:
    job.feed.stored()
    while batch := job.feed.next_batch():
        EventBatch.objects.bulk_create([batch], ignore_conflicts=True)
        job.feed.confirm()
