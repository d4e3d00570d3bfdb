"""Following one turn, and what its buttons do."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from aitools.calls.approval import Decision
from aitools.calls.undo import can_undo, undo_calls
from aitools.chat.live import live_part
from aitools.chat.markdown import render_markdown
from aitools.chat.publishing import Drafts, merged
from aitools.chat.review import still_waiting, unticked_keys
from aitools.chat.turns import load_turns, status_of
from aitools.chat.views.conversation import started
from aitools.chat.views.endpoint import Answer, number_in, render, text_in
from aitools.exceptions import Refused
from aitools.models import Call, Run
from aitools.runs.events import TEXT, read_events
from aitools.runs.lifecycle import cancel_run, decide_run, retry_run, start_calls
from aitools.runs.recovery import recover_run

SHORTEST_PAUSE_MS = 120
# Of all panels together, so that a hundred editors do not crowd out the admin's own pages.
POLLS_PER_SECOND = 20


def _own_run(request: Any, pk: int) -> Run:
    return get_object_or_404(Run, pk=pk, user=request.user, conversation__user=request.user)


def poll(request: Any, pk: int) -> Answer:
    """What is new since `position`, which the last answer gave.

    `seen` is the cursor of the events. `start` is one from before the unfinished text began,
    because Markdown cannot be rendered from the middle.
    """
    run = _own_run(request, pk)
    recover_run(run)
    seen, start = number_in(request.GET, "seen"), number_in(request.GET, "start")
    events, cursor = read_events(run, seen)
    answer: Answer = {}
    stored = ""
    if status_of(run) != "working" or any(event["type"] != TEXT for event in events):
        start = seen
        [turn] = load_turns(request, [run])
        answer["html"] = render("turn", turn=turn)
        stored = turn.messages[-1].text if turn.messages else ""
    elif events:
        events, cursor = read_events(run, start)
    if events:
        live = live_part(events)
        # A step's row is written just before the event that ends its text.
        text = "" if stored.startswith(live.text) else live.text
        answer["live"] = render("live", text=text and render_markdown(text), activity=live.activity)
    working = Run.objects.filter(status__in=Run.WORKING).count()
    pause = max(SHORTEST_PAUSE_MS, working * 1000 // POLLS_PER_SECOND)
    return {**answer, "position": {"seen": cursor, "start": start}, "pause": pause}


def decide(request: Any, pk: int) -> Answer:
    run = _own_run(request, pk)
    unticked = set(request.POST.get("unticked", "").split())
    decisions = [
        Decision(
            call_id=call.pk,
            approve=request.POST.get("verdict") == "approve",
            reason=text_in(request.POST, "reason"),
            unticked=unticked_keys(call, unticked),
        )
        for call in still_waiting(run.calls.all(), request.POST.get("calls", "").split())
    ]
    return started(decide_run(run, user=request.user, decisions=decisions))


def stop(request: Any, pk: int) -> Answer:
    cancel_run(_own_run(request, pk), user=request.user)
    return {}


def retry(request: Any, pk: int) -> Answer:
    return started(retry_run(_own_run(request, pk), user=request.user))


def undo(request: Any, pk: int) -> Answer:
    calls = [call for call in _chosen_calls(request, _own_run(request, pk)) if can_undo(call)]
    if not calls:
        raise Refused(_("There is nothing left to undo."))
    last = undo_calls(calls, request.user)[-1]
    if last.status != Call.Status.SUCCEEDED:
        raise Refused(_("This cannot be undone. %(reason)s") % {"reason": last.result["error"]})
    return {}


def publish(request: Any, pk: int) -> Answer:
    """Publishing takes a whole draft live, so it gets a card of its own, with all that is in it."""
    run = _own_run(request, pk)
    since = Call.objects.filter(run__conversation=run.conversation, run__gte=run.pk)
    drafts = Drafts(request.user, since.exclude(source=Call.Source.UNDO))
    wanted = merged(each for call in _chosen_calls(request, run) for each in drafts.requests(call))
    if not wanted:
        raise Refused(_("There is nothing that you can publish here."))
    started_run = start_calls(
        wanted,
        user=request.user,
        agent=run.agent,
        conversation=run.conversation,
        source=Call.Source.CHAT,
        site_id=run.site_id,
        tool_names=[name for name, _arguments in wanted],
    )
    return {"conversation": started_run.conversation_id, "turn": str(started_run.pk)}


def _chosen_calls(request: Any, run: Run) -> list[Call]:
    """The call that the button names, or else all of the turn's."""
    calls = run.calls.order_by("pk")
    if "call" in request.GET:
        calls = calls.filter(pk=number_in(request.GET, "call"))
    return list(calls)
