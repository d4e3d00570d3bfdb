"""Finds the plugins that point to a page, a chunk, a post or a file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from cms.models import CMSPlugin
from django.db.models import CharField, JSONField, TextField
from django.db.models.functions import Cast

from aitools.cms.content.plugin_fields import fields_of, installed_types, is_link


def plugins_pointing_to(owners: Iterable[Any]) -> set[tuple[int, str]]:
    """The placeholder and language of each, in every version."""
    ids = defaultdict(set)
    for owner in owners:
        ids[owner._meta.concrete_model].add(owner.pk)
    return {
        (placeholder, language)
        for model, wanted in ids.items()
        for pk, placeholder, language in references_to(model)
        if pk in wanted
    }


def references_to(target: Any) -> Iterator[tuple[int, int, str]]:
    """The id of a row of that model, with the placeholder and language of a plugin that has it."""
    yield from _in_columns(target)
    for name, plugin_class in installed_types().items():
        for field in fields_of(name).values():
            picked = getattr(getattr(field.form_field, "queryset", None), "model", None)
            is_file_link = is_link(field.form_field) and target._meta.label == "filer.File"
            if is_file_link or (field.keys and picked is target):
                rows = plugin_class.model._base_manager.filter(plugin_type=name).order_by()
                for value, *place in rows.values_list(field.lookup, "placeholder", "language"):
                    yield from ((pk, place[0], place[1]) for pk in _ids_in(value))


def _ids_in(value: Any) -> list[int]:
    """As django-entangled stores one row or several, or as a link holds a file."""
    if not isinstance(value, dict):
        return []
    keys = value.get("p_keys") or [value.get("pk") or value.get("file_link")]
    return [int(key) for key in keys if str(key).isdecimal()]


def _in_columns(target: Any) -> Iterator[tuple[int, int, str]]:
    """Each is a foreign key, or a name such as "cms.page:5" in a text or a link field."""
    prefix = f"{target._meta.label_lower}:"
    for model in _plugin_models():
        for field in model._meta.local_fields:
            rows = model._base_manager.order_by()
            if field.related_model is target:
                rows = rows.filter(**{f"{field.name}__isnull": False})
                yield from rows.values_list(field.name, "placeholder", "language")
            elif isinstance(field, CharField | TextField | JSONField) and not field.choices:
                rows = rows.annotate(aitools_text=Cast(field.name, TextField()))
                rows = rows.filter(aitools_text__contains=prefix)
                for text, holder, language in rows.values_list(
                    "aitools_text", "placeholder", "language"
                ):
                    for pk in re.findall(rf"{re.escape(prefix)}([0-9]{{1,9}})", text):
                        yield int(pk), holder, language


@cache
def _plugin_models() -> set[Any]:
    models = (each.model._meta.concrete_model for each in installed_types().values())
    with_parents = {base for model in models for base in (model, *model._meta.get_parent_list())}
    return {model for model in with_parents if issubclass(model, CMSPlugin)} - {CMSPlugin}
