"""What is new in a turn that is at work."""

from contextlib import suppress
from typing import Any

from django.db import OperationalError
from django.utils.translation import gettext as _

from aitools.chat.live import live_part
from aitools.chat.markdown import render_markdown
from aitools.chat.turns import load_turns, status_of
from aitools.chat.views.endpoint import Answer, number_in, render
from aitools.chat.views.turn import own_run
from aitools.models import Run
from aitools.runs.events import TEXT, read_events
from aitools.runs.recovery import recover_run

SHORTEST_PAUSE_MS = 300
# Of all panels together, so that a hundred editors do not crowd out the admin's own pages.
POLLS_PER_SECOND = 20


def poll(request: Any, pk: int) -> Answer:
    """`pause` is the least time to wait before the next poll, in milliseconds."""
    run = own_run(request, pk)
    working = Run.objects.filter(status__in=Run.WORKING)
    undo = working.filter(calls_to_undo__run=run).first()
    # On SQLite a long write holds up recovery as it does the heartbeat. The next poll tries again.
    with suppress(OperationalError):
        recover_run(undo or run)
    answer = _undo_news(undo) if undo else _news(request, run)
    pause = max(SHORTEST_PAUSE_MS, working.count() * 1000 // POLLS_PER_SECOND)
    return {**answer, "pause": pause}


def _undo_news(undo: Run) -> Answer:
    return {"live": render("live", activity=_("Undoing…"), progress=undo.progress), "position": {}}


def _news(request: Any, run: Run) -> Answer:
    """What has happened since `position`, which the last answer gave.

    `seen` is the cursor of the events. `start` is one from before the unfinished text began,
    because Markdown cannot be rendered from the middle.
    """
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
    if progress := run.progress:
        answer["live"] = render("live", activity=_("Working…"), progress=progress)
    elif events:
        live = live_part(events)
        # A step's row is written just before the event that ends its text.
        text = "" if stored.startswith(live.text) else live.text
        answer["live"] = render("live", text=text and render_markdown(text), activity=live.activity)
    return {**answer, "position": {"seen": cursor, "start": start}}
