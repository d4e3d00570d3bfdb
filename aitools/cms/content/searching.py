"""Finds contents by their words in SQL, with a subquery for each table of plugins."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, reduce
from operator import or_
from typing import Any

from cms.extensions import extension_pool
from cms.models import CMSPlugin
from django import forms
from django.contrib.contenttypes.models import ContentType
from django.db.models import Q, QuerySet
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from djangocms_text.fields import HTMLFormField

from aitools.cms.content import plugin_fields
from aitools.cms.content.kinds import ContentKind
from aitools.cms.content.registry import get_kinds
from aitools.cms.content.text_filters import NOTHING, contains, contains_outside_tags
from aitools.cms.text.markup import search_words

Condition = Callable[[str], Q]
"""From the name of a column to a filter on it."""


@dataclass
class Table:
    """A model that holds the words of plugins."""

    model: Any
    to_plugin: str = ""
    """The start of a lookup from its rows to their plugins, if they are an inline's."""
    lookups: dict[str, dict[tuple[str, str], set[str]]] = field(default_factory=dict)
    """For each column, the plugin types by the lookup and the role of a text in it."""

    def add(self, column: str, lookup: str, role: str, plugin_type: str) -> None:
        self.lookups.setdefault(column, defaultdict(set))[lookup, role].add(plugin_type)

    def contents_where(self, kind: ContentKind, condition: Q) -> QuerySet:
        """Their ids. A join from the contents through placeholders is 200 times slower."""
        content_type = ContentType.objects.get_for_model(kind.model)
        rows = self.model._base_manager.filter(
            condition, **{f"{self.to_plugin}placeholder__content_type": content_type}
        )
        return rows.values(f"{self.to_plugin}placeholder__object_id")

    def holding(self, word: str) -> Q:
        found = NOTHING
        for column, lookups in self.lookups.items():
            exact = [
                _holds(lookup, word, is_html=role == "html")
                & Q(**{f"{self.to_plugin}plugin_type__in": sorted(types)})
                for (lookup, role), types in lookups.items()
                if role != "address"
            ]
            # One look at a JSON column as text spares most rows a look at each of its keys.
            is_json = any(lookup != column for lookup, __ in lookups)
            found |= (contains(column, word) if is_json else Q()) & reduce(or_, exact, NOTHING)
        return found


@cache
def tables() -> list[Table]:
    found: dict[Any, Table] = {}
    for name, plugin_class in plugin_fields.installed_types().items():
        model = plugin_class.model._meta.concrete_model
        for each in plugin_fields.text_fields_of(name).values():
            found.setdefault(model, Table(model)).add(each.column, each.lookup, each.role, name)
        for inline, key in plugin_fields.inlines_of(name):
            for column, role in plugin_fields.inline_text_fields(inline).items():
                found.setdefault(inline, Table(inline, f"{key}__")).add(column, column, role, name)
    return list(found.values())


def containing(
    kind: ContentKind, contents: QuerySet, text: str, more_fields: Iterable[str] = ()
) -> QuerySet:
    """Those that have each word of the text in some text unit."""
    names = dict.fromkeys([kind.title_field, *kind.fields])
    is_html = {name: isinstance(kind.form_field(name), HTMLFormField) for name in names}
    is_html |= dict.fromkeys(more_fields, False)
    for word in search_words(text) or [text.strip()]:
        own = [_holds(name, word, is_html=html) for name, html in is_html.items()]
        in_blocks = [Q(pk__in=each.contents_where(kind, each.holding(word))) for each in tables()]
        contents = contents.filter(reduce(or_, [*own, *in_blocks]))
    return contents


def stored_where(kind: ContentKind, contents: QuerySet, condition: Condition) -> QuerySet:
    """Those in which a whole column with words or addresses meets the condition."""
    in_blocks = [
        Q(pk__in=table.contents_where(kind, reduce(or_, map(condition, table.lookups))))
        for table in tables()
    ]
    return contents.filter(reduce(or_, [*map(condition, kind.fields), *in_blocks]))


def unsearched() -> list[str]:
    """Where visitors may read words that no text unit holds, as far as the site uses it."""
    found = []
    in_use = CMSPlugin.objects.order_by("plugin_type").values_list("plugin_type", flat=True)
    for name in in_use.distinct():
        if not (plugin_class := plugin_fields.installed_types().get(name)):
            found.append(_("%s (not installed)") % name)
            continue
        fields = plugin_fields.fields_of(name).values()
        found += [
            f"{plugin_class.name}: {each.label}"
            for each in fields
            if plugin_fields.hides_words(each)
        ]
    return [*found, *_beside_blocks()]


def _beside_blocks() -> Iterator[str]:
    """Such as a post's categories, and the texts of a page's extension."""
    for kind in get_kinds().values():
        own = map(kind.form_field, kind.settings)
        named = [
            f for f in own if isinstance(f, forms.ModelChoiceField | forms.MultipleChoiceField)
        ]
        if named and kind.owner_model._base_manager.exists():
            yield from (
                f"{capfirst(kind.owner_model._meta.verbose_name)}: {f.label}" for f in named
            )
    extensions = extension_pool.page_extensions | extension_pool.page_content_extensions
    for model in sorted(extensions, key=lambda each: each._meta.label):
        if plugin_fields.inline_text_fields(model) and model._base_manager.exists():
            yield str(capfirst(model._meta.verbose_name))


def _holds(lookup: str, word: str, *, is_html: bool) -> Q:
    return (contains_outside_tags if is_html else contains)(lookup, word)
