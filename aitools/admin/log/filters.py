"""Filters of the log. None of them reads more rows as the log grows."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db import connections
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from aitools.admin.usage.totals import start_of, today
from aitools.models import Call

# DISTINCT would read the whole index. This steps through it from one name to the next.
_NAMES = """
    WITH RECURSIVE found (name) AS (
        SELECT MIN({column}) FROM {table}
        UNION ALL
        SELECT (SELECT MIN({column}) FROM {table} WHERE {column} > found.name)
        FROM found WHERE found.name IS NOT NULL
    )
    SELECT name FROM found WHERE name <> ''
"""
NAME_COLUMNS = ("user_name", "tool_name", "agent_name")


def names_in_log(column: str) -> list[str]:
    """Every value of one of NAME_COLUMNS, those of deleted users and tools included."""
    with connections[Call.objects.db].cursor() as cursor:
        cursor.execute(_NAMES.format(column=column, table=Call._meta.db_table))
        return [name for (name,) in cursor.fetchall()]


class NameFilter(admin.SimpleListFilter):
    parameter_name: str

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        # Also the chosen one: the admin does not apply a filter that has nothing to choose.
        names = dict.fromkeys([*names_in_log(self.parameter_name), self.value()])
        return [(name, name) for name in names if name]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Call]) -> QuerySet[Call]:
        return queryset.filter(**{self.parameter_name: self.value()}) if self.value() else queryset


class UserFilter(NameFilter):
    title = _("user")
    parameter_name = "user_name"


class ToolFilter(NameFilter):
    title = _("tool")
    parameter_name = "tool_name"


class AgentFilter(NameFilter):
    title = _("agent")
    parameter_name = "agent_name"


class KindFilter(admin.SimpleListFilter):
    title = _("kind")
    parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("writes", _("writes")), ("reads", _("reads"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Call]) -> QuerySet[Call]:
        return queryset.filter(is_write=self.value() == "writes") if self.value() else queryset


class PeriodForm(forms.Form):
    since = forms.DateField(label=_("From"), required=False)
    until = forms.DateField(label=_("To"), required=False)


class PeriodFilter(admin.ListFilter):
    title = _("date")
    template = "admin/aitools/call/period_filter.html"

    def __init__(self, request: HttpRequest, params: Any, model: Any, model_admin: Any) -> None:
        super().__init__(request, params, model, model_admin)
        names = self.expected_parameters()
        self.form = PeriodForm({name: params.pop(name)[-1] for name in names if name in params})
        self.others = [pair for pair in request.GET.items() if pair[0] not in (*names, "p")]

    def has_output(self) -> bool:
        return True

    def expected_parameters(self) -> list[Any]:
        return list(PeriodForm.base_fields)

    def queryset(self, request: HttpRequest, queryset: QuerySet[Call]) -> QuerySet[Call]:
        if not self.form.is_valid():
            raise IncorrectLookupParameters
        # The first day of the calendar has no time in UTC if the site's zone is east of it.
        if (since := self.form.cleaned_data["since"]) and since > date.min:
            queryset = queryset.filter(created_at__gte=start_of(since))
        if (until := self.form.cleaned_data["until"]) and until < today():
            queryset = queryset.filter(created_at__lt=start_of(until + timedelta(1)))
        return queryset

    def choices(self, changelist: Any) -> Iterator[Any]:
        chosen = {name: value for name, value in self.form.data.items() if value}
        periods = {_("Any date"): 0, _("Today"): 1, _("Past 7 days"): 7, _("Past 30 days"): 30}
        for label, days in periods.items():
            params = {"since": (today() - timedelta(days - 1)).isoformat()} if days else {}
            yield {
                "display": label,
                "selected": chosen == params,
                "query_string": changelist.get_query_string(params, self.expected_parameters()),
            }
