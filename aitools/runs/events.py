"""What a run tells its followers while it works, named as in AG-UI. Its rows are the record."""

from collections import deque
from itertools import groupby
from typing import Any

from django.db.models import QuerySet

from aitools.models import Call, EventBatch, Run
from aitools.prepared import prepared
from aitools.text import storable

Event = dict[str, Any]
TEXT = "TEXT_MESSAGE_CONTENT"


def read_events(run: Run, after: int = 0) -> tuple[list[Event], int]:
    """The events past a cursor, and the next cursor."""
    rows = _batches_after(run.pk, after)
    return [event for number, events in rows for event in events], rows[-1][0] if rows else after


def last_batch_number(run: Run) -> int:
    return next((number for (number,) in _last_batch(run.pk)), 0)


def unfinished_text(run: Run) -> str:
    """What the model has said so far in a step that has no row yet."""
    texts = (event for event in read_events(run)[0] if event["type"] == TEXT)
    return "".join(event["delta"] for event in texts if event["messageId"] == _next_message_id(run))


@prepared(EventBatch.run, EventBatch.number)
def _batches_after(run: Any, number: Any) -> QuerySet[EventBatch, Any]:
    batches = EventBatch.objects.filter(run=run, number__gt=number)
    return batches.order_by("number").values_list("number", "events")


@prepared(EventBatch.run)
def _last_batch(run: Any) -> QuerySet[EventBatch, Any]:
    return EventBatch.objects.filter(run=run).order_by("-number").values_list("number")[:1]


def _next_message_id(run: Run) -> str:
    return f"{run.pk}-{run.steps + 1}"


class Feed:
    """Collects a job's events in memory. One thread may add while another stores."""

    def __init__(self, run: Run, last_number: int) -> None:
        self.run = run
        self._number = last_number
        # A piece of text is a bare (message id, text), as there are thousands.
        self._pending: deque[Event | tuple[str, str]] = deque()
        self._taken: list[Event] = []
        self._open_message = ""

    def run_started(self) -> None:
        self._pending.append({"type": "RUN_STARTED", **self._run_ids()})

    def run_stopped(self, error: str) -> None:
        """The job is over: the run has ended, or waits for approval."""
        self.end_text()
        if error:
            self._pending.append({"type": "RUN_ERROR", "message": error})
        else:
            self._pending.append({"type": "RUN_FINISHED", **self._run_ids()})

    def text(self, piece: str) -> None:
        if not self._open_message:
            self._open_message = _next_message_id(self.run)
            start = {"type": "TEXT_MESSAGE_START", "messageId": self._open_message}
            self._pending.append({**start, "role": "assistant"})
        self._pending.append((self._open_message, piece))

    def end_text(self) -> None:
        if self._open_message:
            self._pending.append({"type": "TEXT_MESSAGE_END", "messageId": self._open_message})
            self._open_message = ""

    def call_started(self, call: Call, activity: str) -> None:
        start = {"type": "TOOL_CALL_START", "toolCallId": _call_id(call)}
        metadata = {"activity": activity}
        self._pending.append({**start, "toolCallName": call.tool_name, "metadata": metadata})

    def call_stopped(self, call: Call) -> None:
        call_id = _call_id(call)
        self._pending.append({"type": "TOOL_CALL_END", "toolCallId": call_id})
        if call.status not in Call.OPEN:
            result = {"type": "TOOL_CALL_RESULT", "messageId": f"result-{call_id}"}
            self._pending.append({**result, "toolCallId": call_id, "content": str(call.status)})

    def next_batch(self) -> EventBatch | None:
        """An unsaved row of new events. The same row comes again until `confirm` is called."""
        if not self._taken:
            self._take_pending()
        if not self._taken:
            return None
        return EventBatch(run_id=self.run.pk, number=self._number + 1, events=self._taken)

    def confirm(self) -> None:
        self._number += 1
        self._taken = []

    def _take_pending(self) -> None:
        items = [self._pending.popleft() for _ in range(len(self._pending))]
        for message_id, group in groupby(items, lambda i: i[0] if isinstance(i, tuple) else ""):
            same: Any = group
            if message_id:
                delta = storable("".join([piece for _, piece in same]))
                self._taken.append({"type": TEXT, "messageId": message_id, "delta": delta})
            else:
                self._taken.extend(same)

    def _run_ids(self) -> Event:
        return {"threadId": str(self.run.conversation_id), "runId": str(self.run.pk)}


def _call_id(call: Call) -> str:
    return f"{call.message_id or 'context'}-{call.position}"
