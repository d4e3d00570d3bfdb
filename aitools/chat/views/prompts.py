"""The prompt library: an agent's starters, and the user's own prompts."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext as _

from aitools.chat.agents import chosen_agent
from aitools.chat.views.endpoint import Answer, number_in, render, text_in
from aitools.chat.views.history import containing, title_in
from aitools.conf import get_settings
from aitools.exceptions import Refused
from aitools.models import SavedPrompt, ToolRecord
from aitools.tools.registry import get_registry

MAX_SAVED = 200


def search(request: Any) -> Answer:
    query = text_in(request.GET, "q").strip()[:200]
    matches = containing(query, "title") | containing(query, "text")
    agent = chosen_agent(request, number_in(request.GET, "agent"))
    html = render(
        "prompts",
        starters=agent.starters.filter(matches) if agent else [],
        saved=SavedPrompt.objects.filter(matches, user=request.user),
        query=query,
        notes_url=_notes_url(request),
    )
    return {"html": html}


def _notes_url(request: Any) -> str:
    """The page of what the assistant remembers, if staff have switched its memory on."""
    names = [name for name, tool in get_registry().classes.items() if tool.keeps_notes]
    if not ToolRecord.objects.filter(tool_class__in=names, enabled=True).exists():
        return ""
    try:
        return reverse("admin:aitools_note_changelist", current_app=request.current_app)
    except NoReverseMatch:
        return ""


def save(request: Any) -> Answer:
    text, longest = text_in(request.POST, "text").strip(), get_settings().MAX_MESSAGE_SIZE
    if not 0 < len(text) <= longest:
        raise Refused(_("Write a prompt of up to %(limit)d characters.") % {"limit": longest})
    if SavedPrompt.objects.filter(user=request.user).count() >= MAX_SAVED:
        raise Refused(_("You can keep %(limit)d prompts. Delete one first.") % {"limit": MAX_SAVED})
    SavedPrompt.objects.create(user=request.user, title=title_in(request), text=text)
    return {}


def delete(request: Any, pk: int) -> Answer:
    get_object_or_404(SavedPrompt, user=request.user, pk=pk).delete()
    return {}
