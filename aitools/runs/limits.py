"""How much one user may ask for. Each refusal says when it lifts."""

import math
from datetime import datetime, timedelta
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
from aitools.prepared import prepared

MINUTE = timedelta(minutes=1)


def require_size(text: str) -> None:
    if len(text) > (limit := get_settings().MAX_MESSAGE_SIZE):
        message = _("The message is longer than %(limit)d characters. Send it in parts.")
        raise Refused(message % {"limit": limit})


def require_pace(user: Any) -> None:
    now, allowed = timezone.now(), get_settings().MESSAGES_PER_MINUTE
    for (oldest,) in _start_times(user.pk, now - MINUTE)[allowed - 1 : allowed]:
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
    if len(_working_runs(run.user_id, alive)) > config.MAX_RUNS_PER_USER:
        raise Refused(_("Too many of your chats are at work. Wait for one to finish, or stop it."))


def tokens_left(user: Any) -> float:
    """What remains of the user's quota today; infinite with none."""
    if (quota := _daily_tokens(user)) is None:
        return math.inf
    today = Run.objects.filter(user=user, created_at__gte=_midnight())
    return quota - (today.aggregate(used=Sum(F("input_tokens") + F("output_tokens")))["used"] or 0)


def quota_message() -> str:
    moment = _midnight() + timedelta(days=1)
    when = f"{date_format(moment, 'DATETIME_FORMAT')} {moment.tzname() or ''}".strip()
    return _("You have used today's token quota. It starts afresh on %(when)s.") % {"when": when}


@prepared(Run.user, Run.created_at)
def _start_times(user: Any, since: Any) -> QuerySet[Run, Any]:
    recent = Run.objects.filter(user=user, rehearsal=False, created_at__gt=since)
    return recent.order_by("-created_at").values_list("created_at")


@prepared(Run.user, Run.heartbeat_at)
def _working_runs(user: Any, alive: Any) -> QuerySet[Run, Any]:
    working = Run.objects.filter(user=user, status__in=Run.WORKING, heartbeat_at__gte=alive)
    return working.values_list("pk")


@prepared()
def _any_quota() -> QuerySet[Quota, Any]:
    return Quota.objects.order_by().values_list("pk")[:1]


def _daily_tokens(user: Any) -> int | None:
    if not _any_quota():
        return None
    applies = Q(user=user) | Q(group__in=user.groups.all()) | Q(user=None, group=None)
    quotas = Quota.objects.filter(applies).values_list("user", "group", "daily_tokens")
    ranked = ((own is not None, group is not None, tokens) for own, group, tokens in quotas)
    return max(ranked, default=(False, False, None))[2]


def _midnight() -> datetime:
    """In the site's time zone, since a user could choose one in which the day has just begun."""
    now = timezone.now()
    local = now.astimezone(timezone.get_default_timezone()) if timezone.is_aware(now) else now
    return local.replace(hour=0, minute=0, second=0, microsecond=0)
