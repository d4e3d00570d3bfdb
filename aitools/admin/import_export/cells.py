"""Strict readers of single cells. The library's own would read "yes" as false."""

import json
import re
from enum import Enum
from typing import Any

from django.utils.text import Truncator, normalize_newlines
from django.utils.translation import gettext as _
from import_export.widgets import Widget

from aitools.conf import get_settings
from aitools.text import storable
from aitools.tools.schemas import field_errors


class Mark(Enum):
    BLANK = ""
    """No value is given, so the present one stays."""
    NONE = "(none)"
    """A spreadsheet's way to say that the value is to be emptied."""


def quoted(value: Any) -> str:
    return f"“{Truncator(storable(str(value))).chars(60)}”"


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        raise ValueError(_("This is not valid JSON: %s.") % error) from error
    except RecursionError as error:
        raise ValueError(_("This is nested too deeply.")) from error


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        raise ValueError(_("A JSON object has the same key twice."))
    return values


def _check_storable(value: Any, depth: int = 0) -> None:
    if depth > get_settings().MAX_NESTING:
        raise ValueError(_("This is nested too deeply."))
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_storable(item, depth + 1)
    elif value != storable(value) or value in (float("inf"), float("-inf")):
        # NaN too, which equals nothing.
        raise ValueError(_("%s cannot be stored.") % quoted(value))


class Cell(Widget):
    empty: Any = Mark.BLANK
    """What emptying it gives. BLANK if it cannot be emptied."""

    def clean(self, value: Any, row: Any = None, **kwargs: Any) -> Any:
        if value is Mark.NONE:
            return self.parse(value.value) if self.empty is Mark.BLANK else self.empty
        if value is Mark.BLANK or value in (None, ""):
            # JSON's null and "" empty a text or a number, but never a switch, a list or a config.
            return (
                self.empty if value is not Mark.BLANK and self.empty in (None, "") else Mark.BLANK
            )
        _check_storable(value)
        return self.parse(value)

    def parse(self, value: Any) -> Any:
        raise NotImplementedError


class Text(Cell):
    empty = ""

    def parse(self, value: Any) -> str:
        if isinstance(value, dict | list):
            raise ValueError(_("This must be text."))
        return normalize_newlines(str(value))


class Word(Text):
    def parse(self, value: Any) -> str:
        text = super().parse(value).strip()
        # The form's field could neither show these nor keep them.
        if re.search(r"[\x00-\x1f\x7f-\x9f]", text):
            raise ValueError(_("This must be one line, with no tabs or control characters."))
        return text


class Switch(Cell):
    # A spreadsheet saves its booleans in its own language.
    YES = ("1", "true", "yes", "y", "on", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro")
    NO = ("0", "false", "no", "n", "off", "falsch", "faux", "falso", "onwaar")

    def parse(self, value: Any) -> bool:
        word = str(value).strip().casefold().removesuffix(".0")
        if word in (*self.YES, _("yes")):
            return True
        if word in (*self.NO, _("no")):
            return False
        raise ValueError(_("%s is neither yes nor no.") % quoted(value))


class Whole(Cell):
    empty = None

    def parse(self, value: Any) -> int:
        # Three digits after a point or a comma could be thousands or decimals.
        if not (match := re.fullmatch(r"([-+]?\d{1,18})([.,]00?)?", str(value).strip())):
            raise ValueError(_("%s is not a whole number in plain digits.") % quoted(value))
        return int(match[1])


class Fraction(Cell):
    """Ours are at most 2, so a comma can only be a decimal one."""

    empty = None

    def parse(self, value: Any) -> float:
        text = str(value).strip().replace(",", ".")
        if not re.fullmatch(r"[-+]?(\d{1,9}(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?", text):
            raise ValueError(_("%s is not a number.") % quoted(value))
        return float(text)


class Structure(Cell):
    """JSON of a given shape: itself in a JSON file, and as text in a spreadsheet."""

    def __init__(self, schema: dict[str, Any]) -> None:
        super().__init__()
        self.schema = schema
        self.empty = [] if schema["type"] == "array" else {}

    def parse(self, value: Any) -> Any:
        if isinstance(value, str):
            value = parse_json(value)
            _check_storable(value)
        if errors := field_errors(self.schema, value):
            raise ValueError(describe(errors))
        return value


class Names(Structure):
    """A list that can also be typed as names with commas between them."""

    def __init__(self, item: dict[str, Any]) -> None:
        super().__init__({"type": "array", "items": item})

    def parse(self, value: Any) -> Any:
        if not isinstance(value, dict | list) and not str(value).lstrip().startswith(("[", "{")):
            value = [name.strip() for name in re.split(r"[,;\n]", str(value)) if name.strip()]
        return super().parse(value) if value else []


def shape(*required: str, **properties: Any) -> dict[str, Any]:
    """The schema of an object with these properties and no others."""
    rules = {"required": list(required), "additionalProperties": False}
    return {"type": "object", "properties": properties, **rules}


def describe(errors: dict[str, Any]) -> str:
    return " ".join(f"{path}: {text}" if path else str(text) for path, text in errors.items())
