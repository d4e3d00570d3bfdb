"""The operations find and read."""

import json
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Model, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from aitools import ToolContext, ToolError
from aitools.builtin.admin_model.permitted_rows import AdminRows
from aitools.builtin.admin_model.values import ID_TYPES, choice_named, require_in_range
from aitools.conf import get_settings

PAGE_SIZE = 20
EXCERPT = 200
# Where the admin decides row by row, the work needs a bound.
MAX_CHECKED_ROWS = 2000
TESTS = {
    "is": "exact",
    "is_not": "exact",
    "contains": "icontains",
    "above": "gt",
    "at_least": "gte",
    "below": "lt",
    "at_most": "lte",
}
TEXT = models.CharField | models.TextField
OFFSET = {"type": "integer", "minimum": 0, "maximum": 10**9}


class Find:
    prompt = "Find {plural}. Long texts are shortened. Fields: {fields}."

    def __init__(self, rows: AdminRows) -> None:
        self.rows = rows
        self.fields = {n: f for n, f in rows.shown().items() if not isinstance(f, models.JSONField)}

    def parameters(self) -> dict[str, Any]:
        names = ["id", *self.fields]
        sortable = [name for name in names if not self._field(name).many_to_many]
        condition = {
            "field": {"enum": names},
            "test": {"enum": list(TESTS), "description": "Default: is."},
            "value": {
                "type": ["string", "number", "boolean", "null"],
                "description": "For a related row, its id. null means empty.",
            },
        }
        item = {"type": "object", "properties": condition, "required": ["field", "value"]}
        properties = {
            "query": {
                "type": "string",
                "maxLength": 200,
                "description": "Words to look for in the text fields.",
            },
            "filters": {
                "type": "array",
                "maxItems": 10,
                "items": item | {"additionalProperties": False},
            },
            "sort": {"enum": [sign + name for name in sortable for sign in ("", "-")]},
            "offset": OFFSET,
        }
        return {"type": "object", "properties": properties}

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        queryset, used = self._matching(arguments)
        offset, result = int(arguments.get("offset", 0)), {}
        if self.rows.varies_by_row:
            # No total: it would count rows that the user may not see.
            found = list(islice(self._visible(queryset, used), offset, offset + PAGE_SIZE + 1))
        else:
            found = list(queryset[offset : offset + PAGE_SIZE + 1])
            result["total"] = queryset.count()
        page = self._page(found[:PAGE_SIZE], context)
        more = {"next_offset": offset + len(page)} if len(found) > len(page) else {}
        return {**result, **more, "rows": page}

    def _field(self, name: str) -> Any:
        return self.rows.admin.opts.pk if name == "id" else self.fields[name]

    def _matching(self, arguments: dict[str, Any]) -> tuple[QuerySet[Any], set[str]]:
        """The rows, and the names of the fields that decided on them."""
        queryset, used = self.rows.admin.get_queryset(self.rows.list_request), set()
        texts = [name for name, field in self.fields.items() if isinstance(field, TEXT)]
        for word in arguments.get("query", "").split():
            if not texts:
                raise ToolError(_("There is no text field to search. Use filters."))
            anywhere = ((f"{name}__icontains", word) for name in texts)
            queryset = queryset.filter(Q(*anywhere, _connector=Q.OR))
            used.update(texts)
        for condition in arguments.get("filters", ()):
            queryset = queryset.filter(self._condition(**condition))
            used.add(condition["field"])
        # Not the admin's or a related model's order, which may follow a field that was not picked.
        sort = arguments.get("sort", "id")
        name = sort.removeprefix("-")
        queryset = queryset.order_by(sort.removesuffix(name) + self._field(name).attname, "pk")
        related = [name for name, field in self.rows.picked.items() if field.is_relation]
        return queryset.prefetch_related(*related), (used | {name}) - {"id"}

    def _condition(self, field: str, value: Any, test: str = "is") -> Q:
        target = self._field(field)
        is_equality = TESTS[test] == "exact"
        if not is_equality and (target.is_relation or value is None):
            raise ToolError(_("Use the test “is” or “is_not” for this."), field=field)
        if value is None:
            condition = Q(**{f"{target.name}__isnull": True})
            if isinstance(target, TEXT):
                condition |= Q(**{target.name: ""})
        elif test == "contains":
            condition = Q(**{f"{target.name}__icontains": str(value)})
        else:
            path, value = _comparable(target, choice_named(target, value))
            lookup = "iexact" if is_equality and isinstance(target, TEXT) else TESTS[test]
            condition = Q(**{f"{path}__{lookup}": value})
        return ~condition if test == "is_not" else condition

    def _visible(self, queryset: QuerySet[Any], used: set[str]) -> Iterator[Model]:
        for number, row in enumerate(queryset.iterator(chunk_size=100)):
            if number == MAX_CHECKED_ROWS:
                raise ToolError(_("That is too many rows to go through. Narrow the search."))
            if self.rows.may_view(row) and used <= self.rows.shown(row).keys():
                yield row

    def _page(self, found: list[Model], context: ToolContext) -> list[dict[str, Any]]:
        """As many rows as fit into a result, so that none is cut off unnoticed."""
        page: list[dict[str, Any]] = []
        room = get_settings().MAX_RESULT_SIZE - 100
        for row in found:
            values = {name: _excerpt(value) for name, value in self.rows.describe(row).items()}
            room -= len(json.dumps(values)) + 2
            if page and room < 0:
                break
            page.append(values)
            context.record_read(row)
        return page


def _comparable(field: Any, value: Any) -> tuple[str, Any]:
    """The path to filter on, and the value in the field's type."""
    path, parser = field.name, field.target_field if field.is_relation else field
    if isinstance(field, models.DateTimeField) and len(str(value)) == len("2030-01-31"):
        path, parser = f"{path}__date", models.DateField()
    elif isinstance(field, models.BooleanField):
        value = str(value).title()  # Django takes "True", but not JSON's "true".
    try:
        value = parser.to_python(str(value))
    except ValidationError as error:
        raise ToolError(" ".join(error.messages), field=field.name) from error
    require_in_range(field, value)
    if isinstance(value, datetime) and settings.USE_TZ and timezone.is_naive(value):
        value = timezone.make_aware(value)
    return path, value


def _excerpt(value: Any) -> Any:
    return f"{value[:EXCERPT]}…" if isinstance(value, str) and len(value) > EXCERPT else value


class Read:
    prompt = "Read one {singular} in full, by its id. Fields: {fields}."

    def __init__(self, rows: AdminRows) -> None:
        self.rows = rows

    def parameters(self) -> dict[str, Any]:
        offset = OFFSET | {"description": "Where to go on in long texts."}
        properties = {"id": {"type": ID_TYPES}, "offset": offset}
        return {"type": "object", "properties": properties, "required": ["id"]}

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        row = self.rows.get(arguments["id"])
        context.record_read(row)
        values = self.rows.describe(row)
        long = {name: value for name, value in values.items() if _excerpt(value) != value}
        start = int(arguments.get("offset", 0))
        # Half of a result, to leave room for escapes and for the other fields.
        end = start + get_settings().MAX_RESULT_SIZE // 2 // max(len(long), 1)
        result = {"url": self.rows.url(row)}
        if unfinished := [name for name, text in long.items() if len(text) > end]:
            result |= {"unfinished": unfinished, "next_offset": end}  # type: ignore[dict-item]
        return result | {"row": values | {name: text[start:end] for name, text in long.items()}}
