"""Keeps other writers away from the rows that a call is about to check and change."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import connections, router


def lock_targets(targets: Iterable[str]) -> None:
    """Lock the rows that these references name, until the transaction ends.

    Every call takes them in the same order, so no two can wait for each other. SQLite has no row
    locks and needs none, because its transactions write one at a time.
    """
    keys = defaultdict(set)
    for target in targets:
        label, _, key = target.partition(":")
        keys[label].add(key)
    for label in sorted(keys):
        # A target may be any stable string, and need not name a row.
        with suppress(LookupError, ValueError, ValidationError):
            model = apps.get_model(label)
            connection = connections[router.db_for_write(model)]
            if connection.features.has_select_for_update and connection.in_atomic_block:
                # Without the key, so that rows which only point to a target can still be written.
                no_key = connection.features.has_select_for_no_key_update
                rows = model._base_manager.select_for_update(no_key=no_key)
                list(rows.filter(pk__in=keys[label]).order_by("pk").values("pk"))
