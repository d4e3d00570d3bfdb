"""What a reviewer sees of one item, and what they can do with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from djangocms_versioning.constants import PUBLISHED

from aitools import Change, Conflict, ToolContext, ToolError
from aitools.api import Refused
from aitools.cms.change_sets import access, progress
from aitools.cms.change_sets.companions import Companions
from aitools.cms.change_sets.models import ChangeItem, ChangeSet
from aitools.cms.change_sets.tasks import work_on
from aitools.cms.content.documents import Document
from aitools.cms.editing import history
from aitools.cms.editing.publication import Publication
from aitools.conf import get_settings
from aitools.text import storable

State = ChangeItem.State
MAX_WISH = 2000


@dataclass(frozen=True, kw_only=True)
class Text:
    key: str
    label: str
    format: str
    source: str
    before: str
    after: str | None
    """With its correction. None if there is no answer that could be used."""
    is_corrected: bool
    flags: list[str]


def texts_of(item: ChangeItem) -> list[Text]:
    final = item.final_texts()
    return [
        Text(
            **{**text, "after": final[text["key"]]},
            is_corrected=text["key"] in item.corrections,
            flags=[flag["message"] for flag in item.flags if flag.get("key") == text["key"]],
        )
        for text in item.texts
    ]


def changes_of(item: ChangeItem, *, user: Any) -> list[Change]:
    """What applying it would change, or what it did change."""
    context = _context(item, user)
    if item.applied_by_call:
        return item.applied_by_call.get_changes()
    if item.is_written or item.state not in (State.READY, State.FLAGGED) or not item.fingerprint:
        return []
    with refusing():
        return work_on(item, context).changes()


def going_live(item: ChangeItem, *, user: Any) -> list[Change]:
    """All that visitors would newly see: what the draft holds already, then the item's own."""
    context = _context(item, user)
    if item.state not in (State.READY, State.FLAGGED, State.APPLIED, State.CONFLICT):
        return []
    with refusing():
        draft = work_on(item, context).written()
    found = []
    if draft and draft.state != PUBLISHED:
        publication = Publication.of(draft, context, Companions(item))
        notes = [Change(label=draft.label, note=warning) for warning in publication.warnings]
        found = [*publication.pending, *notes]
    return found + ([] if item.is_written else changes_of(item, user=user))


def write_item(item: ChangeItem, context: ToolContext) -> Document | None:
    """The draft with the item in it, for a transaction that is rolled back. It is not logged."""
    _context(item, context.user)
    work = work_on(item, context)
    with refusing(), history.assisting(context, clear_cache=False):
        if item.is_written or work.is_live_at_once:
            return work.written()
        work.require_unchanged()
        return work.write()


def refresh(item: ChangeItem, *, user: Any) -> ChangeItem:
    """Mark it as a conflict if what it rests on has changed."""
    mark_if_changed(item, _context(item, user))
    return item


def mark_if_changed(item: ChangeItem, context: ToolContext) -> None:
    if item.state in (State.READY, State.FLAGGED, State.APPLIED) and item.fingerprint:
        try:
            work_on(item, context).require_unchanged()
        except Conflict:
            same = {"pk": item.pk, "state": item.state, "fingerprint": item.fingerprint}
            ChangeItem.objects.filter(**same).update(state=State.CONFLICT)
            item.refresh_from_db()


def tick(item: ChangeItem, ticked: bool, *, user: Any) -> None:
    with _changing(item, user):
        if ticked and item.state not in (State.READY, State.APPLIED, State.CONFLICT):
            raise Refused(_("This item has nothing that could be applied."))
        item.ticked = ticked


def correct(item: ChangeItem, key: str, text: str, *, user: Any) -> None:
    """Put a person's text in place of the model's. It is checked as the write will check it."""
    with _changing(item, user) as context:
        if item.state not in (State.READY, State.FLAGGED) or key not in item.final_texts():
            raise Refused(_("This text cannot be corrected now."))
        if len(text) > (limit := get_settings().MAX_ARGUMENTS_SIZE):
            raise Refused(_("The text is longer than %d characters.") % limit)
        earlier = item.corrections
        item.corrections = {**earlier, key: {"text": storable(text), "by": context.user.pk}}
        try:
            work = work_on(item, context)
            work.require_unchanged()
            work.changes()
        except ToolError as error:
            item.corrections = earlier
            raise Refused(error) from None
        item.flags = [f for f in item.flags if f.get("key") != key and not f.get("is_refusal")]
        if item.state == State.FLAGGED and None not in item.final_texts().values():
            item.state, item.ticked = State.READY, True


def ask_again(item: ChangeItem, *, user: Any, wish: str = "") -> None:
    """Get new answers. For what was left alone because a person wrote it, this replaces that."""
    with _changing(item, user):
        if item.is_written or item.state == State.UNDONE:
            raise Refused(_("This item has been applied already."))
        if len(wish) > MAX_WISH:
            raise Refused(_("The text is longer than %d characters.") % MAX_WISH)
        item.overwrite = item.overwrite or item.state == State.SKIPPED
        item.state, item.wish, item.corrections = State.WAITING, storable(wish.strip()), {}
        item.attempt += 1
    progress.launch(item.change_set)
    item.refresh_from_db()


def plan_again(item: ChangeItem, *, user: Any) -> None:
    """After a conflict. One that is written already takes its draft as that is now."""
    mark_if_changed(item, _context(item, user))
    with _changing(item, user) as context:
        if item.state != State.CONFLICT:
            raise Refused(_("Nothing has changed since this item was planned."))
        if item.is_written:
            with refusing():
                item.state, item.fingerprint = State.APPLIED, work_on(item, context).basis()
            item.attempt += 1  # This breaks the seal of whoever was shown the draft before.
            message = _("The draft has been worked on since this was written to it.")
            item.flags = [*item.flags, {"message": message, "is_from_outside": True}]
            return
        item.state = State.WAITING
    progress.launch(item.change_set)
    item.refresh_from_db()


@contextmanager
def refusing() -> Iterator[None]:
    try:
        yield
    except ToolError as error:
        raise Refused(error) from None


def _context(item: ChangeItem, user: Any) -> ToolContext:
    context = access.context_for(item.change_set, user)
    if not access.items_in_sight(item.change_set, context).filter(pk=item.pk).exists():
        raise Refused(_("The content is gone, or is hidden from you."))
    return context


@contextmanager
def _changing(item: ChangeItem, user: Any) -> Iterator[ToolContext]:
    """Under the set's lock, so that nothing is applied half-way through. Saves the item."""
    context = _context(item, user)
    if not (context.user.pk == item.change_set.asker_id or work_on(item, context).may_change()):
        raise Refused(_("You may not change %s.") % item.label)
    with transaction.atomic():
        change_set: ChangeSet = access.locked(item.change_set_id)
        progress.require_open(change_set)
        item.refresh_from_db()
        yield context
        item.save()
