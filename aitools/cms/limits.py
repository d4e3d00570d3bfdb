"""The limits on what one call reads and writes."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.utils.translation import gettext as _

from aitools import ToolError
from aitools.conf import get_settings

PAGE_SIZE = 20
MAX_BATCH = 50
MAX_DOCUMENTS = 500
"""To publish in one call, which is as many as one replacement can have changed."""
OFFSET = {"type": "integer", "minimum": 0, "maximum": 1_000_000}


def size_of(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False))


def result_budget() -> int:
    """Characters for the items of a result, short of where the core would cut it."""
    return get_settings().MAX_RESULT_SIZE * 9 // 10


def paged(
    rows: Any,
    arguments: dict[str, Any],
    describe: Callable[[list[Any]], list[Any]],
    size: int = PAGE_SIZE,
) -> dict[str, Any]:
    """One page of the rows from the `offset` argument, and where the next one starts."""
    offset = int(arguments.get("offset", 0))
    found = list(rows[offset : offset + size + 1])
    results = describe(found[:size])
    while len(results) > 1 and size_of(results) > result_budget():
        results.pop()
    if len(results) == len(found):
        return {"results": results}
    return {"results": results, "more": True, "next_offset": offset + len(results)}


def check_batch(items: Sequence[Any], limit: int = MAX_BATCH) -> None:
    if not items:
        raise ToolError(_("The list is empty. Give at least one item."))
    if len(items) > limit:
        message = _("That is %(count)d items. Split them into calls of at most %(limit)d.")
        raise ToolError(message % {"count": len(items), "limit": limit})


def filled(values: dict[str, Any]) -> dict[str, Any]:
    """Without the empty ones, as the model pays for each word of a result."""
    return {key: value for key, value in values.items() if value}


@contextmanager
def naming_item(name: str) -> Iterator[None]:
    """Makes an error say which item of a batch it is about."""
    try:
        yield
    except ToolError as error:
        raise type(error)(f"“{name[:60]}”: {error}", **error.details) from None
