"""The head of the review page: how the set stands, and which buttons it has."""

from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from aitools.cms.change_sets import access, applying, long_writes, progress, schedule
from aitools.cms.change_sets.models import ChangeItem, ChangeSet
from aitools.cms.change_sets.tasks import task_of

State = ChangeSet.State


def summary_of(change_set: ChangeSet, visible: QuerySet[ChangeItem], user: Any) -> dict[str, Any]:
    # Both may find that a worker has died, which changes the set.
    is_writing, counts = long_writes.is_at_work(change_set), progress.progress(change_set)
    change_set.refresh_from_db()
    is_idle = not is_writing and change_set.state not in (State.PLANNING, State.UNDONE)
    is_open = not is_writing and change_set.state not in (State.SCHEDULED, State.UNDONE)
    has_drafts = not task_of(change_set).is_live_at_once
    ready = visible.filter(ticked=True, state=ChangeItem.State.READY)
    unfinished = counts["total"] - counts["published"] - counts["skipped"]
    return {
        "total": counts["total"],
        "done": counts["total"] - counts["waiting"],
        "hidden": counts["total"] - visible.count(),
        "ticked": (applying.to_release(change_set) & visible).count(),
        "notice": access.notice_for(change_set, user),
        "is_writing": is_writing,
        "is_idle": is_idle,
        "is_open": is_open,
        "is_written": change_set.items.filter(is_written=True).exists(),
        "has_published": counts["published"] > 0,
        "can_resume": is_idle and is_open and (counts["waiting"] or counts["flagged"]),
        "can_apply": is_idle and is_open and has_drafts and ready.exists(),
        "can_hand_over": is_open and unfinished and user.pk == change_set.asker_id,
        "zone": timezone.get_default_timezone_name(),
        "is_attended": change_set.state != State.SCHEDULED or schedule.is_attended(),
    }
