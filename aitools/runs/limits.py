"""How much one user may ask for. Each refusal says when it lifts."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from django.contrib.auth import get_user_model
from django.db import connection
from django.db.models import F, Q, QuerySet, Sum
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from aitools.conf import get_settings
from aitools.exceptions import Refused
from aitools.models import Call, Quota, Run
from aitools.providers import Provider

MINUTE = timedelta(minutes=1)


def require_size(text: str) -> None:
    if len(text) > (limit := get_settings().MAX_MESSAGE_SIZE):
        message = _("The message is longer than %(limit)d characters. Send it in parts.")
        raise Refused(message % {"limit": limit})


def require_pace(user: Any) -> None:
    now, allowed = timezone.now(), get_settings().MESSAGES_PER_MINUTE
    recent = Run.objects.filter(user=user, rehearsal=False, created_at__gt=now - MINUTE)
    uncounted = [Call.Source.UNDO, Call.Source.COMPLETE]
    recent = recent.exclude(source__in=uncounted).order_by("-created_at")
    for oldest in recent.values_list("created_at", flat=True)[allowed - 1 : allowed]:
        seconds = math.ceil((oldest + MINUTE - now).total_seconds())
        message = ngettext(
            "You have sent too many messages. Try again in %(seconds)d second.",
            "You have sent too many messages. Try again in %(seconds)d seconds.",
            seconds,
        )
        raise Refused(message % {"seconds": seconds})


def require_free_slot(run: Run) -> None:
    """Call it in the transaction that has stored the run."""
    # Requests that come together take turns. Python code may be in a transaction that lasts.
    if run.source != Call.Source.API:
        no_key = connection.features.has_select_for_no_key_update
        users: QuerySet[Any] = get_user_model()._base_manager.select_for_update(no_key=no_key)
        users.get(pk=run.user_id)
    config = get_settings()
    alive = timezone.now() - timedelta(seconds=config.HEARTBEAT_TIMEOUT)
    working = Run.objects.filter(user=run.user, status__in=Run.WORKING, heartbeat_at__gte=alive)
    if working.count() > config.MAX_RUNS_PER_USER:
        raise Refused(_("Too many of your chats are at work. Wait for one to finish, or stop it."))


@dataclass(frozen=True)
class Allowance:
    """What remains of a user's quota today. Without a quota it is infinite."""

    tokens: float = math.inf
    money: Decimal = Decimal("Infinity")

    @classmethod
    def of(cls, user: Any) -> "Allowance":
        if not Quota.objects.exists():
            return cls()
        applies = Q(user=user) | Q(group__in=user.groups.all()) | Q(user=None, group=None)
        quotas = list(Quota.objects.filter(applies))
        used = Run.objects.filter(user=user, created_at__gte=_midnight()).aggregate(
            tokens=Sum(F("input_tokens") + F("output_tokens"), default=0),
            money=Sum("cost", default=0),
        )
        return cls(
            _limit(quotas, "daily_tokens", cls.tokens) - used["tokens"],
            _limit(quotas, "daily_cost", cls.money) - used["money"],
        )

    def less(self, tokens: int, money: Decimal) -> "Allowance":
        return Allowance(self.tokens - tokens, self.money - money)

    def refusal(self, provider: Provider | None = None, model: str = "") -> str:
        """Why no request may be sent now, to that model if one is named; else empty."""
        if self.tokens <= 0:
            message = _("You have used today's token quota. It starts afresh on %(when)s.")
            return message % {"when": _tomorrow()}
        if self.money <= 0:
            message = _("You have used today's spending quota. It starts afresh on %(when)s.")
            return message % {"when": _tomorrow()}
        if not (provider and self.money.is_finite()):
            return ""
        model = model or provider.model
        if model and model not in provider.prices:
            return _(
                "Your quota is set in money, and the model “%(model)s” has no price. An "
                "administrator must add it to PRICES for the provider “%(alias)s”."
            ) % {"model": model, "alias": provider.alias}
        return ""


def require_quota(user: Any, provider: Provider | None = None, model: str = "") -> None:
    if refusal := Allowance.of(user).refusal(provider, model):
        raise Refused(refusal)


def _limit(quotas: list[Quota], name: str, unlimited: Any) -> Any:
    ranked = [
        (quota.user_id is not None, quota.group_id is not None, limit)
        for quota in quotas
        if (limit := getattr(quota, name)) is not None
    ]
    return max(ranked)[2] if ranked else unlimited


def _tomorrow() -> str:
    moment = _midnight() + timedelta(days=1)
    return f"{date_format(moment, 'DATETIME_FORMAT')} {moment.tzname() or ''}".strip()


def _midnight() -> datetime:
    """In the site's time zone, since a user could choose one in which the day has just begun."""
    now = timezone.now()
    local = now.astimezone(timezone.get_default_timezone()) if timezone.is_aware(now) else now
    return local.replace(hour=0, minute=0, second=0, microsecond=0)
