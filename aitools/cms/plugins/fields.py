"""Translates between JSON and the fields of a plugin's form."""

import json
from itertools import islice
from typing import Any

from django import forms
from django.contrib.admin.widgets import AutocompleteMixin, RelatedFieldWidgetWrapper
from django.core.exceptions import ValidationError
from django.forms.widgets import ChoiceWidget, Input
from django.utils.choices import flatten_choices
from django.utils.html import strip_tags
from django.utils.translation import gettext as _
from djangocms_alias.models import Alias

from aitools.cms.content.paging import filled
from aitools.tools.change import resolve_reference

MAX_CHOICES = 50
_LINK = '{"external_link": "https://…"} or {"internal_link": "cms.page:ID"}'
_ATTRIBUTES = '{"attribute": "value"}'
# By class name, because the packages of some need not be installed.
_KINDS = {
    "LinkFormField": _LINK,
    "AttributesFormField": _ATTRIBUTES,
    "JSONField": "any JSON",
    "BooleanField": "boolean",
    "FloatField": "number",
    "DecimalField": "number",
    "IntegerField": "integer",
    "ModelMultipleChoiceField": "list of ids",
    "ModelChoiceField": "id",
    "MultipleChoiceField": "list",
    "SplitDateTimeField": "YYYY-MM-DD HH:MM",
    "DateTimeField": "YYYY-MM-DD HH:MM",
    "DateField": "YYYY-MM-DD",
    "TimeField": "HH:MM",
    "FileField": "file, which only the user can upload",
}


def describe_field(bound: forms.BoundField) -> dict[str, Any]:
    """What a model must know to fill it."""
    field = bound.field
    described = {
        "label": str(bound.label),
        "type": "chunk name" if picks_chunk(field) else _kind(field),
        "required": field.required,
        "max_length": getattr(field, "max_length", None),
        "help": strip_tags(str(field.help_text))[:200],
        "default": bound.initial if isinstance(bound.initial, str | int | float) else None,
    }
    if choices := list(islice(_choices(field), MAX_CHOICES + 1)):
        described["choices"] = dict(choices[:MAX_CHOICES])
        described["more_choices"] = len(choices) > MAX_CHOICES
    return filled(described)


def picks_chunk(field: forms.Field) -> bool:
    return isinstance(field, forms.ModelChoiceField) and _model_of(field) is Alias


def as_submitted(field: forms.Field, value: Any) -> Any:
    """A JSON value in the shape in which the field's widget would hand it over."""
    if isinstance(field, forms.FileField):
        raise ValidationError(_("Only the user can upload a file."))
    if isinstance(field, forms.JSONField):
        return json.dumps(value)
    if isinstance(field, forms.SplitDateTimeField) and isinstance(value, str):
        return forms.DateTimeField(required=False).clean(value)
    if _kind(field) == _LINK:
        return field.prepare_value(_link(value))
    if _kind(field) == _ATTRIBUTES:
        return _texts_by_name(value or {}, _ATTRIBUTES)
    widget = _widget(field)
    if isinstance(widget, ChoiceWidget) and widget.allow_multiple_selected:
        return [_scalar(item) for item in value] if isinstance(value, list) else _scalar(value)
    plain = isinstance(widget, Input | ChoiceWidget | forms.Textarea)
    return _scalar(value) if plain else field.prepare_value(value)


def hand_over(field: forms.Field, value: Any) -> None:
    """Let the field take its value whole. Each widget has its own way to spread it over a POST."""
    widget: Any = field.widget
    value = None if isinstance(field, forms.FileField) else value
    if isinstance(widget, forms.MultiWidget) and not isinstance(value, list):
        value = widget.decompress(value)
    widget.value_from_datadict = lambda *args: value
    widget.value_omitted_from_data = lambda *args: False


def as_given(bound: forms.BoundField) -> Any:
    """The field's present value as JSON that `as_submitted` takes."""
    if isinstance(bound.field, forms.JSONField) or _kind(bound.field) == _LINK:
        return bound.initial
    return bound.value()


def _kind(field: forms.Field) -> str:
    names = (base.__name__ for base in type(field).__mro__)
    return next((_KINDS[name] for name in names if name in _KINDS), "text")


def _model_of(field: Any) -> Any:
    return getattr(field.queryset, "model", None)


def _widget(field: forms.Field) -> Any:
    widget = field.widget
    return widget.widget if isinstance(widget, RelatedFieldWidgetWrapper) else widget


def _choices(field: Any) -> Any:
    """Only those that the form shows: an autocomplete or a lookup has its own permissions."""
    widget = _widget(field)
    if not isinstance(widget, ChoiceWidget) or isinstance(widget, AutocompleteMixin):
        return ()
    pairs: Any = flatten_choices(getattr(field, "choices", ()))
    return ((str(value), str(label)) for value, label in pairs if value not in ("", None))


def _scalar(value: Any) -> Any:
    if isinstance(value, dict | list):
        raise ValidationError(_("This takes a single value."))
    return value if value is None or isinstance(value, bool) else str(value)


def _texts_by_name(value: Any, example: str) -> dict[str, str]:
    if not isinstance(value, dict) or not all(isinstance(v, str | int) for v in value.values()):
        raise ValidationError(_("Give %s.") % example)
    return {name: str(part) for name, part in value.items()}


def _link(value: Any) -> dict[str, str]:
    link = (
        {"external_link": value} if isinstance(value, str) else _texts_by_name(value or {}, _LINK)
    )
    if link and not link.keys() & {"external_link", "internal_link", "file_link"}:
        raise ValidationError(_("Give %s.") % _LINK)
    # The form trusts its widget to offer only targets that exist.
    file = link.get("file_link")
    if target := link.get("internal_link") or (file and f"filer.file:{file}"):
        row = resolve_reference(target)
        if not (row and (file or hasattr(row, "get_absolute_url"))):
            raise ValidationError(_("There is no such target. Give %s.") % _LINK)
    return link
