"""What a turn changed, told from the log and never from the model's words."""

from dataclasses import dataclass
from functools import cached_property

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
    can_publish: bool = False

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


@dataclass(frozen=True)
class Receipt:
    entries: list[Entry]

    @property
    def can_undo_all(self) -> bool:
        return sum(entry.can_undo for entry in self.entries) > 1

    @property
    def can_publish_all(self) -> bool:
        return sum(entry.can_publish for entry in self.entries) > 1


def _link(url: str) -> str:
    """A tool may have taken the address from text that is not to be trusted."""
    is_safe = url.startswith(("http://", "https://")) or url_has_allowed_host_and_scheme(url, None)
    return url if is_safe else ""
