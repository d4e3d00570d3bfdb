"""A whole version in a form that can be shown and compared with another."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator
from typing import Any

from cms.extensions import extension_pool
from cms.models import CMSPlugin
from django.db.models import Field, Model
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import override

from aitools import Change
from aitools.cms.content.documents import Document
from aitools.cms.content.texts import is_text, read_body

_BOOKKEEPING = {"id", "page", "alias", "language", "created_by", "changed_by"}

Parts = dict[tuple[bool, str], str]
"""The text of each part, by whether it is a slot and by its label."""

Namer = Callable[[Model], str]
"""Words an object that a field points to."""


def _name(instance: Model) -> str:
    # An alias puts its state in its name, and that is no change to the plugin that shows it.
    return f"{str(instance).removesuffix(' (Not published)')} (#{instance.pk})"


def plugin_fields(plugin: CMSPlugin, name: Namer = _name) -> dict[str, str]:
    """The fields of the plugin's own that are set, and the rows of its form's inlines, as text."""
    fields = _values(plugin, name, without={field.name for field in CMSPlugin._meta.fields})
    for inline in plugin.get_plugin_class().inlines:
        for link in inline.model._meta.fields:
            if link.many_to_one and isinstance(plugin, link.related_model):
                rows = inline.model._default_manager.filter(**{link.name: plugin.pk})
                listed = " | ".join(_listed(_values(row, name, {link.name})) for row in rows)
                fields |= {f"{inline.model._meta.model_name}_set": listed} if listed else {}
    return fields


def differences(old: Document | None, new: Document, **extra: Any) -> Iterator[Change]:
    """One change for each setting and each slot that differs."""
    # Against a blank version, a first publish shows only the settings that someone has made.
    blank = _settings(type(new.content)(), _name)
    before, after = _parts(old, _name) if old else blank, _parts(new, _name)
    for part in {**after, **before}:
        is_slot, label = part
        if before.get(part, "") != after.get(part, ""):
            yield Change(
                label=f"{new.label}: {capfirst(label)}",
                target=new.target,
                before=before.get(part) if old else None,
                after=after.get(part),
                format="html" if is_slot else "text",
                **extra,
            )


def fingerprint(document: Document) -> str:
    """The same for two versions with the same content."""
    with override("en"):
        # By id, because renaming a chunk or a file changes no version that points to it.
        parts = _parts(document, lambda instance: f"#{instance.pk}")
    filled = sorted(item for item in parts.items() if item[1])
    return hashlib.sha256(json.dumps(filled).encode()).hexdigest()


def _parts(document: Document, name: Namer) -> Parts:
    parts = _settings(document.content, name)
    for model in extension_pool.page_content_extensions if document.is_page else ():
        for extension in model.objects.filter(extended_object=document.content):
            parts[False, str(model._meta.verbose_name)] = _listed(_values(extension, name))
    for plugin in document.plugins.values():
        slot = (True, plugin.placeholder.slot)
        parts[slot] = parts.get(slot, "") + _as_html(plugin, name)
    return parts


def _settings(content: Model, name: Namer) -> Parts:
    fields = (f for f in content._meta.fields if f.editable and f.name not in _BOOKKEEPING)
    return {(False, str(field.verbose_name)): _as_text(content, field, name) for field in fields}


def _values(instance: Model, name: Namer, without: Collection[str] = ()) -> dict[str, str]:
    fields = [*instance._meta.fields, *instance._meta.many_to_many]
    own = (f for f in fields if f.name not in without and f.editable and not f.primary_key)
    return {field.name: text for field in own if (text := _as_text(instance, field, name))}


def _listed(values: dict[str, str]) -> str:
    return "; ".join(f"{name}: {text}" for name, text in values.items())


def _as_html(plugin: CMSPlugin, name: Namer) -> str:
    if is_text(plugin):
        return read_body(plugin)
    fields = _listed(plugin_fields(plugin, name))
    nested = f" ({_('nested')})" if plugin.parent_id else ""
    return format_html("<p>[{}{}] {}</p>", plugin.get_plugin_name(), nested, fields)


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
