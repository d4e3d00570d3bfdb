"""The list of a user's conversations."""

import re
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from aitools.chat.views.endpoint import Answer, render, text_in
from aitools.exceptions import Refused
from aitools.models import Conversation, Message, Run
from aitools.runs.lifecycle import cancel_run

LISTED = 50


def search(request: Any) -> Answer:
    query = text_in(request.GET, "q").strip()[:200]
    found = Conversation.objects.filter(user=request.user)
    for word in query.split()[:10]:
        said = Message.objects.filter(containing(word, "text"), conversation=OuterRef("pk"))
        found = found.filter(containing(word, "title") | Exists(said))
    waiting = Run.objects.filter(conversation=OuterRef("pk"), status=Run.Status.WAITING)
    found = found.annotate(is_waiting=Exists(waiting)).order_by("-pinned", "-updated_at")
    rows = list(found[: LISTED + 1])
    html = render(
        "conversations",
        conversations=rows[:LISTED],
        has_more=len(rows) > LISTED,
        query=query,
        current=request.GET.get("id"),
    )
    return {"html": html}


def containing(text: str, field: str) -> Q:
    """In any case. SQLite's `icontains` knows the cases of ASCII letters only."""
    return Q(**{f"{field}__iregex": re.escape(text)})


def rename(request: Any, pk: UUID) -> Answer:
    conversation = get_object_or_404(Conversation, user=request.user, pk=pk)
    conversation.title = title_in(request)
    conversation.save(update_fields=["title"])
    return {}


def pin(request: Any, pk: UUID, pinned: bool) -> Answer:
    conversation = get_object_or_404(Conversation, user=request.user, pk=pk)
    conversation.pinned = pinned
    conversation.save(update_fields=["pinned"])
    return {}


def delete(request: Any, pk: UUID) -> Answer:
    conversation = get_object_or_404(Conversation, user=request.user, pk=pk)
    with transaction.atomic():
        for run in conversation.runs.filter(status__in=Run.OPEN):
            cancel_run(run, user=request.user)
        conversation.delete()
    return {}


def title_in(request: Any) -> str:
    title = " ".join(text_in(request.POST, "title").split())
    if not 0 < len(title) <= 100:
        raise Refused(_("Give it a title of up to 100 characters."))
    return title
