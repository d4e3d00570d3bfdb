"""What can be searched: how it is read for the index, and who may see it."""

import html
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import nh3
from django.apps import apps
from django.core.exceptions import FieldDoesNotExist
from django.db.models import Model, QuerySet
from django.db.models.signals import post_delete, post_save
from django.dispatch import Signal

from aitools import ToolContext
from aitools.builtin.admin_model.permitted_rows import AdminRows
from aitools.builtin.admin_model.pickable import admins_of
from aitools.conf import get_settings
from aitools.toolkit import is_secret, reference_to

_BLOCK_TAG = re.compile(r"<(?=/?(?:p|div|h[1-6]|li|t[dh]|br|blockquote|pre)\b)", re.IGNORECASE)

Watch = tuple[Signal, Any, Callable[..., Iterable[Any]]]
"""A signal, its sender, and a function from its arguments to marks, which makes no query."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """The text of one thing in one language. `key` is the thing's primary key."""

    key: str
    language: str = ""
    title: str
    text: str


class Source:
    name: str
    model: type[Model]
    """The model that the keys belong to."""
    fields: Sequence[str] = ()

    def all_keys(self) -> Iterable[Any]:
        return self.model._base_manager.values_list("pk", flat=True)

    def read(self, keys: Collection[str]) -> Iterable[Entry]:
        """For the index, so with no regard to rights. What is gone is left out."""
        raise NotImplementedError

    def watches(self) -> Iterable[Watch]:
        raise NotImplementedError

    def resolve(self, marks: Collection[str]) -> set[str]:
        """The keys that these marks stand for. A key is a mark too."""
        return set(marks)

    def visible(self, context: ToolContext) -> QuerySet:
        """What the user may see."""
        raise NotImplementedError

    def present(
        self, queryset: QuerySet, keys: Collection[str], context: ToolContext
    ) -> dict[tuple[str, str], Any]:
        """The rows of a `visible` queryset that have these keys, by key and language."""
        raise NotImplementedError

    def describe(self, row: Any, context: ToolContext) -> dict[str, Any]:
        """`title`, `target`, `url` and `details` of the Hit for a row."""
        raise NotImplementedError


def plain_text(value: Any) -> str:
    """The words of a text that may be HTML, with a line for each block."""
    return html.unescape(nh3.clean(_BLOCK_TAG.sub("\n<", str(value)), tags=set()))


class ModelSource(Source):
    """The rows of a model, for those who may see them in its ModelAdmin."""

    def __init__(self, label: str, fields: Sequence[str]) -> None:
        self.model = apps.get_model(label)
        self.name = self.model._meta.label_lower
        self.fields = fields
        if not fields or isinstance(fields, str):
            raise ValueError("Give a list of field names.")
        for name in fields:
            field = self.model._meta.get_field(name)
            if field.is_relation or is_secret(field):
                raise ValueError(f"{name} is a relation, a password or another secret.")

    def read(self, keys: Collection[str]) -> Iterator[Entry]:
        for row in self.model._base_manager.filter(pk__in=keys):
            text = self._text(row)
            yield Entry(key=str(row.pk), title=_title(text), text=text)

    def watches(self) -> Iterator[Watch]:
        # A proxy or a child model sends the signals in its own name.
        concrete: Any = self.model._meta.concrete_model
        for model in (each for each in apps.get_models() if issubclass(each, concrete)):
            for signal in (post_save, post_delete):
                yield signal, model, lambda instance, **kwargs: [instance.pk]

    def visible(self, context: ToolContext) -> QuerySet:
        if rows := self._rows(context):
            return rows.admin.get_queryset(rows.list_request)
        return self.model._base_manager.none()

    def present(
        self, queryset: QuerySet, keys: Collection[str], context: ToolContext
    ) -> dict[tuple[str, str], Any]:
        rows = self._rows(context)
        return {
            (str(row.pk), ""): row
            for row in queryset.filter(pk__in=keys)
            # A passage can hold any of the fields, so the admin must show the user all of them.
            if rows and rows.may_view(row) and rows.shown(row) == rows.picked
        }

    def describe(self, row: Any, context: ToolContext) -> dict[str, Any]:
        rows = self._rows(context)
        return {
            "title": _title(self._text(row)),
            "target": reference_to(row),
            "url": rows.url(row) if rows else "",
            "details": {"type": self.name, "id": row.pk},
        }

    def _text(self, row: Model) -> str:
        values = (getattr(row, name) for name in self.fields)
        return "\n".join(plain_text(value) for value in values if value is not None)

    def _rows(self, context: ToolContext) -> AdminRows | None:
        for admin in admins_of(self.model):
            picked = {name: admin.opts.get_field(name) for name in self.fields}
            rows = AdminRows(admin, context.request, picked)
            request = rows.list_request
            may_enter = admin.admin_site.has_permission(request)
            if may_enter and admin.has_view_or_change_permission(request):
                return rows
        return None


def _title(text: str) -> str:
    """Not str(row), which may hold a field that settings do not name."""
    return text.strip().partition("\n")[0]


app_sources: list[Source] = []
"""Where an app adds its own sources, as aitools.cms does."""


def get_sources() -> dict[str, Source]:
    """By name. Raises ValueError for a mistake in the setting."""
    sources = list(app_sources)
    for label, fields in get_settings().EMBEDDINGS.get("SOURCES", {}).items():
        try:
            sources.append(ModelSource(label, fields))
        except (LookupError, ValueError, FieldDoesNotExist) as error:
            raise ValueError(f"SOURCES, {label}: {error}") from None
    return {source.name: source for source in sources}


def settings_problem() -> str:
    """What keeps AITOOLS["EMBEDDINGS"] from working; else empty."""
    config = get_settings().EMBEDDINGS
    if not isinstance(config, dict):
        return "It must be a dict."
    if unknown := config.keys() - {"MODEL", "PROVIDER", "FILE", "SOURCES"}:
        return f"{min(unknown)} is not one of MODEL, PROVIDER, FILE and SOURCES."
    if not config.get("MODEL"):
        return "MODEL is not set."
    if config.get("PROVIDER") and config["PROVIDER"] not in get_settings().PROVIDERS:
        return "PROVIDER is not in PROVIDERS."
    if not isinstance(config.get("SOURCES", {}), dict):
        return "SOURCES must be a dict from model labels to field names."
    try:
        return "" if get_sources() else "SOURCES is empty, so there is nothing to search."
    except ValueError as error:
        return str(error)
