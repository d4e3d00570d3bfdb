"""A plugin in words that are the same in every copy of a version."""

import re
from collections.abc import Mapping
from typing import Any

from cms.models import CMSPlugin, Page
from django.utils.text import Truncator, capfirst
from django.utils.translation import gettext as _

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


def explain_links(description: str, language: str) -> str:
    """The address of each page that a link field names by its id alone."""
    pages = Page.objects.filter(pk__in=re.findall(r"\bcms\.page:(\d{1,9})\b", description))
    message = _("cms.page:%(id)d is %(url)s.")
    urls = ((page.pk, page.get_absolute_url(language)) for page in pages)
    return " ".join(message % {"id": pk, "url": url} for pk, url in urls if url)
