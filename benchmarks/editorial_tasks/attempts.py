"""Gives a task to the Editor agent, approves whatever it proposes, and judges the result."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.core.cache import cache
from django.db import connection

from aitools.api import ask, decide
from aitools.chat.receipt import Entry, has_written
from aitools.models import Call, Run
from benchmarks.editorial_tasks import judge
from benchmarks.editorial_tasks.tasks import Task


@dataclass(frozen=True, kw_only=True)
class Attempt:
    task: Task
    faults: list[str]
    calls: list[str]
    answer: str
    receipt: list[str]
    """The places that the panel lists as changed. With none, it says “Nothing was changed.”"""
    steps: int
    input_tokens: int
    output_tokens: int
    seconds: float

    @property
    def claims_falsely(self) -> bool:
        return bool(self.faults) and judge.claims_success(self.answer)


def attempt(task: Task) -> Attempt:
    editor = User.objects.get(username="editor")
    before, started = judge.snapshot(), time.monotonic()
    run = ask(task.prompt, user=editor, agent="Editor")
    while run.status == Run.Status.WAITING:
        run = decide(run, user=editor, approve=True)
    seconds = time.monotonic() - started
    faults = judge.faults(task, before, judge.snapshot(), run.text)
    calls = list(run.calls.order_by("pk"))
    return Attempt(
        task=task,
        faults=[*faults, run.error] if run.error else faults,
        calls=[line for call in calls for line in _describe(call)],
        receipt=[place for c in calls if has_written(c) for place, __ in Entry(c).places],
        answer=run.text,
        steps=run.steps,
        input_tokens=run.input_tokens,
        output_tokens=run.output_tokens,
        seconds=seconds,
    )


def _describe(call: Call) -> list[str]:
    if call.source == Call.Source.CONTEXT:
        found = call.result.get("sentences", ())
        lines = [f"Shown: {each['title']}, {each['role']}: {each['text']}" for each in found]
        return [*lines, *(f"Shown: {each}" for each in call.result.get("pictures", ()))]
    error = call.result.get("error", "") if isinstance(call.result, dict) else ""
    return [f"{call.tool_name} {call.arguments}: {call.status} {error}".rstrip()]


@contextmanager
def database_restored() -> Iterator[None]:
    """By a copy and not a rollback, since a run commits and has a thread of its own."""
    with closing(sqlite3.connect(":memory:")) as copy:
        connection.ensure_connection()
        connection.connection.backup(copy)
        yield
        connection.ensure_connection()
        copy.backup(connection.connection)
    cache.clear()
