"""A slow or wordy tool gives the model a result that it can read, and the run goes on."""

import asyncio
import threading

import pytest

from aitools import Tool
from aitools.api import ask
from aitools.builtin.web.http_request import HttpRequest
from aitools.conf import get_settings
from aitools.testing import calls, registered, say
from tests.builtin.web.conftest import site  # noqa: F401
from tests.runs.wire import results


@pytest.fixture
def result_of(model, make_user):
    def run(tool, **config):
        model.script(calls((tool.name, {})), say("I see."))
        with registered(tool, config=config):
            assert ask("Try it.", user=make_user("editor", "aitools.use_chat")).text == "I see."
        [result] = results(model.requests[-1])
        return result

    return run


def test_a_slow_tool(result_of, configure):
    class Dawdle(Tool):
        name, read_only = "dawdle", True

        async def run(self, arguments, context):
            await asyncio.Event().wait()

    configure(TOOL_TIMEOUT=0.05)
    assert result_of(Dawdle) == {"error": "The tool took too long and was stopped."}


def test_a_slow_service(result_of, configure, site):  # noqa: F811
    def stall():
        over.wait()
        yield b""

    over = threading.Event()
    configure(TOOL_TIMEOUT=0.2)
    try:
        result = result_of(HttpRequest, url=site.serve("/", stall()))
    finally:
        over.set()
    assert result == {"error": "127.0.0.1 did not answer within 0.2 seconds."}


def test_a_wordy_service(result_of, site):  # noqa: F811
    result = result_of(HttpRequest, url=site.serve("/", {"text": "word " * 100_000}))
    assert "Ask for less" in result["truncated"]
    assert len(result["start"]) == get_settings().MAX_RESULT_SIZE
