from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.translation import gettext as _

from aitools.admin.custom_pages import PagesMixin
from aitools.admin.usage.charts import bar_chart
from aitools.admin.usage.totals import Row, Usage, has_prices
from aitools.conf import get_settings
from aitools.text import storable

PERIODS = {"1": 1, "7": 7, "30": 30, "90": 90}


class UsageAdmin(PagesMixin):
    """Sums only. A run has no page of its own, because it belongs to a private chat."""

    def get_urls(self) -> list[URLPattern]:
        return [self.route("", self.changelist_view, "changelist")]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        asked = storable(request.GET.dict())
        usage = Usage(
            PERIODS.get(asked.get("days"), 7), asked.get("user", ""), asked.get("agent", "")
        )
        days, totals = usage.by_day(), usage.totals()
        shows_money = has_prices() or totals["money"] > 0
        measure = "money" if totals["money"] else "tokens"
        titles = {
            "count": _("Runs"),
            "tokens": _("Tokens"),
            "failures": _("Failed runs"),
            "seconds": _("Mean seconds a run"),
        }
        return self.render_page(
            request,
            "usage.html",
            _("Usage"),
            original=_("Today") if usage.days == 1 else _("Last %d days") % usage.days,
            usage=usage,
            periods=PERIODS.values(),
            totals=totals,
            currency=get_settings().CURRENCY if shows_money else "",
            # A few questions to a small model cost less than a cent.
            money_format="4g" if 0 < totals["money"] < 1 else "2g",
            days=days,
            charts=[
                bar_chart(title, kind, [(row["day"], row[kind]) for row in days])
                for kind, title in titles.items()
            ],
            users=_with_shares(usage.by("user_name", measure), measure),
            agents=_with_shares(usage.by("agent_name", measure), measure),
            tools=_with_shares(usage.by_tool(), "count"),
        )


def _with_shares(rows: list[Row], column: str) -> list[Row]:
    """Each row with the length of its bar, in per cent of the longest."""
    largest = max((row[column] for row in rows), default=0) or 1
    return [row | {"share": round(100 * row[column] / largest)} for row in rows]
