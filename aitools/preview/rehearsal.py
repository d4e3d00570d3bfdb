"""Writes that leave nothing behind."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.core.cache import caches
from django.core.cache.backends.locmem import LocMemCache
from django.db import transaction

_is_rehearsing = ContextVar("aitools_is_rehearsing", default=False)


def is_rehearsing() -> bool:
    """Whether what is written now will be rolled back, so that nobody should be told of it."""
    return _is_rehearsing.get()


@contextmanager
def rehearsal() -> Iterator[None]:
    """Rolls back its writes with their `on_commit` hooks, and hides the site's caches."""
    token = _is_rehearsing.set(True)
    try:
        with scratch_caches(), transaction.atomic():
            yield
            transaction.set_rollback(True)
    finally:
        _is_rehearsing.reset(token)


@contextmanager
def scratch_caches() -> Iterator[None]:
    """Django keeps its caches by thread, so other requests go on using the real ones."""
    real = {alias: caches[alias] for alias in caches}
    scratch = {alias: LocMemCache(f"aitools-{threading.get_ident()}-{alias}", {}) for alias in real}
    try:
        for alias in scratch:
            caches[alias] = scratch[alias]
        yield
    finally:
        for alias, cache in real.items():
            caches[alias] = cache
            scratch[alias].clear()
