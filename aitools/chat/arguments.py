"""A call's arguments as labelled fields, to read and to correct."""

import copy
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.text import normalize_newlines
from django.utils.translation import gettext as _

from aitools.exceptions import Refused
from aitools.tools.labels import argument_label


@dataclass(frozen=True)
class Field:
    path: tuple[str | int, ...]
    value: Any

    @property
    def label(self) -> str:
        steps = (
            str(step + 1) if isinstance(step, int) else argument_label(step) for step in self.path
        )
        return " › ".join(steps)

    @property
    def is_boolean(self) -> bool:
        return isinstance(self.value, bool)

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else json.dumps(self.value)

    def parse(self, typed: str) -> Any:
        typed = normalize_newlines(typed)
        if typed == normalize_newlines(self.text):
            return self.value
        if isinstance(self.value, str):
            return typed
        try:
            return json.loads(typed, parse_constant=int)
        except (ValueError, RecursionError):
            message = _("%(label)s: “%(value)s” is not a valid value.")
            raise Refused(message % {"label": self.label, "value": typed[:50]}) from None


def fields_of(value: Any, path: tuple[str | int, ...] = ()) -> Iterator[Field]:
    if isinstance(value, dict | list) and (value or not path):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from fields_of(item, (*path, step))
    else:
        yield Field(path, value)


def corrected(arguments: dict[str, Any], form: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments with what was typed. Fields are numbered as `fields_of` gives them."""
    result = copy.deepcopy(arguments)
    for number, field in enumerate(fields_of(arguments)):
        if (typed := form.get(f"field-{number}")) is not None:
            holder: Any = result
            for step in field.path[:-1]:
                holder = holder[step]
            holder[field.path[-1]] = field.parse(typed)
    return result
