"""Takes one step with the model, and stores it."""

from django.db import transaction
from django.utils.translation import gettext as _

from aitools.conf import get_settings
from aitools.models import Call, Message
from aitools.providers import CallRejected, ContextFull, HistoryMessage, Reply, UserMessage
from aitools.runs.fitting import shorten, size_of
from aitools.runs.job import Job, RunFailed
from aitools.runs.prompt import Prompt
from aitools.text import storable

_MAX_RETRIES = 3


class Asker:
    def __init__(self, job: Job, prompt: Prompt, parent: Call | None) -> None:
        self.job = job
        self.prompt = prompt
        self.parent = parent
        self.room = prompt.room_for_history()

    def take_step(self, history: list[HistoryMessage]) -> Message:
        """Add the model's next step to the history, and give its row."""
        reply = self._reply(history)
        step = reply.message
        problem = _problem_with(reply)
        if problem:
            step.calls, step.opaque = [], {}
        for call in step.calls:
            call.id, call.name, call.arguments = storable([call.id, call.name, call.arguments])
        step.text, step.opaque = storable(step.text), storable(step.opaque)
        message = self._store(reply)
        if problem:
            raise RunFailed(problem)
        history.append(step)
        return message

    def _reply(self, history: list[HistoryMessage]) -> Reply:
        correction: list[HistoryMessage] = []
        self._fit(history)
        for retries_left in reversed(range(_MAX_RETRIES)):
            request = self.prompt.request([*history, *correction])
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
                self.job.feed.end_text()
                correction = [UserMessage(text=f"{error} Make the tool call again, correctly.")]
        raise AssertionError

    def _fit(self, history: list[HistoryMessage]) -> bool:
        if (shortened := shorten(history, self.room)) and not self.job.run.shortened:
            self.job.save(shortened=True)
        return shortened

    def _on_text(self, text: str) -> None:
        if self.job.lost:
            self.job.require_alive()
        # A sub-agent talks to its caller. The user sees its steps once they are stored.
        if text and self.parent is None:
            self.job.feed.text(text)

    def _store(self, reply: Reply) -> Message:
        run, step = self.job.run, reply.message
        requests = [{"id": c.id, "name": c.name, "arguments": c.arguments} for c in step.calls]
        with transaction.atomic():
            self.job.save(
                steps=run.steps + 1,
                input_tokens=run.input_tokens + reply.input_tokens,
                output_tokens=run.output_tokens + reply.output_tokens,
            )
            message = run.add_message(
                parent=self.parent,
                role=Message.Role.ASSISTANT,
                text=step.text,
                requests=requests,
                opaque=step.opaque,
            )
        self.job.feed.end_text()
        return message


def _problem_with(reply: Reply) -> str:
    if reply.truncated:
        return _("The answer reached its token limit, so it is incomplete. Ask for less at a time.")
    if len(reply.message.calls) > (limit := get_settings().MAX_CALLS_PER_STEP):
        return _("The model made over %d calls at once, so none was run. Ask for less.") % limit
    return ""
