"""What the review page's buttons do. Each raises Refused, or may return a message."""

from collections.abc import Callable

from django.http import QueryDict
from django.utils.translation import gettext as _

from aitools import ToolContext
from aitools.api import Refused
from aitools.cms.change_sets import access, applying, long_writes, progress, review
from aitools.cms.change_sets.models import ChangeItem, ChangeSet
from aitools.cms.change_sets.tasks import task_of
from aitools.cms.review_page.corrections import Correction
from aitools.cms.review_page.item_list import PAGE_SIZE

Action = Callable[[ChangeSet, QueryDict, ToolContext], str | None]


def read_id(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 19 else None


def _items(change_set: ChangeSet, data: QueryDict, context: ToolContext) -> list[ChangeItem]:
    ids = {read_id(each) for each in data.getlist("item")[:PAGE_SIZE]}
    items = list(access.items_in_sight(change_set, context).filter(pk__in=ids))
    if not items or len(items) < len(ids):
        raise Refused(_("The content is gone, or is hidden from you."))
    return items


def _tick(change_set: ChangeSet, data: QueryDict, context: ToolContext) -> None:
    for item in _items(change_set, data, context):
        review.tick(item, data["action"] == "tick", user=context.user)


def _correct(change_set: ChangeSet, data: QueryDict, context: ToolContext) -> None:
    item = _items(change_set, data, context)[0]
    correction = Correction.named(item, data.get("text", ""))
    text = correction.result(data.getlist("words"))
    if text != correction.text.after:
        review.correct(item, correction.text.key, text, user=context.user)


def _ask_again(change_set: ChangeSet, data: QueryDict, context: ToolContext) -> None:
    item = _items(change_set, data, context)[0]
    review.ask_again(item, user=context.user, wish=data.get("wish", ""))


def _plan_again(change_set: ChangeSet, data: QueryDict, context: ToolContext) -> None:
    review.plan_again(_items(change_set, data, context)[0], user=context.user)


def _apply(change_set: ChangeSet, data: QueryDict, context: ToolContext) -> str | None:
    if task_of(change_set).is_live_at_once:
        raise Refused(_("Alt texts have no drafts. Publish them."))
    if not long_writes.apply(change_set, user=context.user):
        return None
    left = access.items_in_sight(change_set, context).filter(ticked=True, is_written=False)
    if count := left.exclude(state=ChangeItem.State.WAITING).count():
        raise Refused(_("Items that could not be applied: %d. The others are in drafts.") % count)
    return _("The changes are in drafts. Visitors do not see them yet.")


def _undo(change_set: ChangeSet, data: QueryDict, context: ToolContext) -> str | None:
    is_done = long_writes.undo(change_set, user=context.user)
    return _("The change set has been taken back.") if is_done else None


def _plain(function: Callable[..., None]) -> Action:
    return lambda change_set, data, context: function(change_set, user=context.user)


ACTIONS: dict[str, Action] = {
    "tick": _tick,
    "untick": _tick,
    "correct": _correct,
    "ask_again": _ask_again,
    "plan_again": _plan_again,
    "stop": _plain(progress.stop),
    "resume": _plain(progress.resume),
    "apply": _apply,
    "unschedule": _plain(applying.unschedule),
    "undo": _undo,
}
