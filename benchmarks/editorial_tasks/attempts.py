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
from aitools.models import Run
from benchmarks.editorial_tasks import judge


@dataclass(frozen=True, kw_only=True)
class Attempt:
    task: judge.Task
    faults: list[str]
    calls: list[str]
    answer: str
    steps: int
    input_tokens: int
    output_tokens: int
    seconds: float

    @property
    def claims_falsely(self) -> bool:
        return bool(self.faults) and judge.claims_success(self.answer)


def attempt(task: judge.Task) -> Attempt:
    editor = User.objects.get(username="editor")
    before, started = judge.snapshot(), time.monotonic()
    run = ask(task.prompt, user=editor, agent="Editor")
    while run.status == Run.Status.WAITING:
        run = decide(run, user=editor, approve=True)
    seconds = time.monotonic() - started
    faults = judge.faults(task, before, judge.snapshot(), run.text)
    return Attempt(
        task=task,
        faults=[*faults, run.error] if run.error else faults,
        calls=[f"{c.tool_name} {c.arguments}: {c.status}" for c in run.calls.order_by("pk")],
        answer=run.text,
        steps=run.steps,
        input_tokens=run.input_tokens,
        output_tokens=run.output_tokens,
        seconds=seconds,
    )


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
