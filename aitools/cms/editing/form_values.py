"""Tells a model what a plugin's form takes, and turns its JSON into what the form expects."""

import re
from itertools import islice
from typing import Any

from django import forms
from django.apps import apps
from django.core.exceptions import ValidationError
from django.utils.choices import flatten_choices
from django.utils.html import strip_tags
from django.utils.translation import gettext as _

from aitools import Denied, ToolContext, ToolError
from aitools.cms.content import icons, lookup
from aitools.cms.content.kinds import ContentKind
from aitools.cms.content.plugin_fields import is_a, is_link
from aitools.cms.content.registry import get_kinds, kind_of
from aitools.cms.limits import filled
from aitools.cms.media_library import find_file, is_file_model
from aitools.forms.filling import as_posted, lists_choices
from aitools.toolkit import resolve_reference

MAX_CHOICES = 50
_LINK = '{"external_link": "https://…"} or {"internal_link": "cms.page:ID"}'
_ATTRIBUTES = '{"attribute": "value"}'
_TYPES = {
    "LinkFormField": _LINK,
    "AttributesFormField": _ATTRIBUTES,
    "HTMLFormField": "HTML",
    "IconPickerField": icons.EXAMPLE,
    "JSONField": "any JSON",
    "BooleanField": "boolean",
    "FloatField": "number",
    "DecimalField": "number",
    "IntegerField": "integer",
    "AdminImageFormField": "an image's name in the media library",
    "AdminFileFormField": "a file's name in the media library",
    "ModelMultipleChoiceField": "list of ids",
    "ModelChoiceField": "id",
    "MultipleChoiceField": "list",
    "SplitDateTimeField": "YYYY-MM-DD HH:MM",
    "DateTimeField": "YYYY-MM-DD HH:MM",
    "DateField": "YYYY-MM-DD",
    "TimeField": "HH:MM",
    "FileField": "file, which only the user can upload",
    "SpacingSizeSideField": 'a Bootstrap class, such as "my-3"',
    "TitleField": '{"show": true, "title": "…"}',
}


def describe_field(bound: forms.BoundField) -> dict[str, Any]:
    """What a model must know to fill it."""
    field, kind = bound.field, _kind_picked(bound.field)
    names = (base.__name__ for base in type(field).__mro__)
    type_name = next((_TYPES[name] for name in names if name in _TYPES), "text")
    choices = dict(islice(_choices(field), MAX_CHOICES + 1))
    described = {
        "label": str(bound.label),
        "type": f"{kind.name} name" if kind else type_name,
        "required": field.required,
        "max_length": getattr(field, "max_length", None),
        "help": strip_tags(str(field.help_text))[:200],
        "default": bound.initial if isinstance(bound.initial, str | int | float) else None,
        "choices": dict(islice(choices.items(), MAX_CHOICES)),
        "more_choices": len(choices) > MAX_CHOICES,
    }
    return filled(described)


def as_entered(field: forms.Field, value: Any, context: ToolContext) -> Any:
    """For `fill_form`. Raises ValidationError."""
    if is_link(field):
        return field.prepare_value(_link(value, context))
    if is_a(field, "AttributesFormField"):
        return _texts_by_name(value or {}, _ATTRIBUTES)
    if icons.is_icon(field):
        value = icons.as_picked(value)
    if isinstance(field, forms.ChoiceField) and value not in ("", None):
        items = [_choice(field, item, context) for item in _as_list(value)]
        value = items if isinstance(value, list) else items[0]
    return as_posted(field, value)


def chosen(field: Any, value: Any, context: ToolContext) -> Any:
    """What a field of choices makes of a name, or a list of names. Raises ValidationError."""
    keys = [_choice(field, item, context) for item in _as_list(value)]
    return field.clean(keys if isinstance(value, list) else keys[0])


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _choice(field: Any, value: Any, context: ToolContext) -> Any:
    """Besides its key, a choice may be given by its name, or as a result has shown it."""
    if is_file_model(model := _model_picked(field)):
        return _file(value, context, model).pk
    if isinstance(value, str) and (shown := re.search(r" \(#(\d{1,9})\)\Z", value)):
        value = int(shown[1])
    if (kind := _kind_picked(field)) and isinstance(value, str | int):
        return lookup.find_document(value, context, kind=kind.name).owner.pk
    choices = dict(islice(_choices(field), 1000))
    named = [key for key, name in choices.items() if name.casefold() == str(value).casefold()]
    return named[0] if len(named) == 1 and str(value) not in choices else value


def _file(name: Any, context: ToolContext, model: Any) -> Any:
    """filer's field takes any id, and trusts its picker to offer only what the user may read."""
    if isinstance(name, dict):
        name = name.get("pk", "")
    try:
        return find_file(name, context, model)
    except Denied:
        raise
    except ToolError as error:
        raise ValidationError(str(error)) from None


def _model_picked(field: Any) -> Any:
    return getattr(getattr(field, "queryset", None), "model", None)


def _kind_picked(field: Any) -> ContentKind | None:
    model = _model_picked(field)
    return next((kind for kind in get_kinds().values() if kind.owner_model is model), None)


def _choices(field: Any) -> Any:
    pairs: Any = flatten_choices(getattr(field, "choices", ())) if lists_choices(field) else ()
    return ((str(key), strip_tags(str(name))) for key, name in pairs if key not in ("", None))


def _texts_by_name(value: Any, example: str) -> dict[str, str]:
    if not isinstance(value, dict) or not all(isinstance(v, str | int) for v in value.values()):
        raise ValidationError(_("Give %s.") % example)
    return {name: str(part) for name, part in value.items()}


def _link(value: Any, context: ToolContext) -> dict[str, str]:
    is_address = isinstance(value, str)
    link = {"external_link": value} if is_address else _texts_by_name(value or {}, _LINK)
    if link and not link.keys() & {"external_link", "internal_link", "file_link"}:
        raise ValidationError(_("Give %s.") % _LINK)
    # The form trusts its widget to offer only targets that exist, and that the user may see.
    if file := link.get("file_link"):
        if not apps.is_installed("filer"):
            raise ValidationError(_("There is no such target. Give %s.") % _LINK)
        link["file_link"] = str(_file(file, context, apps.get_model("filer.File")).pk)
    if target := link.get("internal_link"):
        row = resolve_reference(target)
        is_hidden = (kind := kind_of(row)) and not kind.may_see(row, context)
        if is_hidden or not hasattr(row, "get_absolute_url"):
            raise ValidationError(_("There is no such target. Give %s.") % _LINK)
    return link
