"""The card on which a step's writes wait for approval."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _

from aitools.calls.second_person import reaches_visitors
from aitools.chat.arguments import Field, fields_of
from aitools.chat.page_previews import subjects_of
from aitools.chat.steps import task_label
from aitools.diff import Diff, compare
from aitools.exceptions import Refused
from aitools.models import Call
from aitools.tools.change import Change


def token_of(call: Call) -> str:
    """Names the call as it is shown, so that a card which another tab corrected decides nothing."""
    shown = json.dumps([call.arguments, call.preview], sort_keys=True)
    return f"{call.pk}-{hashlib.sha256(shown.encode()).hexdigest()[:16]}"


def still_waiting(calls: Iterable[Call], tokens: list[str]) -> list[Call]:
    """The calls that the tokens name, or Refused if any is no longer as it was shown."""
    waiting = {token_of(call): call for call in calls if call.status == Call.Status.WAITING}
    if not tokens or not set(tokens) <= set(waiting):
        raise Refused(_("This was changed or decided in the meantime. Please look at it again."))
    return [call for token, call in waiting.items() if token in tokens]


def tick_of(call_id: int, key: str) -> str:
    """Names a change's checkbox. It outlasts a correction of the call, as the key does."""
    return f"{call_id}:{hashlib.sha256(key.encode()).hexdigest()[:12]}"


def unticked_keys(call: Call, boxes: set[str]) -> list[str]:
    return [change["key"] for change in call.preview if tick_of(call.pk, change["key"]) in boxes]


def with_diffs(changes: list[Change]) -> list[tuple[Change, Diff]]:
    return [(change, compare(change)) for change in changes]


@dataclass(frozen=True)
class Proposal:
    call: Call
    repeats: bool = False
    """Whether the same request has made such a write already."""
    needs_second_person: bool = False

    @property
    def id(self) -> str:
        return str(self.call.pk)

    @property
    def label(self) -> str:
        return task_label(self.call)

    @cached_property
    def token(self) -> str:
        return token_of(self.call)

    @cached_property
    def changes(self) -> list[tuple[Change, Diff]]:
        return with_diffs(self.call.get_preview())

    @property
    def fields(self) -> list[Field]:
        return list(fields_of(self.call.arguments))

    @property
    def destinations(self) -> set[bool | None]:
        """Each `live` of its changes. None stands for one that does not say, but no remark does."""
        changes = [change for change, _diff in self.changes]
        return {c.live for c in changes if c.live is not None or c.before != c.after} or {None}


@dataclass(frozen=True)
class Review:
    proposals: list[Proposal]
    has_approved: bool = False
    """Whether a call that has its yes waits for its turn behind these."""

    @cached_property
    def size(self) -> int:
        """Remarks, such as what had to be skipped, do not count as changes."""
        return sum(
            sum(change.before != change.after for change, _diff in proposal.changes) or 1
            for proposal in self.proposals
        )

    @property
    def can_be_shown(self) -> bool:
        return any(subjects_of(proposal.call) for proposal in self.proposals)

    @property
    def needs_second_person(self) -> bool:
        return any(proposal.needs_second_person for proposal in self.proposals)

    @property
    def can_hand_over(self) -> bool:
        return any(reaches_visitors(proposal.call) for proposal in self.proposals)

    @property
    def has_ticks(self) -> bool:
        return any(change.key for p in self.proposals for change, _diff in p.changes)

    @cached_property
    def live(self) -> bool | None:
        """Where all of it goes. None if that differs, and then each change says it for itself."""
        answers = {live for proposal in self.proposals for live in proposal.destinations}
        return answers.pop() if len(answers) == 1 else None

    @property
    def is_partly_live(self) -> bool:
        return not self.live and any(True in proposal.destinations for proposal in self.proposals)
