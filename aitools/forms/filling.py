"""Binds a model form to a few entered values, and leaves every other field as it was."""

import json
from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib.admin.widgets import AutocompleteMixin, RelatedFieldWidgetWrapper
from django.core.exceptions import ValidationError
from django.db.models import Model
from django.forms.widgets import ChoiceWidget, Input
from django.utils.translation import gettext as _

from aitools.forms.browser import untouched_value


def fill_form(
    form_class: Any,
    entered: Mapping[str, Any],
    *,
    instance: Model | None = None,
    initial: dict[str, Any] | None = None,
) -> Any:
    """A bound form. The values that are `entered` come from `as_posted`.

    A new row gets what a browser would post for the other fields. An existing one keeps their very
    values, which a trip through a browser would trim, round or sanitise.
    """
    shown = form_class(instance=instance, initial=dict(initial or {}))
    stored = shown.initial if instance is not None else {}
    posted = {}
    for bound in shown:
        if bound.name in entered:
            posted[bound.name] = entered[bound.name]
        elif bound.name in stored or isinstance(bound.field, forms.ModelChoiceField):
            posted[bound.name] = bound.value()
        else:
            posted[bound.name] = untouched_value(bound)
    form = form_class(posted, {}, instance=instance, initial=dict(initial or {}))
    for name, field in form.fields.items():
        _take_whole(field, posted.get(name))
        # The initial value of a relation is an id, and a file field keeps its file by itself.
        is_plain = not isinstance(field, forms.ModelChoiceField | forms.FileField)
        if name in stored and name not in entered and is_plain:
            _keep(field, stored[name])
    return form


def as_posted(field: forms.Field, value: Any) -> Any:
    """A JSON value as the field's widget would read it from a post. Raises ValidationError."""
    widget = widget_of(field)
    if isinstance(field, forms.FileField):
        raise ValidationError(_("Only the user can upload a file."))
    if isinstance(field, forms.JSONField):
        return json.dumps(value)
    if isinstance(field, forms.SplitDateTimeField) and isinstance(value, str):
        value = forms.DateTimeField(required=False).clean(value)
    if isinstance(field, forms.MultiValueField):
        return value if isinstance(value, list) else widget.decompress(value)
    if isinstance(field, forms.MultipleChoiceField | forms.ModelMultipleChoiceField):
        return [_single(item) for item in value] if isinstance(value, list) else _single(value)
    is_plain = isinstance(widget, Input | ChoiceWidget | forms.Textarea)
    return _single(value) if is_plain else field.prepare_value(value)


def widget_of(field: forms.Field) -> Any:
    widget = field.widget
    return widget.widget if isinstance(widget, RelatedFieldWidgetWrapper) else widget


def lists_choices(field: forms.Field) -> bool:
    """Whether the form shows them all. An autocomplete or a lookup has its own permissions."""
    widget = widget_of(field)
    return isinstance(widget, ChoiceWidget) and not isinstance(widget, AutocompleteMixin)


def _single(value: Any) -> Any:
    if isinstance(value, dict | list):
        raise ValidationError(_("This takes a single value."))
    return value if value is None or isinstance(value, bool) else str(value)


def _take_whole(field: Any, value: Any) -> None:
    """Each widget has its own way to spread a value over a post, so that step is left out."""
    value = None if isinstance(field, forms.FileField) else value
    if isinstance(field.widget, forms.MultiWidget) and not isinstance(value, list):
        value = field.widget.decompress(value)
    field.show_hidden_initial = False
    field.widget.value_from_datadict = lambda *args: value
    field.widget.value_omitted_from_data = lambda *args: False


def _keep(field: Any, value: Any) -> None:
    field.clean = lambda *args: value
    field.has_changed = lambda *args: False
