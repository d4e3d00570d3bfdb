"""Hands a change set, or its undo, to a colleague. Each function may raise Refused."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from aitools.api import Refused
from aitools.cms.change_sets import access, applying, progress
from aitools.cms.change_sets.models import ChangeSet
from aitools.models import Call, Handover
from aitools.toolkit import Envelope, hand_over_subject, hand_over_undo


def hand_over_change_set(id: int, *, user: Any, to: Any, note: str = "") -> Handover:
    """Ask a colleague to review the set. They are told by mail and in the chat panel."""
    return hand_over(id, Envelope(asker=user, reviewer=to, note=note))


@transaction.atomic
def hand_over(change_set_id: int, envelope: Envelope) -> Handover:
    change_set = access.locked(change_set_id)
    if envelope.asker.pk != change_set.asker_id:
        raise Refused(_("Only the user who asked can do that."))
    progress.require_open(change_set)
    if not access.visible_items(change_set, envelope.reviewer).exists():
        raise Refused(_("This colleague may see nothing of this change set."))
    progress.update(change_set, reviewer=envelope.reviewer)
    return hand_over_subject(change_set, envelope, site_id=change_set.site_id)


def hand_over_its_undo(change_set: ChangeSet, envelope: Envelope) -> Handover:
    access.require_part_in(change_set, envelope.asker)
    calls = Call.objects.filter(pk__in=applying.standing_calls(change_set)).order_by("pk")
    return hand_over_undo(calls, envelope, title=str(change_set))
