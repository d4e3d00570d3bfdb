"""Makes sure that what is about to be written is what the user approved."""

from dataclasses import replace

from django.utils.translation import gettext as _

from aitools.diff import changed_words
from aitools.exceptions import Conflict
from aitools.models import Call
from aitools.tools.change import Change, as_text


def require_same(call: Call, fresh: list[Change]) -> None:
    """Raise Conflict unless a fresh preview makes the edits that were shown, to the same text.

    Earlier calls of the same step may have changed other words of that text meanwhile.
    """
    if not any("basis" in change for change in call.preview):
        # A card of format 1 has none to compare with.
        fresh = [replace(change, basis="") for change in fresh]
    shown, now = _by_key(call.get_preview()), _by_key(fresh)
    # A keyed change that nobody saw is simply not selected; any other would be made unseen.
    if unseen := [change for key, change in now.items() if key not in shown and not change.key]:
        raise stale(unseen[0].label)
    siblings: list[Change] | None = None
    for key, old in shown.items():
        if old.key in call.unticked:
            continue
        new = now.get(key)
        if new is None or _setting(new) != _setting(old):
            raise stale(old.label)
        if (new.before, new.after) == (old.before, old.after):
            continue
        siblings = _changes_of_earlier_siblings(call) if siblings is None else siblings
        if not _explained(old, new, siblings) or _edit(old) != _edit(new):
            raise stale(old.label)


def stale(label: str) -> Conflict:
    message = _("“%s” has changed since the preview, so nothing was written. Read it again.")
    return Conflict(message % label)


def _by_key(changes: list[Change]) -> dict[str | int, Change]:
    # Mere notes may come and go.
    edits = [
        item
        for item in changes
        if item.basis or not (item.note and item.before is item.after is None)
    ]
    by_key: dict[str | int, Change] = dict(enumerate(item for item in edits if not item.key))
    by_key.update((item.key, item) for item in edits if item.key)
    return by_key


def _setting(change: Change) -> tuple[str, bool | None, str]:
    return change.target, change.live, change.basis


def _changes_of_earlier_siblings(call: Call) -> list[Change]:
    if call.message_id is None:
        return []
    earlier = Call.objects.filter(message=call.message_id, position__lt=call.position)
    return [change for sibling in earlier.order_by("position") for change in sibling.get_changes()]


def _explained(old: Change, new: Change, siblings: list[Change]) -> bool:
    """Whether the siblings' own changes lead from the text that was shown to today's."""
    states = [old.before]
    for change in siblings:
        if change.target == old.target and change.before in states:
            states.append(change.after)
    return new.before in states[1:]


def _edit(change: Change) -> list[tuple[str, str]]:
    return changed_words(as_text(change.before), as_text(change.after))
