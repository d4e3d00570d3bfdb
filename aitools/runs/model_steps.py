"""Asks the model for its next step, and stores that."""

from dataclasses import replace

from django.db import transaction
from django.utils.translation import gettext as _

from aitools.calls.caller import Caller
from aitools.conf import get_settings
from aitools.models import Call, Message
from aitools.models.conversations import distinct_sources
from aitools.providers import CallRejected, ContextFull, HistoryMessage, Reply, UserMessage
from aitools.runs.accounting import totals_with
from aitools.runs.fitting import shorten, size_of
from aitools.runs.history import gap_note
from aitools.runs.job import Job, RunFailed
from aitools.runs.prompt import Prompt
from aitools.runs.provider_uses import ProviderUses
from aitools.text import storable

_MAX_RETRIES = 3
_MAX_SOURCES = 50
_TITLE_LENGTH = 200


class ModelSteps:
    def __init__(self, job: Job, caller: Caller, prompt: Prompt, parent: Call | None) -> None:
        self.job = job
        self.caller = caller
        self.prompt = prompt
        self.parent = parent
        self.room = prompt.room_for_history()
        self._gap_note = ""

    def take(self, history: list[HistoryMessage], *, last: bool) -> Message:
        """Add the model's next step to the history, and give its row. The `last` has no tools."""
        uses = self._prepare_provider_tools()
        try:
            reply = self._reply(history, last, uses)
        except Exception:
            uses.give_up()
            raise
        step = reply.message
        problem = _problem_with(reply)
        if problem:
            step.calls, step.opaque = [], {}
        for call in step.calls:
            call.id, call.name, call.arguments = storable([call.id, call.name, call.arguments])
        step.text, step.opaque = storable(step.text), storable(step.opaque)
        message = self._store(reply, uses)
        if problem:
            raise RunFailed(problem)
        history.append(step)
        return message

    def _prepare_provider_tools(self) -> ProviderUses:
        if self.prompt.at_provider.sent:
            self.prompt.check_provider_tools(self.caller.fresh_context())
        told = self.job.run.notices
        if untold := [notice for notice in self.prompt.at_provider.notices if notice not in told]:
            self.job.save(notices=[*told, *untold])
            self.job.feed.stored()
        return ProviderUses(self.job, self.caller, self.prompt.at_provider.sent)

    def _reply(self, history: list[HistoryMessage], last: bool, uses: ProviderUses) -> Reply:
        correction: list[HistoryMessage] = []
        self._fit(history)
        for retries_left in reversed(range(_MAX_RETRIES)):
            messages = [self._with_gap_told(history[0]), *history[1:], *correction]
            request = self.prompt.last_request(messages) if last else self.prompt.request(messages)
            request = replace(request, on_use=uses.note)
            try:
                return self.prompt.provider.stream(request, self._on_text, self.job.deadline)
            except ContextFull:
                # The estimate was too hopeful, or CONTEXT_TOKENS is.
                self.room = min(self.room, size_of(history)) // 2
                if not (retries_left and self._fit(history)):
                    raise
            except CallRejected as error:
                if not retries_left:
                    raise
                self.job.feed.stored()
                correction = [UserMessage(text=f"{error} Make the tool call again, correctly.")]
        raise AssertionError

    def _fit(self, history: list[HistoryMessage]) -> bool:
        length = len(history)
        if (shortened := shorten(history, self.room)) and not self.job.run.shortened:
            self.job.save(shortened=True)
        if len(history) < length:
            self._gap_note = gap_note(self.job.run, history)
        return shortened

    def _with_gap_told(self, first: HistoryMessage) -> HistoryMessage:
        return replace(first, text=f"{self._gap_note}\n\n{first.text}") if self._gap_note else first

    def _on_text(self, text: str) -> None:
        if self.job.lost:
            self.job.require_alive()
        # A sub-agent talks to its caller. The user sees its steps once they are stored.
        if text and self.parent is None:
            self.job.feed.text(text)

    def _store(self, reply: Reply, uses: ProviderUses) -> Message:
        run, step = self.job.run, reply.message
        requests = [{"id": c.id, "name": c.name, "arguments": c.arguments} for c in step.calls]
        with transaction.atomic():
            self.job.save(**totals_with(run, reply))
            message = run.add_message(
                parent=self.parent,
                role=Message.Role.ASSISTANT,
                text=step.text,
                requests=requests,
                sources=_sources_of(reply),
                opaque=step.opaque,
            )
            uses.attach_to(message)
        self.job.feed.stored()
        return message


def _sources_of(reply: Reply) -> list[dict[str, str]]:
    linkable = [{"url": s.url, "title": s.title[:_TITLE_LENGTH]} for s in reply.sources if s.host]
    return storable(distinct_sources([linkable])[:_MAX_SOURCES])


def _problem_with(reply: Reply) -> str:
    if reply.truncated:
        return _("The answer reached its token limit, so it is incomplete. Ask for less at a time.")
    if len(reply.message.calls) > (limit := get_settings().MAX_CALLS_PER_STEP):
        return _("The model made over %d calls at once, so none was run. Ask for less.") % limit
    return ""
