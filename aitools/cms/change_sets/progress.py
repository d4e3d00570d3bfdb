"""Sets a change set to work, stops it, and takes it up again after its worker has died."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Count
from django.dispatch import receiver
from django.utils.translation import gettext as _

from aitools.api import Refused
from aitools.cms.change_sets import access
from aitools.cms.change_sets.models import ChangeItem, ChangeSet
from aitools.signals import pruning_log, recovering
from aitools.toolkit import dispatch_run, has_worker, new_background_run

START_TOOL = "start_change_set"
State = ChangeSet.State


def launch(change_set: ChangeSet) -> None:
    """Have the runner plan the waiting items, unless it is at it. Call it outside a transaction."""
    with transaction.atomic():
        now = access.locked(change_set.pk)
        is_at_work = now.state == State.PLANNING and now.run_id
        if is_at_work or now.state in (State.SCHEDULED, State.UNDONE):
            return
        run = new_background_run()
        update(now, state=State.PLANNING, notice="", run=run)
    dispatch_run(run)


def stop(change_set: ChangeSet, *, user: Any) -> None:
    """What is planned so far can be reviewed."""
    access.require_part_in(change_set, user)
    ChangeSet.objects.filter(pk=change_set.pk, state=State.PLANNING).update(state=State.STOPPED)
    change_set.refresh_from_db()


def resume(change_set: ChangeSet, *, user: Any) -> None:
    """Go on with the items that wait, and try the flagged ones again."""
    access.require_part_in(change_set, user)
    with transaction.atomic():
        require_open(access.locked(change_set.pk))
        flagged = change_set.items.filter(state=ChangeItem.State.FLAGGED)
        flagged.update(state=ChangeItem.State.WAITING)
    launch(change_set)
    change_set.refresh_from_db()


def progress(change_set: ChangeSet) -> dict[str, int]:
    """How many items are in each state. Looking also revives a set whose worker has died."""
    revive(change_set)
    counts = dict(change_set.items.order_by().values_list("state").annotate(Count("pk")))
    return {**dict.fromkeys(ChangeItem.State.values, 0), **counts, "total": sum(counts.values())}


def revive(change_set: ChangeSet) -> bool:
    planning = ChangeSet.objects.filter(pk=change_set.pk, state=State.PLANNING)
    now = planning.select_related("run").first()
    if now is None or (now.run and has_worker(now.run)):
        return False
    with transaction.atomic():
        # Conditional on the run that was seen, so that of several who look one gets through.
        if not planning.filter(run=now.run_id).update(notice=""):
            return False
        run = new_background_run()
        planning.update(run=run)
        if now.run:
            now.run.delete()
    dispatch_run(run)
    return True


@receiver(recovering)
def _revive_all(**kwargs: Any) -> int:
    return sum(map(revive, ChangeSet.objects.filter(state=State.PLANNING)))


@receiver(pruning_log)
def _finished_before(before: datetime, **kwargs: Any) -> tuple[str, Any]:
    """One that was published lately stays, since it can be undone."""
    ended = ChangeSet.objects.filter(state__in=(State.PUBLISHED, State.UNDONE))
    old = ended.filter(created_at__lt=before)
    return "change sets", old.exclude(items__published_by_call__created_at__gte=before)


def pause_or_finish(change_set: ChangeSet, notice: str) -> None:
    """For the worker that ends. With items left and no `notice`, the next one takes over."""
    with transaction.atomic():
        now = access.locked(change_set.pk)
        if now.run_id != change_set.run_id or now.state not in (State.PLANNING, State.STOPPED):
            return
        if not now.items.filter(state=ChangeItem.State.WAITING).exists():
            update(now, state=settled_state(now), run=None)
        elif notice or now.state == State.STOPPED:
            update(now, state=State.STOPPED, notice=notice, run=None)
        else:
            update(now, run=new_background_run())
    if now.run:
        dispatch_run(now.run)


def settled_state(change_set: ChangeSet) -> str:
    """What its items make of a set that is neither at work nor scheduled."""
    items = change_set.items
    if (
        items.filter(ticked=True, is_written=True)
        .exclude(state=ChangeItem.State.PUBLISHED)
        .exists()
    ):
        return State.APPLIED
    states = set(items.order_by().values_list("state", flat=True).distinct())
    if ChangeItem.State.PUBLISHED in states:
        return State.PUBLISHED
    if ChangeItem.State.APPLIED in states:
        return State.APPLIED
    if states - {ChangeItem.State.SKIPPED} == {ChangeItem.State.UNDONE}:
        return State.UNDONE
    return State.STOPPED if ChangeItem.State.WAITING in states else State.READY


def require_open(change_set: ChangeSet) -> None:
    if change_set.state == State.UNDONE:
        raise Refused(_("This has already been undone."))
    if change_set.state == State.SCHEDULED:
        raise Refused(_("This change set is scheduled. Cancel that first."))


def update(change_set: ChangeSet, **values: Any) -> None:
    for name, value in values.items():
        setattr(change_set, name, value)
    change_set.save(update_fields=list(values))
