"""Applies a set to drafts, publishes it or schedules that, and takes it back.

Each write is a call of one of `tools`, so it is checked, logged and undone like any other.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from datetime import datetime
from typing import Any, TypeVar

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from aitools import Conflict, Denied, ToolContext, ToolError, api
from aitools.api import Refused
from aitools.cms.change_sets import access, progress, review, seals
from aitools.cms.change_sets.models import ChangeItem, ChangeSet
from aitools.cms.change_sets.tasks import task_of, work_on
from aitools.conf import get_settings
from aitools.models import Call
from aitools.toolkit import conclude_subject, require_no_second_person

APPLY_TOOL, PUBLISH_TOOL = "apply_change_item", "publish_change_set"
# A writer that waits for SQLite's lock asks for it again every tenth of a second.
_WORK_SECONDS, _PAUSE_SECONDS = 1.0, 0.12
State = ChangeItem.State
T = TypeVar("T")


def apply_change_set(
    id: int,
    *,
    user: Any,
    publish: bool = False,
    at: datetime | None = None,
    seal: str | None = None,
) -> ChangeSet:
    """Write the ticked items to drafts, and `publish` them now or `at` a time. Raises Refused.

    An item that cannot be written is marked and the others go on, but then none is published.
    With the `seal` of what a person was shown, only that is published.
    """
    change_set = _find(id)
    context = access.context_for(change_set, user)
    goes_live, at = publish or at is not None, at and in_the_future(at)
    require_may_begin(change_set, context, goes_live=goes_live, seal=seal)
    if goes_live:
        _check_release(change_set, context)
    if not (goes_live and task_of(change_set).is_live_at_once):
        _write_items(change_set, context, must_all=goes_live)
    if at:
        _check_release(change_set, context)
    if goes_live:
        with transaction.atomic():
            _require_applicable(change_set := access.locked(id), goes_live=True)
            seals.require_same_choices(seal, to_release(change_set))
            problem = "" if at else go_live(change_set, context.user)
            if at:
                scheduled = {"state": ChangeSet.State.SCHEDULED, "publish_at": at}
                progress.update(change_set, **scheduled, applier=context.user, notice="")
        if problem:
            raise Refused(problem)
    if goes_live or context.user.pk != change_set.asker_id:
        conclude_subject(change_set, user=context.user)
    return _find(id)


def require_may_begin(
    change_set: ChangeSet, context: ToolContext, *, goes_live: bool, seal: str | None
) -> None:
    """The checks that read no document, and so are quick at any size. Raises Refused."""
    _require_applicable(change_set, goes_live=goes_live)
    if context.user.pk == change_set.asker_id and (
        goes_live or task_of(change_set).is_live_at_once
    ):
        # The path would deny it, but only after the drafts are written, or at the scheduled time.
        require_no_second_person()
    seals.require_same(seal, to_release(change_set))
    if not (goes_live or access.items_in_sight(change_set, context).exists()):
        raise Refused(_("This change set has items that are hidden from you."))
    if goes_live:
        with review.refusing():
            _require_whole_release(change_set, context)


def unschedule(change_set: ChangeSet, *, user: Any) -> None:
    """The drafts stay."""
    access.require_part_in(change_set, user)
    with transaction.atomic():
        if (now := access.locked(change_set.pk)).state != ChangeSet.State.SCHEDULED:
            raise Refused(_("This change set is not scheduled."))
        progress.update(now, state=progress.settled_state(now), publish_at=None)
    change_set.refresh_from_db()


def undo_change_set(id: int, *, user: Any) -> ChangeSet:
    """Take back all that the set has written and published, or nothing. Raises Refused."""
    change_set = _find(id)
    access.require_part_in(change_set, user)
    is_too_large = _exceeds_sqlite(change_set.items.filter(is_written=True).count())
    try:
        with nullcontext() if is_too_large else transaction.atomic():
            if access.locked(id).state == ChangeSet.State.UNDONE:
                raise Refused(_("This has already been undone."))
            calls = standing_calls(change_set)
            for pk in _sparing_sqlite(calls) if is_too_large else calls:
                undone = api.undo(Call(pk=pk), user=user, shared=True)
                if undone.status != Call.Status.SUCCEEDED:
                    raise _UndoRefused(undone)
            progress.update(change_set, state=ChangeSet.State.UNDONE, publish_at=None, notice="")
    except _UndoRefused as refusal:
        if not is_too_large:
            # Its row in the log was rolled back with the rest.
            refusal.call.pk = None
            refusal.call.save()
        raise Refused(refusal.call.result["error"]) from None
    return change_set


class _UndoRefused(Exception):
    def __init__(self, call: Call) -> None:
        self.call = call


def to_release(change_set: ChangeSet) -> QuerySet[ChangeItem]:
    """The items that publishing is about."""
    return change_set.items.filter(
        ticked=True, state__in=(State.READY, State.APPLIED, State.CONFLICT)
    )


def require_publishable(
    change_set: ChangeSet, items: Sequence[ChangeItem], context: ToolContext
) -> None:
    """Raises ToolError unless the user may take all these live as they were reviewed."""
    _require_whole_release(change_set, context)
    for item in items:
        if item.state == State.CONFLICT:
            raise Conflict(_("%s has been changed since.") % item.label)
        work = work_on(item, context)
        work.require_unchanged()
        work.require_publishable()


def _require_whole_release(change_set: ChangeSet, context: ToolContext) -> None:
    ids = set(to_release(change_set).values_list("pk", flat=True))
    if not ids:
        raise ToolError(_("No ticked item is left to publish."))
    in_sight = set(access.items_in_sight(change_set, context).values_list("pk", flat=True))
    if ids - in_sight:
        raise Denied(_("This change set has items that are hidden from you."))
    if _exceeds_sqlite(len(ids)):
        message = _(
            "On SQLite at most %d items are published at once, because nothing else can be saved "
            "meanwhile. Untick some and publish them next, or start a set for each section."
        )
        raise ToolError(message % get_settings().MAX_PUBLISHED_ON_SQLITE)


def go_live(change_set: ChangeSet, user: Any) -> str:
    """Publish all or nothing, and return why if it is nothing. Hold the set's lock."""
    try:
        context = access.context_for(change_set, user)
    except Refused as refusal:
        return str(refusal)
    call = _call(PUBLISH_TOOL, {"change_set": change_set.pk}, change_set, user)
    if call.status != Call.Status.SUCCEEDED:
        _mark_conflicts(change_set, context)
        return call.result["error"]
    change_set.items.filter(pk__in=call.result["items"]).update(published_by_call=call)
    state = progress.settled_state(change_set)
    progress.update(change_set, state=state, applier=context.user, publish_at=None, notice="")
    return ""


