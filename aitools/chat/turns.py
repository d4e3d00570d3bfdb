"""A run as the widget shows it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.urls import reverse

from aitools.chat.publishing import Drafts
from aitools.chat.receipt import Entry, Receipt, has_written
from aitools.chat.review import Proposal, Review
from aitools.chat.steps import Said, ToolLine, is_plan, steps_of
from aitools.models import Call, Message, Run, Upload


@dataclass(frozen=True, kw_only=True)
class Turn:
    run: Run
    messages: list[Message]
    calls: list[Call]
    uploads: list[dict[str, Any]]
    drafts: Drafts

    @cached_property
    def id(self) -> str:
        return str(self.run.pk)

    @property
    def status(self) -> str:
        return status_of(self.run)

    @property
    def is_over(self) -> bool:
        return self.run.status not in Run.OPEN

    @property
    def is_from_outside(self) -> bool:
        return self.run.source == Call.Source.MCP

    @property
    def is_from_button(self) -> bool:
        return not (self.run.uses_model or self.is_from_outside)

    @cached_property
    def question(self) -> Message | None:
        return next(iter(self._own(Message.Role.USER)), None) if self.run.uses_model else None

    @cached_property
    def answer(self) -> str:
        return "\n\n".join(step.text for step in self._own(Message.Role.ASSISTANT) if step.text)

    def _own(self, role: str) -> list[Message]:
        return [m for m in self.messages if m.role == role and m.parent_id is None]

    @property
    def steps(self) -> list[Said | ToolLine]:
        return steps_of(self.messages, self.calls)

    @cached_property
    def plan(self) -> list[dict[str, str]]:
        return next((c.arguments["steps"] for c in reversed(self.calls) if is_plan(c)), [])

    @cached_property
    def review(self) -> Review | None:
        waiting = [Proposal(call) for call in self.calls if call.status == Call.Status.WAITING]
        return Review(waiting) if waiting and self.run.status == Run.Status.WAITING else None

    @cached_property
    def receipt(self) -> Receipt:
        written = filter(has_written, self.calls)
        return Receipt([Entry(call, bool(self.drafts.requests(call))) for call in written])

    @property
    def writes(self) -> str:
        """Grows with each write and each undo, which tells the widget that the page is stale."""
        return str(sum(1 + entry.is_undone for entry in self.receipt.entries))


def status_of(run: Run) -> str:
    return "working" if run.status in Run.WORKING else run.status


def load_turns(request: Any, runs: Sequence[Run]) -> list[Turn]:
    """In a fixed number of queries, however many runs there are."""
    messages, calls, uploads = defaultdict(list), defaultdict(list), defaultdict(list)
    for message in Message.objects.filter(run__in=runs).defer("context", "opaque", "requests"):
        messages[message.run_id].append(message)
    all_calls = list(Call.objects.filter(run__in=runs).exclude(source=Call.Source.UNDO))
    for call in sorted(all_calls, key=lambda call: (call.message_id or 0, call.position, call.pk)):
        calls[call.run_id].append(call)
    files = Upload.objects.filter(message__run__in=runs)
    for pk, run_id, name, kind in files.values_list("pk", "message__run", "name", "media_type"):
        url = reverse("admin:aitools_chat_upload", args=[pk], current_app=request.current_app)
        uploads[run_id].append({"name": name, "url": url, "is_image": kind.startswith("image/")})
    drafts = Drafts(request.user, all_calls)
    return [
        Turn(
            run=run,
            messages=messages[run.pk],
            calls=calls[run.pk],
            uploads=uploads[run.pk],
            drafts=drafts,
        )
        for run in runs
    ]
