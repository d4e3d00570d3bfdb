"""What a turn changed, told from the log and never from the model's words."""

from dataclasses import dataclass
from functools import cached_property

from django.utils.http import url_has_allowed_host_and_scheme

from aitools.calls.undo import can_undo
from aitools.chat.steps import done_label
from aitools.models import Call
from aitools.runs.undoing import is_being_undone
from aitools.tools.change import Change

LISTED_PLACES = 5


def has_written(call: Call) -> bool:
    may_have = call.is_write and call.status in (Call.Status.SUCCEEDED, Call.Status.UNKNOWN)
    return may_have or (bool(call.changes) and call.status != Call.Status.STARTED)


@dataclass(frozen=True)
class Entry:
    call: Call
    can_publish: bool = False
    """The call's drafts or, once it is undone, those that the undo has made."""
    has_drafts: bool = False
    """Whether a colleague could publish them, even if the user may not."""
    undo_is_live: bool = False
    undo_needs_second_person: bool = False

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
        """The one address that shows all of it, or else its one draft, if there is one."""
        drafts = {_link(change.url) for change in self.changes if change.live is False} - {""}
        urls = drafts or {url for _, url in self._all_places if url}
        return urls.pop() if len(urls) == 1 else ""

    @property
    def is_draft(self) -> bool:
        return any(change.live is False for change in self.changes)

    @property
    def is_undone(self) -> bool:
        undo = self.call.undone_by
        return undo is not None and undo.status == Call.Status.SUCCEEDED

    @property
    def is_being_undone(self) -> bool:
        return is_being_undone(self.call)

    @property
    def undo_note(self) -> str:
        """It speaks of the undo's drafts, so it goes when they are published."""
        undo = self.call.undone_by if self.is_undone and not self.undo_is_live else None
        return undo.result.get("note", "") if undo else ""

    @property
    def undo_problem(self) -> str:
        """Why the last attempt to undo it did not get through."""
        return self.call.undo_run.error if self.call.undo_run and not self.is_undone else ""

    @property
    def is_partial(self) -> bool:
        """It failed or was cut off after some of its changes."""
        return self.call.status not in (Call.Status.SUCCEEDED, Call.Status.UNKNOWN)

    @property
    def is_uncertain(self) -> bool:
        return self.call.status == Call.Status.UNKNOWN

    @cached_property
    def can_undo(self) -> bool:
        return can_undo(self.call) and not self.is_being_undone


@dataclass(frozen=True)
class Receipt:
    entries: list[Entry]

    @property
    def undo_problems(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (entry.undo_problem for entry in self.entries))))

    @property
    def can_undo_all(self) -> bool:
        return sum(entry.can_undo for entry in self.entries) > 1

    @property
    def undo_needs_second_person(self) -> bool:
        return any(entry.can_undo and entry.undo_needs_second_person for entry in self.entries)

    @property
    def can_hand_over_all(self) -> bool:
        return sum(entry.has_drafts for entry in self.entries) > 1

    @property
    def can_publish_all(self) -> bool:
        return sum(entry.can_publish for entry in self.entries) > 1


def _link(url: str) -> str:
    """A tool may have taken the address from text that is not to be trusted."""
    is_safe = url.startswith(("http://", "https://")) or url_has_allowed_host_and_scheme(url, None)
    return url if is_safe else ""
