"""Handing a turn's card, its drafts or their undo to a colleague."""

from typing import Any

from django.utils.translation import gettext as _

from aitools.calls.second_person import reaches_visitors
from aitools.chat.publishing import merged, record_name
from aitools.chat.review import still_waiting, unticked_keys
from aitools.chat.views.conversation import started
from aitools.chat.views.endpoint import Answer, render
from aitools.chat.views.turn import chosen_calls, drafts_since, own_run
from aitools.exceptions import Refused
from aitools.handovers.exchange import MAX_COMMENT
from aitools.handovers.handing import Envelope, hand_over_calls, hand_over_card, hand_over_undo
from aitools.handovers.people import colleagues


def form(request: Any) -> Answer:
    return {"html": render("colleague", colleagues=colleagues(request.user), limit=MAX_COMMENT)}


def card(request: Any, pk: int) -> Answer:
    """Calls that only write drafts stay on the card, for the asker to decide."""
    run = own_run(request, pk)
    waiting = still_waiting(run.calls.order_by("pk"), request.POST.get("calls", "").split())
    if not (calls := list(filter(reaches_visitors, waiting))):
        raise Refused(_("Approve this first, and then hand over its drafts."))
    for call in calls:
        call.unticked = unticked_keys(call, set(request.POST.get("unticked", "").split()))
    hand_over_card(run, calls, Envelope.posted(request))
    return started(run)


def drafts(request: Any, pk: int) -> Answer:
    run, envelope = own_run(request, pk), Envelope.posted(request)
    standing = drafts_since(run)
    writers = (call.undone_by or call for call in chosen_calls(request, run))
    changes = [change for call in writers for change in standing.unpublished(call)]
    if not changes:
        raise Refused(_("These drafts have been published or undone."))
    requests = [
        {
            "tool": record_name(tool, envelope.reviewer, run.site_id) or tool,
            "arguments": arguments,
            "unticked": [],
        }
        for tool, arguments in merged(change.publish for change in changes if change.publish)
    ]
    hand_over_calls(requests, changes, run, envelope)
    return {}


def undo(request: Any, pk: int) -> Answer:
    run = own_run(request, pk)
    hand_over_undo(chosen_calls(request, run), Envelope.posted(request), run=run)
    return {}
