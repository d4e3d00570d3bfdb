"""Gives each registered class its records, without ever undoing a choice of staff."""

import logging
import re

from django.db import DEFAULT_DB_ALIAS, transaction

from aitools.models import SyncMark, ToolGroup, ToolRecord
from aitools.tools.base import Suggestion, Tool
from aitools.tools.registry import NAME_PATTERN, get_registry, is_ours

logger = logging.getLogger("aitools")


def sync_records(using: str = DEFAULT_DB_ALIAS) -> list[ToolRecord]:
    """Create the records that were never created before, and return them."""
    marks = set(SyncMark.objects.using(using).values_list("key", flat=True))
    # Suggestions may come over the network, so they are collected outside the transaction.
    wanted = [
        (tool_class, suggestion)
        for tool_class in get_registry().classes.values()
        for suggestion in _suggestions(tool_class)
        if f"tool:{suggestion.name}" not in marks
    ]
    if not wanted:
        return []
    with transaction.atomic(using=using):
        created = [_create(tool_class, suggestion, using) for tool_class, suggestion in wanted]
    return [record for record in created if record]


def free_name(name: str, using: str = DEFAULT_DB_ALIAS) -> str:
    """The name, with a number if a record already has it."""
    records = ToolRecord.objects.using(using)
    taken = set(records.filter(name__startswith=name[:60]).values_list("name", flat=True))
    candidates = (f"{name[:60]}_{number}" for number in range(2, len(taken) + 2))
    return name if name not in taken else next(free for free in candidates if free not in taken)


def _suggestions(tool_class: type[Tool]) -> list[Suggestion]:
    try:
        suggestions = list(tool_class.suggest_records())
    except Exception:
        logger.exception("%s could not suggest its records", tool_class.name)
        return []
    return [suggestion for suggestion in suggestions if re.match(NAME_PATTERN, suggestion.name)]


def _is_first_time(key: str, using: str) -> bool:
    # The key is unique, so of two processes that sync at once only one gets True.
    return SyncMark.objects.using(using).get_or_create(key=key)[1]


def _create(tool_class: type[Tool], suggestion: Suggestion, using: str) -> ToolRecord | None:
    if not _is_first_time(f"tool:{suggestion.name}", using):
        return None
    records = ToolRecord.objects.using(using)
    twins = records.filter(tool_class=tool_class.name)
    if (twins.filter(origin=suggestion.name) | twins.filter(name=suggestion.name)).exists():
        return None
    record = records.create(
        name=free_name(suggestion.name, using),
        tool_class=tool_class.name,
        origin=suggestion.name,
        config=suggestion.config,
        # Installing somebody's package must never switch a tool on.
        enabled=is_ours(tool_class) and getattr(tool_class, "starts_enabled", False),
    )
    groups = ToolGroup.objects.using(using)
    for name in tool_class.groups:
        if _is_first_time(f"group:{name}", using):
            groups.get_or_create(name=name)
        record.groups.add(*groups.filter(name=name))
    return record
