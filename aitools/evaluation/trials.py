"""Takes an agent's test prompts through rehearsals, one at a time, and keeps the verdicts."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from aitools.api import ask
from aitools.evaluation.expectations import find_faults
from aitools.models import Agent, Call, Conversation, Run
from aitools.models.evaluation import PromptTest, Trial
from aitools.runs.lifecycle import cancel_run, start_run
from aitools.runs.recovery import recover_run
from aitools.runs.runners import dispatch


def trials_of(agent: Agent, user: Any) -> QuerySet[Trial]:
    return Trial.objects.filter(test__agent=agent, user=user)


def run_test(test: PromptTest, user: Any) -> Trial:
    """In the calling thread. Raises Refused."""
    discard(test.trials.filter(user=user))
    run = ask(test.prompt, user=user, agent=test.agent, rehearsal=True)
    trial, _created = test.trials.update_or_create(user=user, defaults={"run": run})
    _conclude(trial, run)
    return trial


@transaction.atomic
def line_up(tests: QuerySet[PromptTest], user: Any) -> None:
    """Forget the user's verdicts on these. `advance` then works through them."""
    discard(Trial.objects.filter(test__in=tests, user=user))
    Trial.objects.bulk_create([Trial(test=t, user=user) for t in tests], ignore_conflicts=True)


def advance(agent: Agent, user: Any) -> None:
    """Judge the run that has ended, and hand the next to the runner. Raises Refused."""
    unjudged = trials_of(agent, user).filter(faults__isnull=True)
    for trial in unjudged.exclude(run=None).select_related("run"):
        assert trial.run is not None
        recover_run(trial.run)
        if trial.run.status in Run.WORKING:
            return
        _conclude(trial, trial.run)
    with transaction.atomic():
        # Locked, so that two open tabs start it once.
        waiting = list(unjudged.select_for_update(of=["self"]))
        if not waiting or any(trial.run_id for trial in waiting):
            return
        trial = waiting[0]
        trial.run = start_run(
            trial.test.prompt, user=user, agent=agent, source=Call.Source.ADMIN, rehearsal=True
        )
        trial.save(update_fields=["run"])
    dispatch(trial.run)


def discard(trials: QuerySet[Trial]) -> None:
    for run in Run.objects.filter(pk__in=trials.filter(faults__isnull=True).values("run")):
        _put_away(run)
    trials.delete()


@transaction.atomic
def _conclude(trial: Trial, run: Run) -> None:
    trial.faults, trial.answer = find_faults(trial.test, run), run.text
    # Only the first verdict is stored: a second judge would find the run put away.
    unjudged = Trial.objects.filter(pk=trial.pk, faults__isnull=True)
    if unjudged.update(faults=trial.faults, answer=trial.answer):
        _put_away(run)


def _put_away(run: Run) -> None:
    """Its calls stay in the log, but it leaves no card and no chat in the user's widget."""
    if run.status in Run.OPEN:
        cancel_run(run, user=run.user)
    Conversation.objects.filter(runs=run).delete()
