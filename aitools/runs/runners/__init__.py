"""A runner is a function of a run's id that has `execute_run` called with it, here or elsewhere."""

from collections.abc import Callable

from django.db import transaction
from django.utils.module_loading import import_string

from aitools.conf import get_settings
from aitools.models import Run

_RUNNERS = {
    "inline": "aitools.runs.execution.execute_run",
    "thread": "aitools.runs.runners.threads.enqueue",
    "celery": "aitools.runs.runners.celery.enqueue",
    "tasks": "aitools.runs.runners.tasks.enqueue",
}


def get_runner() -> Callable[[int], object]:
    name = get_settings().RUNNER
    return import_string(_RUNNERS.get(name, name))


def dispatch(run: Run) -> None:
    """Hand a queued run to the runner. If that fails, recovery tries again."""
    if run.status != Run.Status.QUEUED:
        return
    runner = get_runner()
    if get_settings().RUNNER == "inline":
        runner(run.pk)
    else:
        transaction.on_commit(lambda: runner(run.pk), robust=True)
