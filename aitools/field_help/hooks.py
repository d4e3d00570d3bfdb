"""How an app tells field help what the admin's form alone does not."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.dispatch import Signal

describe_form = Signal()
"""Sent by the model, with `request` and the `context` of its add or change page, for a user who
may save that form. A receiver that knows more returns a FormFacts."""

register_ready_fields = Signal()
"""Sent after `migrate`. Receivers return ReadyField objects."""


@dataclass(frozen=True, kw_only=True)
class FormFacts:
    """Give only what the user may see. Of several answers, the first that gives a fact wins."""

    language: str = ""
    read_page: Callable[[], Iterable[str]] | None = None
    """Gives the plain texts of the page that the form belongs to."""
    picture: Any = None
    """The stored file of the picture that the form is about."""
    html_fields: Collection[str] = ()


@dataclass(frozen=True)
class ReadyField:
    """Becomes a disabled record, once. `prompts` are the titles of prompt records."""

    model: str
    name: str
    prompts: Sequence[str]
