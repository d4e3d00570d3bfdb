"""What the two can say and do while a hand-over is open. Each function may raise Refused."""

from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from aitools.calls.access import load_user
from aitools.exceptions import Refused
from aitools.handovers.mail import send_entry
from aitools.handovers.people import handovers_of, name_of, require_pair
from aitools.models import Handover, HandoverEntry
from aitools.text import storable

MAX_COMMENT = 4000
Kind, State = HandoverEntry.Kind, Handover.State


def comment(handover: Handover, text: str, *, user: Any) -> None:
    require_part(handover, user, handover.asker_id, handover.reviewer_id)
    if not text.strip():
        raise Refused(_("Write a comment first."))
    add_entry(handover, Kind.COMMENT, user, text)


@transaction.atomic
def send_back(handover: Handover, text: str, *, user: Any) -> None:
    require_part(handover, user, handover.reviewer_id)
    if not text.strip():
        raise Refused(_("Say what should be different."))
    move(handover, State.WAITING, State.SENT_BACK)
    add_entry(handover, Kind.SENT_BACK, user, text)


@transaction.atomic
def withdraw(handover: Handover, text: str = "", *, user: Any) -> None:
    require_part(handover, user, handover.asker_id)
    move(handover, State.WAITING, State.WITHDRAWN)
    add_entry(handover, Kind.WITHDRAWN, user, text)


@transaction.atomic
def ask_again(handover: Handover, text: str = "", *, user: Any) -> None:
    """After it was sent back. The reviewer sees the drafts as they are by then."""
    require_part(handover, user, handover.asker_id)
    if handover.reviewer is None:
        raise Refused(_("Choose a colleague who may use the assistant."))
    require_pair(user, handover.reviewer)
    move(handover, State.SENT_BACK, State.WAITING)
    add_entry(handover, Kind.HANDED, user, text)


def require_part(handover: Handover, user: Any, *allowed_ids: Any) -> None:
    fresh = load_user(user.pk)
    if user.pk not in allowed_ids or not handovers_of(fresh).filter(pk=handover.pk).exists():
        raise Refused(_("This is not yours to do in this hand-over."))


def move(handover: Handover, was: str, state: str) -> None:
    """Conditional, so that of two clicks one gets through."""
    if not Handover.objects.filter(pk=handover.pk, state=was).update(state=state):
        raise Refused(_("This was changed or decided in the meantime. Please look at it again."))
    handover.state = state


def checked_text(text: str) -> str:
    if len(text) > MAX_COMMENT:
        raise Refused(_("The text is longer than %d characters.") % MAX_COMMENT)
    return storable(text.replace("\r\n", "\n").strip())


def add_entry(handover: Handover, kind: str, author: Any, text: str = "") -> None:
    entry = handover.entries.create(kind=kind, author_name=name_of(author), text=checked_text(text))
    other = handover.reviewer if author.pk == handover.asker_id else handover.asker
    Handover.objects.filter(pk=handover.pk).update(unread_by=other, updated_at=timezone.now())
    if other:
        transaction.on_commit(lambda: send_entry(entry, other), robust=True)
