"""A whole version in a form that can be shown and compared with another."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from cms.models import CMSPlugin
from django.db.models import Field, Model
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import override

from aitools.cms.content.documents import Document
from aitools.cms.content.texts import is_text, read_body
from aitools.tools.change import Change

_BOOKKEEPING = {"id", "page", "alias", "language", "created_by", "changed_by"}


def plugin_fields(plugin: CMSPlugin) -> dict[str, str]:
    """The fields of the plugin's own that are set, as text."""
    inherited = {field.name for field in CMSPlugin._meta.fields}
    fields = [*plugin._meta.concrete_fields, *plugin._meta.many_to_many]
    own = (f for f in fields if f.name not in inherited and f.editable and not f.primary_key)
    return {field.name: text for field in own if (text := _as_text(plugin, field))}


def differences(old: Document | None, new: Document, **extra: Any) -> Iterator[Change]:
    """One change for each setting and each slot that differs."""
    before, after = _parts(old) if old else {}, _parts(new)
    for part in {**after, **before}:
        is_slot, name = part
        field = None if is_slot else new.content._meta.get_field(name)
        if field and not old and after[part] == _as_text(type(new.content)(), field):
            continue
        if before.get(part, "") != after.get(part, ""):
            yield Change(
                label=f"{new.label}: {capfirst(field.verbose_name if field else name)}",
                target=new.target,
                before=before.get(part),
                after=after.get(part),
                format="html" if is_slot else "text",
                **extra,
            )


def fingerprint(document: Document) -> str:
    """The same for two versions with the same content."""
    with override("en"):
        parts = sorted(item for item in _parts(document).items() if item[1])
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _parts(document: Document) -> dict[tuple[bool, str], str]:
    content = document.content
    fields = (f for f in content._meta.concrete_fields if f.editable and f.name not in _BOOKKEEPING)
    parts = {(False, field.name): _as_text(content, field) for field in fields}
    for plugin in document.plugins.values():
        slot = (True, plugin.placeholder.slot)
        parts[slot] = parts.get(slot, "") + _as_html(plugin)
    return parts


def _as_html(plugin: CMSPlugin) -> str:
    if is_text(plugin):
        return read_body(plugin)
    fields = "; ".join(f"{name}: {text}" for name, text in plugin_fields(plugin).items())
    nested = f" ({_('nested')})" if plugin.parent_id else ""
    return format_html("<p>[{}{}] {}</p>", plugin.get_plugin_name(), nested, fields)


def _as_text(instance: Model, field: Field) -> str:
    value = field.value_from_object(instance)
    if value in field.empty_values:
        return ""
    if field.many_to_many:
        return ", ".join(map(_name, value))
    if field.is_relation:
        return _name(getattr(instance, field.name))
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
    return str(dict(field.flatchoices).get(value, value))


def _name(instance: Model) -> str:
    # An alias puts its state in its name, and that is no change to the plugin that shows it.
    return f"{str(instance).removesuffix(' (Not published)')} (#{instance.pk})"
