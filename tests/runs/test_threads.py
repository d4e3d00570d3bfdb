"""The default runner, with real threads and commits."""

import threading
import time

import pytest

from aitools import Tool
from aitools.api import Refused, ask
from aitools.calls.approval import Decision
from aitools.models import Run
from aitools.runs.events import read_events, unfinished_text
from aitools.runs.lifecycle import cancel_run, decide_run, start_run
from aitools.runs.runners import dispatch
from aitools.testing import calls, registered, say
from aitools.testing.scripted_steps import hold
from tests.runs.wire import outcomes
from tests.sign_tools import READ, paint, sign

pytestmark = pytest.mark.django_db(transaction=True)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_idle():
    return not {thread.name for thread in threading.enumerate()} & {
        "aitools-run",
        "aitools-heartbeat",
    }


@pytest.fixture
def release():
    return threading.Event()


@pytest.fixture
def send(painter, model, configure, release):
    configure(RUNNER="thread")

    def start(*steps):
        model.script(*steps)
        run = start_run("Go.", user=painter)
        dispatch(run)
        return run

    yield start
    release.set()
    until(is_idle)


def test_text_arrives_while_the_model_still_talks(send, release):
    run = send(hold("One two", release, " three"))
    until(lambda: unfinished_text(run) == "One two")
    release.set()
    until(is_idle)
    assert "".join(event.get("text", "") for event in read_events(run)[0]) == "One two three"


def test_a_stop_keeps_the_words_and_frees_the_thread(send, release, painter, model):
    run = send(hold("One two", release, " three"))
    until(lambda: unfinished_text(run) == "One two")
    cancel_run(run, user=painter)
    until(is_idle)
    run.refresh_from_db()
    assert (run.status, run.text) == ("cancelled", "One two")
    model.script(say("Yes?"))
    assert ask("Hello?", user=painter, conversation=run.conversation).text == "Yes?"


def test_a_slow_tool_shows_beats_and_ends_after_a_stop(send, release, painter, configure):
    class Slow(Tool):
        name, read_only, activity_label = "slow", True, "Dawdling…"

        def run(self, arguments, context):
            return release.wait(60)

    configure(HEARTBEAT_TIMEOUT=1)
    with registered(Slow):
        run = send(calls(("slow", {}), paint("9", "8")))
        until(lambda: "Dawdling…" in str(read_events(run)))
        beat = Run.objects.get().heartbeat_at
        until(lambda: Run.objects.get().heartbeat_at > beat)
        cancel_run(run, user=painter)
        release.set()
        until(is_idle)
    assert outcomes(run) in (["succeeded"], ["succeeded", "cancelled"])


def test_a_full_process_refuses_messages_but_takes_approvals(send, release, painter, configure):
    configure(MAX_RUNS_PER_PROCESS=1)
    waiting = send(calls(READ, paint("9", "99")))
    until(is_idle)
    busy = send(hold("Hm", release), say("Done."))
    until(lambda: unfinished_text(busy) == "Hm")
    with pytest.raises(Refused, match="busy"):
        start_run("Go.", user=painter)
    decisions = [Decision(waiting.calls.get(is_write=True).pk, approve=True)]
    for _ in range(3):
        dispatch(decide_run(waiting, user=painter, decisions=decisions))
    release.set()
    until(is_idle)
    assert (sign(), Run.objects.get(pk=waiting.pk).status) == ("Open at 99 on Monday", "completed")
