"""One thread that stores events and heartbeats for all jobs of the process, and spots stops.

A job blocks on its provider or a tool, so it cannot do this itself. A hundred jobs also cost the
database the same few statements as one.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection
from django.utils import timezone

from aitools.conf import get_settings
from aitools.models import EventBatch, Run
from aitools.runs.job import Job

SHORTEST_TICK, LONGEST_TICK = 0.08, 1.0
# Each tick stores a row for each job. With many jobs the panels poll less often anyway.
ROWS_PER_SECOND = 40
BEATS_PER_TIMEOUT = 5

logger = logging.getLogger("aitools")

_jobs: set[Job] = set()
_lock = threading.Lock()
_thread: threading.Thread | None = None


@contextmanager
def beating(job: Job) -> Iterator[None]:
    """Afterwards the thread has let go of the job's feed."""
    global _thread
    # No other connection can see a run that is not committed.
    if connection.in_atomic_block:
        yield
        return
    with _lock:
        _jobs.add(job)
        if not (_thread and _thread.is_alive()):
            _thread = threading.Thread(target=_watch_jobs, name="aitools-heartbeat", daemon=True)
            _thread.start()
    try:
        yield
    finally:
        with _lock:
            _jobs.discard(job)


def _watch_jobs() -> None:
    global _thread
    next_beat = 0.0
    while True:
        time.sleep(min(max(SHORTEST_TICK, len(_jobs) / ROWS_PER_SECOND), LONGEST_TICK))
        with _lock:
            if not _jobs:
                connection.close()
                _thread = None
                return
            try:
                alive = _still_claimed()
                _store_events(alive)
                if time.monotonic() > next_beat:
                    _beat(alive)
                    pause = get_settings().HEARTBEAT_TIMEOUT / BEATS_PER_TIMEOUT
                    next_beat = time.monotonic() + pause
            except Exception as error:
                logger.warning("Could not store the progress of runs: %r", error)
                connection.close()


def _still_claimed() -> list[Job]:
    rows = Run.objects.filter(pk__in=[job.run.pk for job in _jobs])
    claims = set(rows.values_list("claim", flat=True))
    for job in _jobs:
        job.lost = job.run.claim not in claims
    return [job for job in _jobs if not job.lost]


def _store_events(jobs: list[Job]) -> None:
    batches = {job: batch for job in jobs if (batch := job.feed.next_batch())}
    # A batch may be there already if the connection broke after its commit.
    EventBatch.objects.bulk_create(batches.values(), ignore_conflicts=True)
    for job in batches:
        job.feed.confirm()


def _beat(jobs: list[Job]) -> None:
    # A job that hangs in a tool past its deadline gets none, so recovery ends its run.
    runs = [job.run for job in jobs if time.monotonic() < job.deadline]
    rows = Run.objects.filter(pk__in=[run.pk for run in runs], claim__in=[r.claim for r in runs])
    rows.update(heartbeat_at=timezone.now())
