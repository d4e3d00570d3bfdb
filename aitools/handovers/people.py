"""Who can be asked for a review, and what each of the two has to be told."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from aitools.calls.access import load_user, may_chat
from aitools.exceptions import Refused
from aitools.models import Handover


def name_of(user: Any) -> str:
    """On one line, so that it is safe in the header of a mail."""
    if user is None:
        return _("A former colleague")
    full_name = user.get_full_name() if hasattr(user, "get_full_name") else ""
    return " ".join((full_name.strip() or user.get_username()).split())[:100]


def colleagues(user: Any) -> list[tuple[str, str]]:
    """The id and name of each. Whether one may make a given change is checked on handing over."""
    # A host's user model may have `is_active` as a property, which no query can filter by.
    chatting = ModelBackend().with_perm("aitools.use_chat", None)  # type: ignore[arg-type]
    others = [each for each in chatting.exclude(pk=user.pk) if each.is_active and each.is_staff]
    found = [(str(each.pk), name_of(each)) for each in others]
    return sorted(found, key=lambda pair: pair[1].casefold())


def chosen_colleague(user: Any, chosen_id: str) -> Any:
    """The user behind a form's choice, or Refused."""
    if chosen_id not in dict(colleagues(user)):
        raise Refused(_("Choose a colleague who may use the assistant."))
    return load_user(chosen_id)


def require_pair(asker: Any, reviewer: Any) -> None:
    if not may_chat(load_user(asker.pk)):
        raise Refused(_("You may not use the assistant."))
    if reviewer.pk == asker.pk or not may_chat(load_user(reviewer.pk)):
        raise Refused(_("Choose a colleague who may use the assistant."))


def handovers_of(user: Any) -> QuerySet[Handover]:
    """Nobody else reads what the two write to each other."""
    if not may_chat(user):
        return Handover.objects.none()
    return Handover.objects.filter(Q(asker=user) | Q(reviewer=user))


def news_for(user: Any) -> dict[str, str] | None:
    """For the chat panel: the oldest unread entry, or else the oldest review that is due."""
    due = Q(reviewer=user, state=Handover.State.WAITING)
    found = list(Handover.objects.filter(due | Q(unread_by=user)).order_by("updated_at")[:20])
    if not found:
        return None
    handover = next((each for each in found if each.unread_by_id == user.pk), found[0])
    if handover.unread_by_id == user.pk:
        text = f"{handover.entries.last()}: {handover}"
    else:
        text = _("Waiting for your review: %s") % handover
    return {"text": text, "url": handover.get_absolute_url()}


def mark_read(handover: Handover, user: Any) -> None:
    if handover.unread_by_id == user.pk:
        # An entry that has come since it was loaded stays unread.
        seen = Handover.objects.filter(pk=handover.pk, updated_at=handover.updated_at)
        seen.update(unread_by=None)
