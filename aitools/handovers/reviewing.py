"""The reviewer's side: a card made under their own rights, and their approval of it."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from aitools.calls import outcomes, path
from aitools.calls.caller import Caller
from aitools.calls.undo import require_undoable, undo_calls
from aitools.exceptions import Refused
from aitools.handovers.exchange import Kind, State, add_entry, checked_text, move, require_part
from aitools.models import Call, Handover


@dataclass(frozen=True)
class Card:
    """Unsaved calls with their previews, or the logged calls that would be undone."""

    calls: list[Call]
    is_undo: bool = False

    @property
    def token(self) -> str:
        """Names the card as it is shown, so that an approval covers nothing that came later."""
        shown = [[call.pk, call.tool_name, call.arguments, call.preview] for call in self.calls]
        return hashlib.sha256(json.dumps(shown, sort_keys=True).encode()).hexdigest()


def tick_of(position: int, key: str) -> str:
    """Names the checkbox of a change."""
    return f"{position}:{hashlib.sha256(key.encode()).hexdigest()[:12]}"


def card_for(handover: Handover, to_undo: list[Call] | None = None) -> Card:
    """Raises Refused, with a reason that is for the reviewer alone, unless they could do it now."""
    caller = _caller(handover)
    try:
        if handover.requests:
            return Card([_previewed(request, caller) for request in handover.requests])
        calls = to_undo or list(handover.to_undo.order_by("pk"))
        require_undoable(calls, caller.fresh_context())
    except Exception as error:
        outcomes.set_error(failed := Call(tool_name="hand-over"), error)
        raise Refused(failed.result["error"]) from None
    if not calls:
        raise Refused(_("There is nothing left to undo."))
    return Card(calls, is_undo=True)


def approve(
    handover: Handover, token: str, *, user: Any, unticked: Collection[str] = (), text: str = ""
) -> None:
    """Make the calls of the card with that token. What fails raises Refused and still waits."""
    require_part(handover, user, handover.reviewer_id)
    text, card = checked_text(text), card_for(handover)
    if card.token != token:
        raise Refused(_("This was changed or decided in the meantime. Please look at it again."))
    if not card.is_undo and not any(_select(card, unticked)):
        raise Refused(_("Nothing is ticked. Tick a change, or send it back."))
    move(handover, State.WAITING, State.APPROVED)
    failed = _undo(handover, card) if card.is_undo else _make(handover, card, unticked)
    if failed:
        move(handover, State.APPROVED, State.WAITING)
        raise Refused(failed.result["error"])
    add_entry(handover, Kind.APPROVED, user, text)


def _caller(handover: Handover) -> Caller:
    return Caller(
        user=handover.reviewer,
        source=Call.Source.ADMIN,
        site_id=handover.site_id,
        page=handover.page,
        chosen=[request["tool"] for request in handover.requests],
        asker_id=handover.asker_id,
    )


def _previewed(request: dict[str, Any], caller: Caller) -> Call:
    call = caller.new_call(request["tool"], unticked=request["unticked"])
    path.preview(call, json.dumps(request["arguments"]), caller)
    return call


def _select(card: Card, unticked: Collection[str]) -> list[bool]:
    """Leave out the unticked changes, and say for each call whether anything is left of it."""
    remaining = []
    for position, call in enumerate(card.calls):
        keys = {change["key"] for change in call.preview if change["key"]}
        call.unticked = sorted(key for key in keys if tick_of(position, key) in unticked)
        remaining.append(not keys or len(call.unticked) < len(keys))
    return remaining


def _make(handover: Handover, card: Card, unticked: Collection[str]) -> Call | None:
    """Returns the call at which it stopped, if any."""
    caller = _caller(handover)
    for call, is_wanted in zip(card.calls, _select(card, unticked), strict=True):
        if is_wanted:
            call.status, call.decision = Call.Status.APPROVED, Call.Decision.APPROVED
            path.perform(call, caller)
            if call.changes or call.status == Call.Status.SUCCEEDED:
                handover.made.add(call)
            if call.status != Call.Status.SUCCEEDED:
                return call
        handover.requests = handover.requests[1:]
        handover.save(update_fields=["requests"])
    return None


def _undo(handover: Handover, card: Card) -> Call | None:
    rows = undo_calls(card.calls, handover.reviewer, shared=True, asker_id=handover.asker_id)
    handover.made.add(*(row for row in rows if row.status == Call.Status.SUCCEEDED))
    handover.to_undo.remove(*handover.to_undo.exclude(undone_by=None))
    return None if rows[-1].status == Call.Status.SUCCEEDED else rows[-1]
