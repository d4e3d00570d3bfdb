"""How format 1 worded plugins and versions. Its undo data holds these words, or their hash."""

import hashlib
import json
from collections.abc import Callable, Collection
from typing import Any

from cms.models import CMSPlugin
from django.db.models import Field, Model
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import override
from djangocms_text.html import clean_html

from aitools.cms.content.blocks import Block
from aitools.cms.content.documents import Document
from aitools.cms.content.plugin_fields import inlines_of

Namer = Callable[[Model], str]


@override("en")
def describe(block: Block) -> str:
    plugin = block.plugin
    values = {"body": _body(block)} if block.is_text else _plugin_fields(block, _by_name)
    for field in plugin._meta.many_to_many:
        values.pop(field.name, None)
        values[field.name] = ", ".join(sorted(map(str, field.value_from_object(plugin))))
    lines = [
        f"{capfirst(plugin._meta.get_field(name).verbose_name)}: {text}"
        for name, text in values.items()
        if text
    ]
    return "\n".join([block.name, *lines])


@override("en")
def fingerprint(document: Document) -> str:
    (content, values), *extensions = document.own_rows()
    fields = map(content._meta.get_field, values)
    parts = {(False, str(each.verbose_name)): _as_text(content, each, _by_id) for each in fields}
    for row, __ in extensions:
        parts[False, str(row._meta.verbose_name)] = _listed(_values(row, _by_id))
    for block in document.tree().values():
        nested = " (nested)" if block.parent else ""
        listed = "" if block.is_text else _listed(_plugin_fields(block, _by_id))
        html = format_html("<p>[{}{}] {}</p>", block.name, nested, listed)
        parts[True, block.slot] = parts.get((True, block.slot), "") + (
            _body(block) or "" if block.is_text else html
        )
    filled = sorted(item for item in parts.items() if item[1])
    return hashlib.sha256(json.dumps(filled).encode()).hexdigest()


def _body(block: Block) -> str:
    body = block.values["body"]
    return body if "<cms-plugin" in body else clean_html(body)


def _by_name(instance: Model) -> str:
    return f"{str(instance).removesuffix(' (Not published)')} (#{instance.pk})"


def _by_id(instance: Model) -> str:
    return f"#{instance.pk}"


def _plugin_fields(block: Block, name: Namer) -> dict[str, str]:
    fields = _values(block.plugin, name, {field.name for field in CMSPlugin._meta.fields})
    for model, key in inlines_of(block.type):
        rows = block.inline_rows[model._meta.model_name]
        if listed := " | ".join(_listed(_values(row, name, {key})) for row in rows):
            fields[f"{model._meta.model_name}_set"] = listed
    return fields


def _values(instance: Model, name: Namer, without: Collection[str] = ()) -> dict[str, str]:
    fields: list[Any] = [*instance._meta.fields, *instance._meta.many_to_many]
    own = (f for f in fields if f.name not in without and f.editable and not f.primary_key)
    return {field.name: text for field in own if (text := _as_text(instance, field, name))}


def _listed(values: dict[str, str]) -> str:
    return "; ".join(f"{name}: {text}" for name, text in values.items())


def _as_text(instance: Model, field: Field, name: Namer) -> str:
    value = field.value_from_object(instance)
    if value in field.empty_values:
        return ""
    if field.many_to_many:
        return ", ".join(map(name, value))
    if field.is_relation:
        return name(getattr(instance, field.name))
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
    return str(dict(field.flatchoices).get(value, value))
