"""The panel's frame, and what it asks for while it is open."""

from typing import Any

from django.db.models import QuerySet
from django.middleware.csrf import get_token
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from aitools.chat.agents import agent_choices, chosen_agent, model_problem
from aitools.chat.location import find_location
from aitools.chat.uploads import upload_limits
from aitools.chat.views.conversation import own_conversation, stamp_of
from aitools.chat.views.endpoint import Answer, number_in, render, text_in
from aitools.handovers.people import news_for
from aitools.models import Call, Run


def panel(request: Any) -> Answer:
    html = render(
        "panel",
        choices=agent_choices(request),
        limits=upload_limits(),
        login_url=reverse("admin:login", current_app=request.current_app),
        failures={
            "refused": "",
            "large": _("This is more than the server accepts. Leave out a file."),
            "broken": _("The server had an error. What you typed is kept; please try again."),
        },
    )
    return {"html": html, "csrfToken": get_token(request)}


def state(request: Any) -> Answer:
    conversation = own_conversation(request, request.GET.get("id", ""))
    waiting = Run.objects.filter(
        user=request.user, status=Run.Status.WAITING, source=Call.Source.MCP
    ).exclude(conversation=None)
    if conversation:
        waiting = waiting.exclude(conversation=conversation)
    return {
        "csrfToken": get_token(request),
        "handover": news_for(request.user),
        "problem": model_problem(chosen_agent(request, number_in(request.GET, "agent"))),
        "stamp": stamp_of(conversation),
        "waiting": waiting.order_by("pk").values_list("conversation", flat=True).first(),
    }


def location(request: Any) -> Answer:
    """The label of the page at `path`, and where to see that page after the writes of `turn`."""
    found = find_location(request, text_in(request.GET, "path"))
    calls = Call.objects.filter(run=number_in(request.GET, "turn"), user=request.user)
    changed = {c["target"] for changes in calls.values_list("changes", flat=True) for c in changes}
    shown = text_in(request.GET, "shown")
    if shown and shown in changed and not found.target:
        fresh_url = _new_url(shown, calls) or reverse(
            "admin:index", current_app=request.current_app
        )
    else:
        fresh_url = found.url_after(changed)
    target = found.target or shown
    return {
        "label": found.label,
        "target": found.target,
        "freshUrl": fresh_url,
        "isChanged": bool(target) and target in changed,
    }


def _new_url(target: str, calls: QuerySet[Call]) -> str:
    """Where these calls have put something that is no longer at its address, if it still exists."""
    standing = calls.filter(undone_by=None).order_by("-pk")
    urls = (c["url"] for call in standing for c in call.changes if c["target"] == target)
    return next((url for url in urls if url_has_allowed_host_and_scheme(url, None)), "")
