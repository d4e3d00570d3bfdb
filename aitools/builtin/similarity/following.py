"""Notes what is saved or deleted. Embedding is left to the next search, so a save never waits."""

import logging
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from uuid import uuid4

from django.core.signals import setting_changed
from django.db import connections, router, transaction
from django.dispatch import Signal, receiver

from aitools.builtin.similarity.sources import get_sources, settings_problem
from aitools.models.passages import StaleMark

logger = logging.getLogger("aitools")


class _Pending(threading.local):
    def __init__(self) -> None:
        self.marks: set[tuple[str, str]] = set()


_pending = _Pending()
_connected: list[tuple[Signal, Any, Callable[..., None]]] = []


def follow_edits() -> None:
    """Listen to the sources in settings, and to no other model."""
    while _connected:
        signal, sender, listener = _connected.pop()
        signal.disconnect(listener, sender=sender)
    if settings_problem():
        return
    for source in get_sources().values():
        for signal, sender, get_marks in source.watches():
            listener = _listener(source.name, get_marks)
            signal.connect(listener, sender=sender)
            _connected.append((signal, sender, listener))


def _listener(source: str, get_marks: Callable[..., Iterable[Any]]) -> Callable[..., None]:
    def listen(**arguments: Any) -> None:
        _pending.marks.update((source, str(mark)) for mark in get_marks(**arguments))
        # The first callback writes all marks of the transaction. Those of one that was rolled
        # back go along with the next, which does no harm.
        # With autocommit off there is no callback at all, and aitools_index has to find the edit.
        with suppress(transaction.TransactionManagementError):
            transaction.on_commit(_flush, using=arguments.get("using"))

    return listen


def _flush() -> None:
    marks, _pending.marks = _pending.marks, set()
    try:
        mark_stale(marks)
    except Exception:
        logger.exception("The search index has missed an edit. aitools_index will find it.")


def mark_stale(marks: Iterable[tuple[str, str]]) -> None:
    """Each mark is the name of a source, and a key or whatever else that source can resolve."""
    features = connections[router.db_for_write(StaleMark)].features
    StaleMark.objects.bulk_create(
        # Sorted, so that two writers lock rows in the same order.
        [StaleMark(source=source, key=key, token=uuid4()) for source, key in sorted(marks)],
        batch_size=1000,
        update_conflicts=True,
        update_fields=["token"],
        unique_fields=["source", "key"] if features.supports_update_conflicts_with_target else None,
    )


@receiver(setting_changed)
def _follow_new_settings(setting: str, **kwargs: Any) -> None:
    if setting == "AITOOLS":
        follow_edits()