def _check_release(change_set: ChangeSet, context: ToolContext) -> None:
    try:
        require_publishable(change_set, list(to_release(change_set)), context)
    except ToolError as error:
        if isinstance(error, Conflict):
            _mark_conflicts(change_set, context)
        raise Refused(error) from None


def _mark_conflicts(change_set: ChangeSet, context: ToolContext) -> None:
    for item in to_release(change_set) & access.items_in_sight(change_set, context):
        review.mark_if_changed(item, context)


def _write_items(change_set: ChangeSet, context: ToolContext, *, must_all: bool) -> None:
    in_sight = access.items_in_sight(change_set, context)
    ready = list(in_sight.filter(ticked=True, state=State.READY).values_list("pk", flat=True))
    calls = (_write_item(pk, change_set, context.user) for pk in _sparing_sqlite(ready))
    failed = [call for call in calls if call and call.status != Call.Status.SUCCEEDED]
    is_all_denied = len(failed) == len(ready) and all(c.status == "denied" for c in failed)
    if failed and (must_all or is_all_denied):
        raise Refused(failed[0].result["error"])


@transaction.atomic
def _write_item(pk: int, change_set: ChangeSet, user: Any) -> Call | None:
    """None if someone has applied or unticked it meanwhile."""
    _require_applicable(now := access.locked(change_set.pk), goes_live=False)
    row = now.items.filter(pk=pk)
    if not (item := row.filter(ticked=True, state=State.READY).first()):
        return None
    call = _call(APPLY_TOOL, {"item": pk}, now, user)
    flags = [flag for flag in item.flags if not flag.get("is_refusal")]
    if call.status == Call.Status.SUCCEEDED:
        row.update(applied_by_call=call, flags=flags)
        progress.update(now, state=progress.settled_state(now), applier=user)
    elif call.status == Call.Status.CONFLICT:
        row.update(state=State.CONFLICT)
    else:
        # It stays ready, as a correction or a reviewer with other rights may get it through.
        row.update(flags=[*flags, {"message": call.result["error"], "is_refusal": True}])
    return call


def _call(tool: str, arguments: dict[str, Any], change_set: ChangeSet, user: Any) -> Call:
    return api.call_tool(tool, arguments, user=user, site_id=change_set.site_id)


def standing_calls(change_set: ChangeSet) -> list[int]:
    """The last first."""
    written = change_set.items.filter(is_written=True)
    unlogged = written.filter(applied_by_call=None)
    if task_of(change_set).is_live_at_once:
        unlogged = unlogged.filter(published_by_call=None)
    if unlogged.exists():
        raise Refused(_("The log no longer has all of this change set, so it cannot be undone."))
    ids = {
        pk for pair in written.values_list("applied_by_call", "published_by_call") for pk in pair
    }
    calls = Call.objects.filter(pk__in=ids - {None}, undone_by=None).exclude(changes=[])
    return list(calls.order_by("-pk").values_list("pk", flat=True))


def _require_applicable(change_set: ChangeSet, *, goes_live: bool) -> None:
    if change_set.state == ChangeSet.State.PLANNING:
        raise Refused(_("This change set is still being written. Wait for it, or stop it."))
    if not (goes_live and change_set.state == ChangeSet.State.SCHEDULED):
        progress.require_open(change_set)


def in_the_future(at: datetime) -> datetime:
    """A time without a zone is in the site's, whichever zone the user has chosen."""
    zone = timezone.get_default_timezone()
    at = at if timezone.is_aware(at) else timezone.make_aware(at, zone)
    at = at if settings.USE_TZ else timezone.make_naive(at, zone)
    if at <= timezone.now():
        raise Refused(_("That time has passed. Choose a later one, or publish now."))
    return at


def _exceeds_sqlite(count: int) -> bool:
    return connection.vendor == "sqlite" and count > get_settings().MAX_PUBLISHED_ON_SQLITE


def _sparing_sqlite(steps: Sequence[T]) -> Iterator[T]:
    """Lets other writers in between transactions, which would else follow with no gap."""
    rested = time.monotonic()
    for step in steps:
        if connection.vendor == "sqlite" and time.monotonic() - rested > _WORK_SECONDS:
            time.sleep(_PAUSE_SECONDS)
            rested = time.monotonic()
        yield step


def _find(id: int) -> ChangeSet:
    if change_set := ChangeSet.objects.filter(pk=id).first():
        return change_set
    raise Refused(_("There is no such change set."))
