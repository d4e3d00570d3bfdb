"""Repeats a request after a failure that may pass, whatever the backend."""

import random
import time

from aitools.providers.backends.base import Backend, OnText
from aitools.providers.errors import TemporaryFailure
from aitools.providers.messages import Reply, Request

FIRST_BACKOFF = 0.5
LONGEST_WAIT = 60
# How often the caller gets the chance to stop while it waits.
TICK = 0.1


def stream_with_retries(
    backend: Backend, request: Request, on_text: OnText, deadline: float
) -> Reply:
    failures, has_spoken = 0, False

    def pass_on(text: str) -> None:
        nonlocal has_spoken
        has_spoken = has_spoken or bool(text)
        on_text(text)

    while True:
        try:
            return backend.stream(request, pass_on, deadline)
        except TemporaryFailure as failure:
            wait = failure.retry_after or FIRST_BACKOFF * 2**failures * random.uniform(0.75, 1)
            failures += 1
            too_long = wait > min(LONGEST_WAIT, deadline - time.monotonic())
            # The user has read the start of this answer, and the next would be joined to it.
            if has_spoken or too_long or failures > backend.provider.retries:
                raise
        _sleep(wait, on_text)


def _sleep(seconds: float, on_text: OnText) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        on_text("")
        time.sleep(min(left, TICK))
