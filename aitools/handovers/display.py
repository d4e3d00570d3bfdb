"""The context of admin/aitools/handover/exchange.html, which any review page can include."""

from typing import Any

from django.db.models import Model, QuerySet

from aitools.handovers.exchange import MAX_COMMENT
from aitools.handovers.people import handovers_of, mark_read, name_of
from aitools.models import Handover
from aitools.tools.change import reference_to

_DRAFT_KEY = "aitools_unsent"


def handovers_about(subject: Model, user: Any) -> QuerySet[Handover]:
    return handovers_of(user).filter(subject=reference_to(subject))


def exchange_of(handover: Handover, request: Any) -> dict[str, Any]:
    """Showing it counts as reading it."""
    mark_read(handover, request.user)
    return {
        "handover": handover,
        "entries": list(handover.entries.all()),
        "asker": name_of(handover.asker),
        "reviewer": name_of(handover.reviewer),
        "is_reviewer": request.user.pk == handover.reviewer_id,
        "max_length": MAX_COMMENT,
        "unsent": take_unsent(request, "text"),
    }


def keep_unsent(request: Any) -> None:
    """After a refusal, so that the page to which it redirects has what was typed."""
    typed = {name: request.POST.get(name, "")[: 2 * MAX_COMMENT] for name in ("text", "note")}
    request.session[_DRAFT_KEY] = typed


def take_unsent(request: Any, name: str) -> str:
    typed = request.session.get(_DRAFT_KEY, {})
    if typed.get(name):
        request.session[_DRAFT_KEY] = {**typed, name: ""}
    return typed.get(name, "")
