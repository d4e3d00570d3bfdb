"""A plugin in words that are the same in every copy of a version."""

from collections.abc import Mapping
from typing import Any

from cms.models import CMSPlugin
from django.utils.text import Truncator, capfirst

from aitools.cms.content.markup import readable
from aitools.cms.content.snapshots import plugin_fields
from aitools.cms.content.texts import is_text, read_body


def describe(plugin: CMSPlugin, cleaned_data: Mapping[str, Any] | None = None) -> str:
    """Its type and a line for each field. A form's data has the relations not yet saved."""
    values = {"body": read_body(plugin)} if is_text(plugin) else plugin_fields(plugin)
    for field in plugin._meta.many_to_many:
        rows = (cleaned_data or {}).get(field.name, field.value_from_object(plugin))
        values.pop(field.name, None)
        values[field.name] = ", ".join(sorted(map(str, rows)))
    lines = [
        f"{capfirst(plugin._meta.get_field(name).verbose_name)}: {text}"
        for name, text in values.items()
        if text
    ]
    return "\n".join([str(plugin.get_plugin_name()), *lines])


def brief(plugin: CMSPlugin) -> str:
    values = [readable(plugin.body)] if is_text(plugin) else plugin_fields(plugin).values()
    words = Truncator(", ".join(values)).chars(60)
    return f"{plugin.get_plugin_name()} “{words}”" if words else str(plugin.get_plugin_name())
