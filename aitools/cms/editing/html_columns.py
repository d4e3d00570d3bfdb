"""Keeps the markup in an HTML column that was stored before the sanitiser forbade it.

Such a column is sanitised whenever its row is saved or copied, also if only another one changes.
"""

from collections.abc import Container
from typing import Any

from django.db.models import TextField, Value
from djangocms_text.fields import HTMLField

from aitools.cms.text.bodies import has_forbidden_markup


def at_risk(row: Any, without: Container[str] = ()) -> dict[str, str]:
    """The values that saving would strip. Leave out each that is not from the database."""
    names = (each.name for each in row._meta.concrete_fields if isinstance(each, HTMLField))
    values = {name: getattr(row, name) for name in names if name not in without}
    return {name: value for name, value in values.items() if value and has_forbidden_markup(value)}


def put_back(row: Any, values: dict[str, str]) -> bool:
    """Stores values from `at_risk` in the saved row. Returns whether there were any."""
    if values:
        unsanitised = {name: Value(value, TextField()) for name, value in values.items()}
        type(row)._base_manager.filter(pk=row.pk).update(**unsanitised)
    return bool(values)
