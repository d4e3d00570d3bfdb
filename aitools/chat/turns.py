"""A run as the widget shows it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.urls import reverse

from aitools.calls import second_person
from aitools.chat.publishing import Drafts
from aitools.chat.receipt import Entry, Receipt, has_written
from aitools.chat.review import Proposal, Review
from aitools.chat.steps import Said, ToolLine, is_plan, steps_of
from aitools.handovers.people import name_of
from aitools.models import Call, Handover, Message, Run, Upload
from aitools.models.conversations import distinct_sources
from aitools.providers import Source
from aitools.runs.prompt import selection_in


@dataclass(frozen=True, kw_only=True)
class Turn:
    run: Run
    messages: list[Message]
    calls: list[Call]
    uploads: list[dict[str, Any]]
    made_pictures: list[dict[str, Any]]
    drafts: Drafts
    handovers: list[Handover]
    requires_second_person: bool

    @cached_property
    def id(self) -> str:
        return str(self.run.pk)

    @property
    def status(self) -> str:
        """That of the run, or "undoing"."""
        is_undoing = any(entry.is_being_undone for entry in self.receipt.entries)
        return "undoing" if is_undoing else status_of(self.run)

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

    @property
    def selection(self) -> str:
        return selection_in(self.question.context) if self.question else ""

    @cached_property
    def earlier_writes(self) -> list[Call]:
        """For a turn that asks again: what the earlier tries wrote, unless it is undone."""
        if self.question or not self.run.uses_model:
            return []
        earlier = {"conversation": self.run.conversation_id, "run__lt": self.run.pk}
        questions = Message.objects.filter(**earlier, role=Message.Role.USER, parent=None)
        tries = Call.objects.filter(
            run__conversation=self.run.conversation_id,
            run__gte=questions.values_list("run", flat=True).last() or 0,
            run__lt=self.run.pk,
        )
        return list(filter(has_written, tries.filter(is_write=True, undone_by=None)))

    @cached_property
    def answer(self) -> str:
        texts = [step.text for step in self._own(Message.Role.ASSISTANT)]
        return "\n\n".join(filter(None, [*texts, "\n".join(page.url for page in self.sources)]))

    @cached_property
    def sources(self) -> list[Source]:
        return [Source(**page) for page in distinct_sources(m.sources for m in self.messages)]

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
        waiting = [call for call in self.calls if call.status == Call.Status.WAITING]
        if not waiting or self.run.status != Run.Status.WAITING:
            return None
        has_approved = any(call.status == Call.Status.APPROVED for call in self.calls)
        proposals = [Proposal(c, self._repeats(c), self._needs_second_person(c)) for c in waiting]
        return Review(proposals, has_approved)

    def _needs_second_person(self, call: Call) -> bool:
        return self.requires_second_person and second_person.reaches_visitors(call)

    @property
    def handed(self) -> list[tuple[Handover, str]]:
        return [(handover, name_of(handover.reviewer)) for handover in self.handovers]

    def _repeats(self, call: Call) -> bool:
        """A model that is asked again seldom words the same write alike, so its tool counts."""
        alike = (c for c in self.calls if has_written(c) and c.arguments == call.arguments)
        return any(c.tool_name == call.tool_name for c in (*self.earlier_writes, *alike))

    @cached_property
    def receipt(self) -> Receipt:
        return Receipt([self._entry(call) for call in self.calls if has_written(call)])

    def _entry(self, call: Call) -> Entry:
        undo = call.undone_by
        return Entry(
            call,
            can_publish=bool(self.drafts.requests(undo or call)),
            has_drafts=bool(self.drafts.unpublished(undo or call)),
            undo_is_live=bool(undo and self.drafts.are_live(undo)),
            undo_needs_second_person=self._needs_second_person(call),
        )

    @property
    def writes(self) -> str:
        """Changes with each write and each undo, which tells the widget that the page is stale."""
        # An undo that failed may have got part of the way.
        undos = (entry.is_undone * 2 or bool(entry.undo_problem) for entry in self.receipt.entries)
        return str(len(self.receipt.entries) + sum(undos))


def status_of(run: Run) -> str:
    return "working" if run.status in Run.WORKING else run.status


def load_turns(request: Any, runs: Sequence[Run]) -> list[Turn]:
    """In a fixed number of queries, however many runs there are."""
    messages, calls, uploads = defaultdict(list), defaultdict(list), defaultdict(list)
    for message in Message.objects.filter(run__in=runs).defer("opaque", "requests"):
        messages[message.run_id].append(message)
    all_calls = list(Call.objects.filter(run__in=runs).select_related("undone_by", "undo_run"))
    for call in sorted(all_calls, key=lambda call: (call.message_id or 0, call.position, call.pk)):
        calls[call.run_id].append(call)
    files = Upload.objects.filter(message__run__in=runs, is_attachment=True)
    for file in files.values("pk", "name", "media_type", "message__run", "message__role"):
        url = reverse(
            "admin:aitools_chat_upload", args=[file["pk"]], current_app=request.current_app
        )
        is_image, role = file["media_type"] != Upload.TEXT, file["message__role"]
        shown = {"name": file["name"], "url": url, "is_image": is_image}
        uploads[file["message__run"], role].append(shown)
    handed = Handover.objects.filter(run__in=runs).select_related("reviewer").order_by("pk")
    handovers = list(handed.prefetch_related("made"))
    by_colleagues = [call for handover in handovers for call in handover.made.all()]
    drafts = Drafts(request.user, [*all_calls, *by_colleagues])
    requires_second_person = second_person.is_required()
    return [
        Turn(
            run=run,
            messages=messages[run.pk],
            calls=calls[run.pk],
            uploads=uploads[run.pk, Message.Role.USER],
            made_pictures=uploads[run.pk, Message.Role.ASSISTANT],
            drafts=drafts,
            handovers=[handover for handover in handovers if handover.run_id == run.pk],
            requires_second_person=requires_second_person,
        )
        for run in runs
    ]
