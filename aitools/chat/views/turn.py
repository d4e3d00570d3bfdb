"""What the buttons of a turn do."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from aitools.calls.approval import Decision
from aitools.calls.undo import can_undo
from aitools.chat.publishing import Drafts, merged
from aitools.chat.review import still_waiting, unticked_keys
from aitools.chat.views.conversation import started
from aitools.chat.views.endpoint import Answer, number_in, text_in
from aitools.exceptions import Refused
from aitools.models import Call, Run
from aitools.runs.lifecycle import cancel_run, decide_run, retry_run, start_calls
from aitools.runs.runners import dispatch
from aitools.runs.undoing import start_undo


def own_run(request: Any, pk: int) -> Run:
    return get_object_or_404(Run, pk=pk, user=request.user, conversation__user=request.user)


def decide(request: Any, pk: int) -> Answer:
    run = own_run(request, pk)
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
    cancel_run(own_run(request, pk), user=request.user)
    return {}


def retry(request: Any, pk: int) -> Answer:
    return started(retry_run(own_run(request, pk), user=request.user))


def undo(request: Any, pk: int) -> Answer:
    calls = [call for call in chosen_calls(request, own_run(request, pk)) if can_undo(call)]
    if not calls:
        raise Refused(_("There is nothing left to undo."))
    run = start_undo(calls, user=request.user)
    dispatch(run)
    run.refresh_from_db()
    if run.error:
        raise Refused(_("This cannot be undone. %(reason)s") % {"reason": run.error})
    return {}


def publish(request: Any, pk: int) -> Answer:
    """Publishing takes a whole draft live, so it gets a card of its own, with all that is in it."""
    run = own_run(request, pk)
    drafts = drafts_since(run)
    writers = (call.undone_by or call for call in chosen_calls(request, run))
    wanted = merged(each for call in writers for each in drafts.requests(call))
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


def drafts_since(run: Run) -> Drafts:
    runs = Run.objects.filter(conversation=run.conversation, pk__gte=run.pk)
    by_colleagues = Call.objects.filter(handovers__run__in=runs)
    return Drafts(run.user, [*Call.objects.filter(run__in=runs), *by_colleagues])


def chosen_calls(request: Any, run: Run) -> list[Call]:
    """The call that the button names, or else all of the turn's."""
    calls = run.calls.order_by("pk")
    if "call" in request.GET:
        calls = calls.filter(pk=number_in(request.GET, "call"))
    return list(calls)
