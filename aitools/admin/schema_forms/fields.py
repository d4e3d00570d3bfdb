"""Fields that clean to a JSON value, or to None when nothing was given."""

import json
from typing import Any

from django import forms
from django.utils.text import normalize_newlines
from django.utils.translation import gettext_lazy as _


def as_input(field: forms.Field, value: Any) -> Any:
    """A JSON value as the field's widget holds it, which is also how it comes back in a POST."""
    return field.as_input(value) if value is not None and hasattr(field, "as_input") else value


def text_area(rows: int) -> forms.Textarea:
    return forms.Textarea({"class": "vLargeTextField", "rows": rows})


class TextField(forms.CharField):
    """Text as it was typed. Browsers send line ends as CRLF, which no model or page expects."""

    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        return text and normalize_newlines(text)


class ValueField(TextField):
    """For a value of no stated type: text, unless it reads as a number, true, a list or so."""

    def as_input(self, value: Any) -> str:
        if isinstance(value, str) and value and parse_value(value) == value:
            return value
        return json.dumps(value, ensure_ascii=False)

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        return parse_value(text) if text else None


def parse_value(text: str) -> Any:
    try:
        value = json.loads(text)
        # Python reads NaN and 1e999, which are not JSON and which no database stores.
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        return text
    return value


class ChoiceField(forms.TypedChoiceField):
    def __init__(self, *, options: list[tuple[Any, Any]], **kwargs: Any) -> None:
        values = {str(value): value for value, _label in options}
        choices = [("", "---------"), *((str(value), label) for value, label in options)]
        super().__init__(choices=choices, coerce=values.get, empty_value=None, **kwargs)

    def as_input(self, value: Any) -> str:
        return str(value)


class MultipleChoiceField(forms.TypedMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple({"class": "aitools-choices"})

    def __init__(self, *, options: list[tuple[Any, Any]], **kwargs: Any) -> None:
        values = {str(value): value for value, _label in options}
        choices = [(str(value), label) for value, label in options]
        super().__init__(choices=choices, coerce=values.get, empty_value=None, **kwargs)


class LinesField(TextField):
    """A list of plain values, one on each line."""

    widget = text_area(3)

    def __init__(self, *, item: forms.Field, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.item = item
        self.widget.attrs["placeholder"] = _("One on each line")

    def as_input(self, value: Any) -> str:
        items = value if isinstance(value, list) else [value]
        return "\n".join(str(as_input(self.item, item)) for item in items)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed((initial or "").strip(), data)

    def clean(self, value: Any) -> list[Any] | None:
        items = []
        for number, line in enumerate((super().clean(value) or "").split("\n"), 1):
            try:
                if line.strip():
                    items.append(self.item.clean(line.strip()))
            except forms.ValidationError as error:
                raise located(error, _("Line %d") % number) from error
        return items or None


def located(error: forms.ValidationError, place: Any) -> forms.ValidationError:
    """The error of a part, as an error of the field that holds it."""
    return forms.ValidationError([f"{place}: {message}" for message in error.messages])
