"""Reading a conversation and writing to it."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from aitools.attachments.documents import is_document
from aitools.chat.agents import chosen_agent, site_id_of, takes_images
from aitools.chat.location import find_location
from aitools.chat.turns import load_turns
from aitools.chat.uploads import read_uploads
from aitools.chat.views.endpoint import Answer, notice, number_in, render, text_in
from aitools.exceptions import Refused
from aitools.models import Call, Conversation, Handover, Run, Upload
from aitools.runs.lifecycle import start_run
from aitools.runs.runners import dispatch

TURNS_AT_A_TIME = 10
MAX_SELECTION = 8000
KEY_LENGTH = 64


def own_conversation(request: Any, pk: str) -> Conversation | None:
    try:
        return Conversation.objects.filter(user=request.user, pk=pk).first() if pk else None
    except ValidationError:
        return None


def stamp_of(conversation: Conversation | None) -> str:
    """Changes when the last turn does, and so tells a panel on another device to look again."""
    if not conversation:
        return ""
    run = conversation.runs.order_by("pk").values_list("pk", "status").last()
    calls = Call.objects.filter(run=run[0] if run else 0).order_by("pk")
    states = list(calls.values_list("status", "corrected", "undone_by", "undo_run"))
    handovers = Handover.objects.filter(run__conversation=conversation)
    return repr((run, states, list(handovers.values_list("pk", "state"))))


def show(request: Any) -> Answer:
    """The turns from `first` on, or else the last few. Without a conversation, the welcome."""
    conversation = own_conversation(request, request.GET.get("id", ""))
    if not conversation:
        agent = chosen_agent(request, number_in(request.GET, "agent"))
        html = render("welcome", agent=agent, starters=agent.starters.all() if agent else [])
        empty = dict.fromkeys(("id", "first", "stamp"), "")
        return {**empty, "html": html, "title": _("Assistant"), "agent": None}
    stamp = stamp_of(conversation)
    newest = conversation.runs.order_by("-pk")
    first = number_in(request.GET, "first")
    runs = list(newest.filter(pk__gte=first) if first else newest[:TURNS_AT_A_TIME])[::-1]
    first = runs[0].pk if runs else 0
    earlier = list(newest.filter(pk__lt=first).values_list("pk", flat=True)[:TURNS_AT_A_TIME])
    return {
        "id": conversation.pk,
        "first": first,
        "stamp": stamp,
        "html": render("thread", turns=load_turns(request, runs), earlier=min(earlier, default=0)),
        "title": conversation.title or _("Assistant"),
        "agent": str(conversation.agent_id or ""),
    }


def send(request: Any) -> Answer | HttpResponse:
    """A message that comes again under the same `key` gets the answer that was lost."""
    if stored := _run_with_key(request, "key"):
        return started(stored)
    agent = chosen_agent(request, number_in(request.POST, "agent"))
    if request.POST.get("agent") and not agent:
        raise Refused(_("You may no longer use this agent. Choose another."))
    conversation = own_conversation(request, request.POST.get("conversation", ""))
    # The message before it may have begun a conversation of which the browser never heard.
    if not conversation and (unanswered := _run_with_key(request, "unanswered")):
        conversation = unanswered.conversation
    if conversation and "anyway" not in request.POST and _holds_approved_calls(conversation):
        return notice("approved")
    files = request.FILES.getlist("files")
    try:
        run = start_run(
            text_in(request.POST, "text"),
            user=request.user,
            agent=agent,
            conversation=conversation,
            page=_page(request),
            uploads=read_uploads(files, takes_images=bool(files) and takes_images(request, agent)),
            site_id=site_id_of(request),
            request_key=text_in(request.POST, "key")[:KEY_LENGTH],
        )
    except (Refused, IntegrityError):
        # Both copies may have been on their way at once.
        if not (twin := _run_with_key(request, "key")):
            raise
        run = twin
    return started(run)


def _run_with_key(request: Any, field: str) -> Run | None:
    key = text_in(request.POST, field)[:KEY_LENGTH]
    return Run.objects.filter(user=request.user, request_key=key).first() if key else None


def _holds_approved_calls(conversation: Conversation) -> bool:
    """They wait for an earlier call of their card, and a new message would drop them."""
    waiting = conversation.runs.filter(status=Run.Status.WAITING)
    return waiting.filter(calls__status=Call.Status.APPROVED).exists()


def started(run: Run) -> Answer:
    dispatch(run)
    return {"conversation": run.conversation_id, "turn": str(run.pk)}


def _page(request: Any) -> dict[str, str]:
    found = find_location(request, text_in(request.POST, "path"))
    selection = text_in(request.POST, "selection")
    if len(selection) > MAX_SELECTION:
        message = _("The selected text is longer than %(limit)d characters. Select less of it.")
        raise Refused(message % {"limit": MAX_SELECTION})
    page = {"target": found.target, "label": found.label, "language": found.language}
    return {name: value for name, value in {**page, "selection": selection}.items() if value}


def upload(request: Any, pk: int) -> HttpResponse:
    file = get_object_or_404(Upload, pk=pk, message__conversation__user=request.user)
    charset = "" if file.is_picture else "; charset=utf-8"
    # Of a Word file or the like, its text is kept.
    name = f"{file.name}.txt" if is_document(file.name) else file.name
    headers = {
        "Content-Disposition": content_disposition_header(False, name),
        "Content-Security-Policy": "sandbox",
        "X-Content-Type-Options": "nosniff",
    }
    return HttpResponse(bytes(file.data), content_type=file.media_type + charset, headers=headers)
