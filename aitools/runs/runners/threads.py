"""The default runner: a bounded number of threads in the web process."""

import logging
import threading
import time
from collections import deque

from django.db import connections

from aitools.conf import get_settings
from aitools.runs.execution import execute_run

logger = logging.getLogger("aitools")

_backlog: deque[int] = deque()
_lock = threading.Lock()
_workers = 0


def is_full() -> bool:
    return _workers >= get_settings().MAX_RUNS_PER_PROCESS


def wait_until_idle() -> None:
    """For a command, whose end would cut off the runs that it has begun."""
    while _workers:
        time.sleep(0.1)


def enqueue(run_id: int) -> None:
    """New messages are refused while it is full, so the backlog holds little but approvals."""
    global _workers
    with _lock:
        _backlog.append(run_id)
        if not is_full():
            # A daemon, so that a long answer does not hold up a restart. Recovery follows.
            threading.Thread(target=_work, name="aitools-run", daemon=True).start()
            _workers += 1


def _work() -> None:
    while run_id := _next_run():
        try:
            execute_run(run_id)
        except Exception:
            logger.exception("Run %s was cut off", run_id)
        finally:
            connections.close_all()


def _next_run() -> int | None:
    global _workers
    with _lock:
        if _backlog:
            return _backlog.popleft()
        _workers -= 1
        return None
