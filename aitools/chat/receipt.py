"""What a turn changed, told from the log and never from the model's words."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.http import url_has_allowed_host_and_scheme

from aitools.calls.undo import can_undo
from aitools.chat.steps import done_label
from aitools.models import Call
from aitools.tools.change import Change

LISTED_PLACES = 5


def has_written(call: Call) -> bool:
    may_have = call.is_write and call.status in (Call.Status.SUCCEEDED, Call.Status.UNKNOWN)
    return may_have or bool(call.changes)


@dataclass(frozen=True)
class Entry:
    call: Call
    publishers: Collection[str] = ()
    """The classes of the publishing tools that the user may use, if it is not published yet."""

    @property
    def id(self) -> str:
        return str(self.call.pk)

    @cached_property
    def changes(self) -> list[Change]:
        return self.call.get_changes()

    @cached_property
    def _all_places(self) -> list[tuple[str, str]]:
        places = dict.fromkeys((change.label, _link(change.url)) for change in self.changes)
        return list(places) or [(done_label(self.call), "")]

    @property
    def places(self) -> list[tuple[str, str]]:
        return self._all_places[:LISTED_PLACES]

    @property
    def more(self) -> int:
        return len(self._all_places[LISTED_PLACES:])

    @cached_property
    def url(self) -> str:
        """The one address that shows all of it, if there is one."""
        urls = {url for _, url in self._all_places if url}
        return urls.pop() if len(urls) == 1 else ""

    @property
    def is_draft(self) -> bool:
        return any(change.live is False for change in self.changes)

    @property
    def is_undone(self) -> bool:
        return self.call.undone_by_id is not None

    @property
    def is_uncertain(self) -> bool:
        return self.call.status == Call.Status.UNKNOWN

    @cached_property
    def can_undo(self) -> bool:
        return can_undo(self.call)

    @cached_property
    def can_publish(self) -> bool:
        return any(request["tool"] in self.publishers for request in publish_requests([self.call]))


@dataclass(frozen=True)
class Receipt:
    entries: list[Entry]

    @property
    def can_undo_all(self) -> bool:
        return sum(entry.can_undo for entry in self.entries) > 1

    @property
    def can_publish_all(self) -> bool:
        return sum(entry.can_publish for entry in self.entries) > 1


def publish_requests(calls: list[Call]) -> list[dict[str, Any]]:
    """The fewest calls that take these calls' drafts live.

    Requests that differ only in their lists, such as `resources`, become one.
    """
    merged: dict[str, dict[str, Any]] = {}
    standing = (call for call in calls if call.undone_by_id is None)
    for request in (change["publish"] for call in standing for change in call.changes):
        if not request:
            continue
        lists = {k: v for k, v in request["arguments"].items() if isinstance(v, list)}
        shape = {**request["arguments"], **{name: [] for name in lists}}
        key = repr((request["tool"], sorted(shape.items())))
        arguments = merged.setdefault(key, {**request, "arguments": shape})["arguments"]
        for name, items in lists.items():
            arguments[name] += [item for item in items if item not in arguments[name]]
    return list(merged.values())


def _link(url: str) -> str:
    """A tool may have taken the address from text that is not to be trusted."""
    is_safe = url.startswith(("http://", "https://")) or url_has_allowed_host_and_scheme(url, None)
    return url if is_safe else ""
