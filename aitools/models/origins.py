"""The `origin` of a tool or an agent, by which an import knows it after a rename."""

from itertools import count
from typing import Any


def free_origin(model: Any, name: str, using: str | None = None) -> str:
    """Made from the first name, so two sites that were set up alike agree on it."""
    # The prefix keeps it apart from the origins of built-in tools, which are bare names.
    stem = f"added:{name}"[: model._meta.get_field("origin").max_length - 6]
    candidates = (stem if number == 1 else f"{stem}:{number}" for number in count(1))
    rows = model._default_manager.using(using)
    return next(origin for origin in candidates if not rows.filter(origin=origin).exists())
