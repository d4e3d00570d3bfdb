"""A run as the widget shows it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from django.urls import reverse

from aitools.calls.access import offers
from aitools.chat.receipt import Entry, Receipt, has_written
from aitools.chat.review import Proposal, Review
from aitools.chat.steps import Said, ToolLine, is_plan, steps_of
from aitools.models import Agent, Call, Message, Run, Upload
from aitools.tools.context import ToolContext


@dataclass(frozen=True, kw_only=True)
class Turn:
    run: Run
    messages: list[Message]
    calls: list[Call]
    uploads: list[dict[str, Any]]
    publishers: Callable[[Call], Collection[str]]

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
        return Receipt([Entry(c, self.publishers(c)) for c in self.calls if has_written(c)])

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
    publishers = _publishers(request.user, all_calls)
    return [
        Turn(
            run=run,
            messages=messages[run.pk],
            calls=calls[run.pk],
            uploads=uploads[run.pk],
            publishers=publishers,
        )
        for run in runs
    ]


def _publishers(user: Any, calls: list[Call]) -> Callable[[Call], Collection[str]]:
    """Gives the classes of tools that could publish a call's drafts, unless a later call has."""
    published_by = {
        change["target"]: call.pk
        for call in sorted(calls, key=lambda call: call.pk)
        for change in call.changes
        if change["live"] and call.undone_by_id is None
    }
    offered = cache(lambda agent_id, site_id: offered_names(user, agent_id, site_id))

    def publishers(call: Call) -> Collection[str]:
        drafts = {change["target"] for change in call.changes if change["publish"]}
        if all(published_by.get(target, 0) > call.pk for target in drafts):
            return ()
        return offered(call.agent_id, call.site_id)

    return publishers


def offered_names(user: Any, agent_id: int | None, site_id: int | None) -> dict[str, str]:
    """For each class of tool that the user is offered with this agent, the name of a record."""
    agent = Agent.objects.filter(pk=agent_id).first() if agent_id else None
    offered = offers(ToolContext(user=user, agent=agent, site_id=site_id))
    return {offer.record.tool_class: offer.record.name for offer in reversed(offered)}
