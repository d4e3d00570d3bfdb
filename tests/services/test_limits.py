"""Input far past each limit, to a process that may not allocate more than CAP bytes."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from aitools.conf import Settings
from aitools.testing import calls, say
from aitools.testing.scripted_steps import Verbatim, hold
from tests.cluster.editor import Editor, HttpError

pytestmark = [
    pytest.mark.timeout(900),
    pytest.mark.skipif(not psutil.LINUX, reason="Run it on Linux, which can cap a process."),
]
MB = 2**20
CAP = 600 * MB
RUNS_PER_PROCESS = 5
STREAM = {"Content-Type": "text/event-stream"}


@pytest.fixture(scope="module")
def site(deploy):
    site = deploy(RUNNER="thread", MAX_RUNS_PER_PROCESS=RUNS_PER_PROCESS, MESSAGES_PER_MINUTE=1000)
    site.port = site.gunicorn()
    site.wait_until_ready()
    site.editor = Editor("editor0", site.port)
    _master, site.server = site.processes[0].family()
    site.server.rlimit(psutil.RLIMIT_DATA, (CAP, CAP))
    return site


@pytest.fixture
def chat(site, model):
    def chat(text="Go."):
        return site.editor.follow(site.port, site.editor.send(site.port, text))

    yield chat
    model.script(say("Still here."))
    assert "Still here." in chat().text
    assert site.server.is_running() and "MemoryError" not in site.processes[0].output()


def test_a_message_that_is_too_long_is_refused(chat):
    with pytest.raises(HttpError, match="longer than 32000 characters"):
        chat("x" * 2 * MB)


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (("add_entry", {"key": "x" * Settings.MAX_ARGUMENTS_SIZE}), "longer than 500000"),
        (("add_entry", '{"key":' + "[" * 200_000 + "]" * 200_000 + "}"), "nested over 32 levels"),
        (("read_filler", {"size": 30 * MB}), "Cut to 20000"),
    ],
    ids=["arguments", "nesting", "result"],
)
def test_the_model_is_told_of_a_call_past_a_limit(chat, model, call, told):
    model.script(calls(call), say("I see."))
    assert chat().status == "completed"
    result = model.requests[1]["messages"][-1]["content"]
    assert told in result and len(result) < 2 * Settings.MAX_RESULT_SIZE


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (lambda _: say(["x" * MB] * 2000), "passed the limit of 2000000"),
        (lambda _: calls(*[("read_filler", {})] * 5000), "over 200 calls"),
        (lambda _: Verbatim(status=200, body=bytes(2 * CAP), headers=STREAM), "could not be read"),
        (lambda _: Verbatim(status=500, body=bytes(2 * CAP), headers={}), "provider"),
    ],
    ids=["text", "calls", "one endless line", "error page"],
)
def test_an_answer_past_a_limit_fails_its_run_with_the_reason(chat, model, answer, told):
    model.script(answer)
    turn = chat()
    assert turn.status == "failed" and told in turn.text[-1000:]


def test_runs_at_once_are_limited_for_a_user_and_for_the_process(site, chat, model):
    release = threading.Event()
    model.respond_with(lambda request: hold("Thinking", release))
    eager = Editor("editor1", site.port)
    others = [Editor(f"editor{number}", site.port) for number in range(2, 6)]

    def send(editor):
        try:
            return editor, editor.send(site.port, "Think.")
        except HttpError as refusal:
            return None, str(refusal)

    with ThreadPoolExecutor(8) as tabs:
        answers = list(tabs.map(send, [eager] * 16))
    answers += map(send, others)
    release.set()
    begun = [editor.follow(site.port, turn) and editor for editor, turn in answers if editor]
    refusals = [text for editor, text in answers if not editor]
    assert begun.count(eager) == Settings.MAX_RUNS_PER_USER and len(begun) == RUNS_PER_PROCESS
    assert all("Too many of your chats" in text for text in refusals[:-2])
    assert all("busy with other chats" in text for text in refusals[-2:])


def test_nul_and_lone_surrogates_are_replaced_on_their_way_to_postgresql(site, chat, model):
    model.script(calls(("add_entry", json.dumps({"key": "a\0b\ud800c"}))), say("d\0e\udfffg"))
    turn = chat("h\0i")
    site.editor.decide(site.port, turn)
    assert "d\ufffde\ufffdg" in site.editor.follow(site.port, turn).text
    assert "h\ufffdi" in turn.text and site.entries() == ["a\ufffdb\ufffdc"]
