"""What a run tells the panel while it works. Its rows are the record.

An event is a piece of the model's `text`, the start of a `call`, or word that rows were `stored`.
"""

from collections import deque
from itertools import groupby
from typing import Any

from django.db.models import Max

from aitools.models import EventBatch, Run
from aitools.text import storable

Event = dict[str, Any]
TEXT, CALL, STORED = "text", "call", "stored"


def read_events(run: Run, after: int = 0) -> tuple[list[Event], int]:
    """The events past a cursor, and the next cursor."""
    batches = run.event_batches.filter(number__gt=after).order_by("number")
    rows = list(batches.values_list("number", "events"))
    return [event for number, events in rows for event in events], rows[-1][0] if rows else after


def last_batch_number(run: Run) -> int:
    return run.event_batches.aggregate(last=Max("number"))["last"] or 0


def unfinished_text(run: Run) -> str:
    """What the model has said so far in a step that has no row yet."""
    texts = (event for event in read_events(run)[0] if event["type"] == TEXT)
    return "".join(event["text"] for event in texts if event["step"] == run.steps + 1)


class Feed:
    """Collects a job's events in memory. One thread may add while another stores."""

    def __init__(self, run: Run, last_number: int) -> None:
        self.run = run
        self._number = last_number
        self._pending: deque[Event] = deque()
        self._taken: list[Event] = []

    def text(self, piece: str) -> None:
        self._pending.append({"type": TEXT, "step": self.run.steps + 1, "text": piece})

    def call_started(self, activity: str) -> None:
        self._pending.append({"type": CALL, "activity": activity})

    def stored(self) -> None:
        """Ends the text or the call that was under way, and has the turn drawn from its rows."""
        self._pending.append({"type": STORED})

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
        events = [self._pending.popleft() for _ in range(len(self._pending))]
        for step, group in groupby(events, lambda event: event.get("step")):
            if step:
                text = storable("".join(event["text"] for event in group))
                self._taken.append({"type": TEXT, "step": step, "text": text})
            else:
                self._taken.extend(group)
