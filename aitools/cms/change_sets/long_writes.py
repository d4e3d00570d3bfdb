"""Applies or undoes a large set on the site's runner, because a web request would time out."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.dispatch import receiver
from django.utils import translation
from django.utils.translation import gettext as _

from aitools import ToolContext
from aitools.api import Refused
from aitools.cms.change_sets import access, applying, progress
from aitools.cms.change_sets.models import ChangeSet, LongWrite
from aitools.models import Run
from aitools.signals import background_work
from aitools.toolkit import dispatch_run, has_worker, new_background_run

MAX_IN_A_REQUEST = 20
"""Items. A landing page takes about half a second."""


def apply(
    change_set: ChangeSet,
    *,
    user: Any,
    publish: bool = False,
    at: datetime | None = None,
    seal: str | None = None,
) -> bool:
    """As `apply_change_set`. Returns whether it is done, or else left to the runner."""
    context, at = access.context_for(change_set, user), at and applying.in_the_future(at)
    applying.require_may_begin(change_set, context, goes_live=publish or bool(at), seal=seal)
    write = LongWrite(change_set=change_set, user=user, publish=publish, at=at, seal=seal)
    return _begin(write, context, applying.to_release(change_set).count())


def undo(change_set: ChangeSet, *, user: Any) -> bool:
    """As `undo_change_set`. Returns whether it is done, or else left to the runner."""
    context = access.require_part_in(change_set, user)
    write = LongWrite(change_set=change_set, user=user, is_undo=True)
    return _begin(write, context, change_set.items.filter(is_written=True).count())


def is_at_work(change_set: ChangeSet) -> bool:
    """One whose worker has died is not taken up again: nobody expects a write long afterwards."""
    write = LongWrite.objects.filter(change_set=change_set).select_related("run").first()
    if write is None:
        return False
    if write.run and has_worker(write.run):
        return True
    if LongWrite.objects.filter(pk=write.pk).delete()[0]:
        notice = _("The server stopped while it was writing this change set. Try again.")
        progress.update(change_set, notice=notice)
        Run.objects.filter(pk__in=[write.run_id]).delete()
    return False


def _begin(write: LongWrite, context: ToolContext, size: int) -> bool:
    change_set = write.change_set
    busy = Refused(_("This change set is being applied or undone. Wait for that to end."))
    if is_at_work(change_set):
        raise busy
    if size <= MAX_IN_A_REQUEST:
        _carry_out(write)
        return True
    with transaction.atomic():
        if LongWrite.objects.filter(change_set=access.locked(change_set.pk)).exists():
            raise busy
        write.locale, write.run = context.locale, new_background_run()
        write.save()
        progress.update(change_set, notice="")
    dispatch_run(write.run)
    return False


@receiver(background_work)
def _work(run: Run, **kwargs: Any) -> None:
    if not (write := LongWrite.objects.filter(run=run).first()):
        return
    notice = ""
    with translation.override(write.locale):
        try:
            _carry_out(write)
        except Refused as refusal:
            notice = str(refusal)
    # Also if it went well: SQLite holds back the heartbeat, so it may have been taken for dead.
    progress.update(write.change_set, notice=notice)
    write.delete()


def _carry_out(write: LongWrite) -> None:
    if write.is_undo:
        applying.undo_change_set(write.change_set_id, user=write.user)
    else:
        options = {"publish": write.publish, "at": write.at, "seal": write.seal}
        applying.apply_change_set(write.change_set_id, user=write.user, **options)
