"""Sums over a period. Each is one query on the index by time, whatever the size of the log."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Avg, Count, F, Q, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from aitools.conf import get_settings
from aitools.models import Call, Run

Row = dict[str, Any]

_RUN_SUMS: dict[str, Any] = {
    "count": Count("pk"),
    "read": Sum("input_tokens", default=0),
    "written": Sum("output_tokens", default=0),
    "tokens": Sum(F("input_tokens") + F("output_tokens"), default=0),
    "cached": Sum("cached_tokens", default=0),
    "reasoning": Sum("reasoning_tokens", default=0),
    "money": Sum("cost", default=0),
    "unpriced": Sum(F("input_tokens") + F("output_tokens") - F("priced_tokens"), default=0),
    "failures": Count("pk", filter=Q(status=Run.Status.FAILED)),
    "seconds": Avg("duration_ms", filter=~Q(status__in=Run.WORKING), default=0) / 1000.0,
}
_FAILED_CALLS = [Call.Status.FAILED, Call.Status.DENIED, Call.Status.CONFLICT, Call.Status.UNKNOWN]
# A call that never ran would pull the mean time down.
_RAN = [Call.Status.SUCCEEDED, Call.Status.FAILED]


def has_prices() -> bool:
    providers = get_settings().PROVIDERS.values()
    return any(isinstance(provider, dict) and provider.get("PRICES") for provider in providers)


def today() -> date:
    return timezone.localdate() if settings.USE_TZ else date.today()


def start_of(day: date) -> datetime:
    return datetime.combine(
        day, time(), timezone.get_current_timezone() if settings.USE_TZ else None
    )


@dataclass(frozen=True)
class Usage:
    """The last `days` days, today included, for everyone or for one user's or agent's name."""

    days: int
    user_name: str = ""
    agent_name: str = ""

    @property
    def first_day(self) -> date:
        return today() - timedelta(self.days - 1)

    def totals(self) -> Row:
        return self._runs().aggregate(**_RUN_SUMS)

    def by_day(self) -> list[Row]:
        rows = self._runs().values(day=TruncDate("created_at")).annotate(**_RUN_SUMS)
        found = {row["day"]: row for row in rows}
        days = (self.first_day + timedelta(offset) for offset in range(self.days))
        return [found.get(day) or {"day": day, **dict.fromkeys(_RUN_SUMS, 0)} for day in days]

    def by(self, column: str, largest: str = "tokens") -> list[Row]:
        rows = self._runs().values(name=F(column)).annotate(**_RUN_SUMS)
        return list(rows.order_by(f"-{largest}", "name"))

    def by_tool(self) -> list[Row]:
        rows = (
            self._within(Call)
            .values(name=F("tool_name"))
            .annotate(
                count=Count("pk"),
                failures=Count("pk", filter=Q(status__in=_FAILED_CALLS)),
                rejected=Count("pk", filter=Q(status=Call.Status.REJECTED)),
                milliseconds=Avg("duration_ms", filter=Q(status__in=_RAN), default=0),
            )
        )
        return list(rows.order_by("-count", "name"))

    def _runs(self) -> QuerySet[Any]:
        # An undo is worked off as a run, but it answers no message and asks no model.
        return self._within(Run).exclude(source=Call.Source.UNDO)

    def _within(self, model: Any) -> QuerySet[Any]:
        names = {"user_name": self.user_name, "agent_name": self.agent_name}
        return model.objects.filter(
            # With only a lower bound, SQLite would rather walk the whole index by tool.
            created_at__gte=start_of(self.first_day),
            created_at__lt=start_of(today() + timedelta(1)),
            **{column: name for column, name in names.items() if name},
        )
