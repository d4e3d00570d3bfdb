"""What people read for the name of an argument. Titles in a schema would cost the model tokens."""

from collections.abc import Mapping
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import pgettext_lazy

_LABELS: dict[str, Any] = {
    "content": pgettext_lazy("argument", "Content"),
    "destination": pgettext_lazy("argument", "Destination"),
    "fields": pgettext_lazy("argument", "Fields"),
    "find": pgettext_lazy("argument", "Find"),
    "name": pgettext_lazy("argument", "Name"),
    "overwrite": pgettext_lazy("argument", "Overwrite"),
    "path": pgettext_lazy("argument", "Path"),
    "query": pgettext_lazy("argument", "Query"),
    "replace": pgettext_lazy("argument", "Replace"),
    "source": pgettext_lazy("argument", "Source"),
    "task": pgettext_lazy("argument", "Task"),
    "text": pgettext_lazy("argument", "Text"),
    "title": pgettext_lazy("argument", "Title"),
}


def register_argument_labels(labels: Mapping[str, Any]) -> None:
    """Give arguments of these names a translated label, in whichever tool they are."""
    _LABELS.update(labels)


def argument_label(name: str) -> str:
    return str(_LABELS.get(name) or capfirst(name.replace("_", " ")))
