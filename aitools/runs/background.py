"""Lends the site's runner, heartbeat and recovery to work that is no chat.

Such a run is nobody's, so it takes no user's chat slot. Its worker sends `background_work`.
"""

from django.conf import settings

from aitools.models import Run
from aitools.runs.recovery import recover_run


def new_background_run() -> Run:
    """A queued run, which the caller must dispatch. It is deleted when its work has ended."""
    return Run.objects.create(
        source=Run.BACKGROUND, uses_model=False, locale=settings.LANGUAGE_CODE
    )


def has_worker(run: Run) -> bool:
    """Whether a worker is at the run or may yet take it up. A stale one is recovered first."""
    try:
        recover_run(run)
    except Run.DoesNotExist:
        return False
    return run.status in Run.WORKING
