"""Records a user's yes or no to waiting calls."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from aitools.calls import outcomes
from aitools.models import Call
from aitools.text import storable

MAX_REASON_SIZE = 2000


@dataclass(frozen=True)
class Decision:
    call_id: int
    approve: bool
    reason: str = ""
    """With a no: the model reads it."""
    unticked: Collection[str] = ()
    """With a yes: keys of the previewed changes to leave out."""


def decide_calls(decisions: Iterable[Decision], user: Any) -> list[Call]:
    """Decide those that are this user's and still wait, and return them. Nothing runs yet."""
    by_id = {decision.call_id: decision for decision in decisions}
    waiting = Call.objects.filter(pk__in=by_id, user=user, status=Call.Status.WAITING)
    return [call for call in waiting.order_by("pk") if _decide(call, by_id[call.pk])]


def reject(call: Call, reason: str = "") -> bool:
    call.decision = Call.Decision.REJECTED
    details = {"reason": storable(reason[:MAX_REASON_SIZE])} if reason else {}
    message = _("The user rejected this, so nothing was changed.")
    return outcomes.end(call, Call.Status.REJECTED, message, **details)


def _decide(call: Call, decision: Decision) -> bool:
    keys = {change["key"] for change in call.preview if change["key"]}
    unticked = keys.intersection(decision.unticked)
    if not decision.approve or (keys and unticked == keys):
        return reject(call, decision.reason)
    call.status, call.decision = Call.Status.APPROVED, Call.Decision.APPROVED
    call.unticked = sorted(unticked)
    # Conditional, so that a double click approves once.
    row = Call.objects.filter(pk=call.pk, status=Call.Status.WAITING)
    return bool(row.update(status=call.status, decision=call.decision, unticked=call.unticked))
