"""The asker's side. Each function returns the hand-over, or raises Refused and stores nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Model
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from aitools.calls import outcomes
from aitools.calls.undo import can_undo
from aitools.exceptions import Refused
from aitools.handovers.exchange import Kind, State, add_entry, move
from aitools.handovers.people import chosen_colleague, name_of, require_pair
from aitools.handovers.reviewing import card_for
from aitools.models import Call, Handover, Run
from aitools.runs.ending import lock
from aitools.text import storable
from aitools.tools.change import Change, reference_to

TITLE_LENGTH = 120


@dataclass(frozen=True, kw_only=True)
class Envelope:
    """From whom, to whom, and what the asker has to say."""

    asker: Any
    reviewer: Any
    note: str = ""
    origin: str = ""
    """Such as "https://example.com", for the link in the mail. By default the site's domain."""

    @classmethod
    def posted(cls, request: Any) -> "Envelope":
        """From a form with the fields `colleague` and `note`."""
        return cls(
            asker=request.user,
            reviewer=chosen_colleague(request.user, request.POST.get("colleague", "")),
            note=request.POST.get("note", ""),
            origin=f"{request.scheme}://{request.get_host()}",
        )


def hand_over_calls(
    requests: Sequence[dict[str, Any]], seen: Iterable[Change], run: Run, envelope: Envelope
) -> Handover:
    """`seen` are the changes that the asker knows of. The title names no others."""
    page = {name: run.page[name] for name in ("target", "language") if name in run.page}
    handover = _new(envelope, requests=list(requests), run=run, site_id=run.site_id, page=page)
    twins = run.handovers.filter(state=State.WAITING, reviewer=envelope.reviewer)
    if twin := next((each for each in twins if each.requests == handover.requests), None):
        return twin
    known = {change.target for change in seen}
    shown = (change for call in _reviewable(handover) for change in call.get_preview())
    title = _names(change for change in shown if change.target in known)
    return _open(handover, title, envelope)


def hand_over_card(run: Run, calls: Sequence[Call], envelope: Envelope) -> Handover:
    """The waiting calls end as handed over, so that the chat can go on. Dispatch the run."""
    if run.rehearsal or run.user_id != envelope.asker.pk:
        raise Refused(_("Only the user who asked can do that."))
    requests = [
        {"tool": call.tool_name, "arguments": call.arguments, "unticked": call.unticked}
        for call in calls
    ]
    seen = [change for call in calls for change in call.get_preview()]
    message = _("Nothing is changed yet. The user has handed this to %s, who will decide on it.")
    message %= name_of(envelope.reviewer)
    with transaction.atomic():
        waiting = Run.objects.filter(pk=run.pk, status=Run.Status.WAITING)
        if not (lock(waiting) and all(outcomes.end(c, Call.Status.HANDED, message) for c in calls)):
            raise Refused(_("This no longer waits for approval."))
        waiting.update(status=Run.Status.QUEUED, heartbeat_at=timezone.now(), recoveries=0)
        handover = hand_over_calls(requests, seen, run, envelope)
    run.refresh_from_db()
    return handover


def hand_over_undo(
    calls: Iterable[Call], envelope: Envelope, *, title: str = "", run: Run | None = None
) -> Handover:
    """The calling code vouches that the asker may know of these calls."""
    if not (undoable := list(filter(can_undo, calls))):
        raise Refused(_("There is nothing left to undo."))
    handover = _new(envelope, run=run, site_id=undoable[0].site_id)
    waiting = Handover.objects.filter(state=State.WAITING, reviewer=envelope.reviewer)
    if twin := waiting.filter(asker=envelope.asker, to_undo=undoable[-1]).first():
        return twin
    _reviewable(handover, undoable)
    title = title or _names(change for call in undoable for change in call.get_changes())
    with transaction.atomic():
        _open(handover, _("Undo: %s") % title, envelope).to_undo.set(undoable)
    return handover


@transaction.atomic
def hand_over_subject(subject: Model, envelope: Envelope, *, site_id: int | None) -> Handover:
    """For a row whose `get_absolute_url` is its review page. The calling code checks both users.

    It takes the place of an earlier hand-over that still waits.
    """
    handover = _new(envelope, subject=reference_to(subject), site_id=site_id)
    for earlier in _waiting_for(subject):
        _close(earlier, envelope.asker, is_approved=False)
    return _open(handover, str(subject), envelope)


@transaction.atomic
def conclude_subject(subject: Model, *, user: Any) -> None:
    """Call it when someone has applied the subject, so that its review is no longer due."""
    for handover in _waiting_for(subject):
        _close(handover, user, is_approved=user.pk != handover.asker_id)


def _waiting_for(subject: Model) -> list[Handover]:
    return list(Handover.objects.filter(subject=reference_to(subject), state=State.WAITING))


def _close(handover: Handover, user: Any, *, is_approved: bool) -> None:
    move(handover, State.WAITING, State.APPROVED if is_approved else State.WITHDRAWN)
    add_entry(handover, Kind.APPROVED if is_approved else Kind.WITHDRAWN, user)


def _new(envelope: Envelope, **fields: Any) -> Handover:
    require_pair(envelope.asker, envelope.reviewer)
    if not Handover(pk=0).get_absolute_url():
        raise Refused(_("The admin of this site has no page for hand-overs."))
    people = {"asker": envelope.asker, "reviewer": envelope.reviewer}
    return Handover(**people, origin=envelope.origin, **fields)


def _reviewable(handover: Handover, to_undo: list[Call] | None = None) -> list[Call]:
    try:
        return card_for(handover, to_undo).calls
    except Refused:
        # The reason was found under the colleague's rights, and may name what the asker cannot see.
        message = _(
            "%s cannot make this change: they lack the rights, or it is no longer possible."
        )
        raise Refused(message % name_of(handover.reviewer)) from None


@transaction.atomic
def _open(handover: Handover, title: str, envelope: Envelope) -> Handover:
    words = " ".join(storable(title).split())
    handover.title = Truncator(words).chars(TITLE_LENGTH)[:200] or _("A change")
    handover.save()
    add_entry(handover, Kind.HANDED, envelope.asker, envelope.note)
    return handover


def _names(changes: Iterable[Change]) -> str:
    """Of the labels for one thing, the shortest names it as a whole."""
    labels: dict[tuple[str, str], list[str]] = {}
    for change in changes:
        if change.target or change.before != change.after:
            labels.setdefault((change.target, change.language), []).append(change.label)
    return ", ".join(min(each, key=len) for each in labels.values())
