"""One stretch of work on a run: from its claim until it ends or waits for approval."""

import time
import uuid
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from aitools.conf import get_settings
from aitools.models import Run
from aitools.runs.events import Feed, last_batch_number
from aitools.signals import run_started


class ClaimLost(Exception):
    """The run was stopped, or given to another worker."""


class RunFailed(Exception):
    """The run cannot go on. The text is for the user."""


class Job:
    def __init__(self, run: Run, last_batch: int) -> None:
        self.run = run
        self.feed = Feed(run, last_batch)
        self.started = time.monotonic()
        # Time spent in earlier jobs counts, and waiting for approval does not.
        self.deadline = self.started + get_settings().RUN_TIMEOUT - run.duration_ms / 1000
        self.lost = False
        """Set by the heartbeat thread."""

    @classmethod
    def claim(cls, run_id: int) -> "Job | None":
        """None unless the run is queued, so a task that is delivered twice works once."""
        claim = uuid.uuid4()
        queued = Run.objects.filter(pk=run_id, status=Run.Status.QUEUED)
        if not queued.update(status=Run.Status.RUNNING, claim=claim, heartbeat_at=timezone.now()):
            return None
        rows = Run.objects.select_related("user", "agent", "conversation").filter(claim=claim)
        if not (run := next(iter(rows.filter(pk=run_id)), None)):
            return None
        last_batch = last_batch_number(run)
        if not last_batch:
            transaction.on_commit(lambda: run_started.send_robust(Run, run=run))
        return cls(run, last_batch)

    def require_alive(self) -> None:
        if self.lost:
            raise ClaimLost
        if time.monotonic() > self.deadline:
            raise RunFailed(_("This took too long and was stopped. Ask for less at a time."))

    def save(self, **values: Any) -> None:
        """Update the run. First in a transaction, it keeps a former claim from writing anything."""
        if not self._claimed_row().update(**values):
            raise ClaimLost
        vars(self.run).update(values)

    def duration_ms(self) -> int:
        return self.run.duration_ms + round((time.monotonic() - self.started) * 1000)

    def _claimed_row(self) -> QuerySet[Run]:
        return Run.objects.filter(pk=self.run.pk, claim=self.run.claim)
