from typing import Any

from django import template
from django.db.models import Model
from django.template import Context

from aitools.calls.second_person import is_required
from aitools.handovers.display import exchange_of, handovers_about, take_unsent
from aitools.handovers.exchange import MAX_COMMENT
from aitools.handovers.people import colleagues

register = template.Library()
register.simple_tag(is_required, name="second_person_is_required")


@register.inclusion_tag("admin/aitools/handover/colleague.html", takes_context=True)
def colleague_form(context: Context, url: str, action: str, label: str) -> dict[str, Any]:
    """Posts `action`, and the fields that `Envelope.posted` reads."""
    request = context["request"]
    return {
        "url": url,
        "action": action,
        "label": label,
        "colleagues": colleagues(request.user),
        "max_length": MAX_COMMENT,
        "unsent": take_unsent(request, "note"),
    }


@register.simple_tag(takes_context=True)
def exchanges_about(context: Context, subject: Model) -> list[dict[str, Any]]:
    """The user's hand-overs of it, newest first, each for handover/exchange.html."""
    request = context["request"]
    return [exchange_of(each, request) for each in handovers_about(subject, request.user)]
