"""A model field as JSON: its schema and its values."""

import json
from datetime import MAXYEAR, MINYEAR, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from django.db import models
from django.template.defaultfilters import yesno
from django.utils import timezone
from django.utils.duration import duration_string
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from aitools import ToolError

MAX_LISTED_CHOICES = 50
ID_TYPES = ["integer", "string"]
_TYPES: list[tuple[Any, Any, str]] = [
    (models.BooleanField, "boolean", ""),
    (models.IntegerField, "integer", ""),
    (models.FloatField | models.DecimalField, ["number", "string"], ""),
    (models.DateTimeField, "string", "ISO 8601 date and time."),
    (models.DateField, "string", "YYYY-MM-DD."),
    (models.TimeField, "string", "HH:MM."),
    (models.DurationField, "string", "[days] HH:MM:SS."),
    (models.ForeignKey, ID_TYPES, "The id or the name of a row."),
    (models.ManyToManyField, "array", "The ids or names of all its rows."),
    (models.CharField | models.TextField | models.UUIDField, "string", ""),
]


def choice_labels(field: Any) -> str:
    """Such as "1: Open, 2: Shipped". Empty where the stored values speak for themselves."""
    pairs = [(str(as_json(value)), str(label)) for value, label in field.flatchoices]
    is_plain = all(value.casefold() == label.casefold() for value, label in pairs)
    if is_plain or len(pairs) > MAX_LISTED_CHOICES:
        return ""
    return ", ".join(f"{value}: {label}" for value, label in pairs)


def choice_named(field: Any, value: Any) -> Any:
    """The stored value for a choice's label, which is what users say. Else the value itself."""
    choices = {str(label).casefold(): code for code, label in field.flatchoices}
    choices |= {str(code).casefold(): code for code, _label in field.flatchoices}
    return choices.get(str(value).casefold(), value)


def in_words(fields: dict[str, Any]) -> str:
    """The fields' names for a prompt, with what their codes mean."""
    labels = {name: choice_labels(field) for name, field in fields.items()}
    return ", ".join(f"{name} ({text})" if text else name for name, text in labels.items())


def schema_of(field: Any) -> dict[str, Any]:
    kind, hint = next(((k, h) for cls, k, h in _TYPES if isinstance(field, cls)), (None, ""))
    words = [f"{capfirst(field.verbose_name)}.", str(field.help_text), hint, choice_labels(field)]
    schema: dict[str, Any] = {"description": " ".join(filter(None, words))}
    if field.many_to_many:
        return schema | {"type": "array", "items": {"type": ID_TYPES}}
    if 0 < len(choices := field.flatchoices) <= MAX_LISTED_CHOICES:
        # The form reads either as empty. Models are shown only null, as Gemini refuses "".
        values = [as_json(value) for value, _label in choices]
        empty = [value for value in ("", None) if field.blank and value not in values]
        return schema | {"enum": values + empty}
    if kind and field.null:
        kind = [*([kind] if isinstance(kind, str) else kind), "null"]
    return schema | {"type": kind} if kind else schema


def as_json(value: Any) -> Any:
    if value is None or isinstance(value, bool | int | float):
        return value
    if isinstance(value, datetime) and timezone.is_aware(value):
        # Not the active zone, which may differ between a preview and its run.
        value = value.astimezone(timezone.get_default_timezone())
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return duration_string(value)
    if isinstance(value, dict | list):
        return json.loads(json.dumps(value, default=as_json))
    return str(value)


def require_in_range(field: Any, value: Any) -> None:
    """Refuse a value that parses, but overflows in a database or in another time zone."""
    too_large = field.is_relation and isinstance(value, int) and abs(value) >= 2**63
    too_large |= isinstance(value, timedelta) and abs(value) >= timedelta(microseconds=2**63)
    if too_large or (isinstance(value, datetime) and not MINYEAR < value.year < MAXYEAR):
        raise ToolError(_("This value is out of range."), field=field.name)


def value_of(field: Any, row: models.Model) -> Any:
    """The field's value, in which related rows are model instances."""
    return list(getattr(row, field.name).all()) if field.many_to_many else getattr(row, field.name)


def stored(field: Any, value: Any) -> Any:
    """The value as JSON that can be written back. Related rows are their ids."""
    if field.many_to_many:
        return sorted(as_json(row.pk) for row in value)
    if field.is_relation:
        return value and as_json(getattr(value, field.target_field.attname))
    if isinstance(value, Decimal):
        # As the database will return it, so that 5 and 5.00 are no change.
        return f"{value:.{getattr(field, 'decimal_places', 6)}f}"
    return as_json(value)


def readable(field: Any, value: Any) -> Any:
    """The value for the model. Related rows come with the names that the admin shows."""
    if field.many_to_many:
        return [_named(field, row, as_json(row.pk)) for row in sorted(value, key=lambda r: r.pk)]
    if field.is_relation and value is not None:
        return _named(field, value, stored(field, value))
    return stored(field, value)


def _named(field: Any, row: models.Model, key: Any) -> dict[str, Any]:
    # The name of a row of the same model could be made of fields that were not picked.
    return {"id": key} if is_self_relation(field) else {"id": key, "name": str(row)}


def is_self_relation(field: Any) -> bool:
    return issubclass(field.model, field.related_model._meta.concrete_model)


def displayed(field: Any, value: Any) -> Any:
    """The value for the person who reviews a change."""
    if field.many_to_many:
        return "\n".join(sorted(f"{row} (#{row.pk})" for row in value))
    if field.is_relation and value is not None:
        return f"{value} (#{value.pk})"
    if value is None:
        return ""
    if labels := [label for choice, label in field.flatchoices if choice == value]:
        return str(labels[0])
    return capfirst(str(yesno(value))) if isinstance(value, bool) else stored(field, value)
