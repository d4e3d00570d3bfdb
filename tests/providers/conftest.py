import time

import pytest

from aitools.providers import Provider, Request, ToolDefinition, UserMessage, retries
from aitools.testing.scripted_server import ScriptedServer

FIND = ToolDefinition(
    name="find",
    description="Find pages.",
    parameters={"type": "object", "properties": {"query": {"type": "string"}}},
)


class Talk:
    """A conversation with one scripted server, through the real client."""

    def __init__(self, server, api):
        self.server, self.api = server, api
        self.messages = [UserMessage(text="Hello")]
        self.shown = []

    def step(self, *script, settings=None, alias="default", seconds=60, on_text=None, **request):
        self.server.script(*script)
        given = {**self.server.provider_settings(self.api), **(settings or {})}
        request = Request(
            **{"system": "Help.", "messages": self.messages, "tools": [FIND], **request}
        )
        provider = Provider.from_settings(alias, given)
        reply = provider.stream(request, on_text or self.shown.append, time.monotonic() + seconds)
        for call in reply.message.calls:
            call.result = f"result of {call.name}"
        self.messages.append(reply.message)
        return reply

    @property
    def sent(self):
        return self.server.requests[-1]


@pytest.fixture
def waits(monkeypatch):
    """The pauses between attempts, which are noted and not taken."""
    noted = []
    monkeypatch.setattr(retries, "_sleep", lambda seconds, on_text: noted.append(seconds))
    return noted


@pytest.fixture
def server(settings):
    settings.AITOOLS = {}  # Forgets what an earlier server on this port has refused.
    with ScriptedServer() as server:
        yield server


@pytest.fixture(params=["chat", "responses", "anthropic"])
def talk(request, server):
    yield Talk(server, request.param)
    assert server.violations == []


@pytest.fixture
def chat(server):
    yield Talk(server, "chat")
    assert server.violations == []


@pytest.fixture
def responses(server):
    yield Talk(server, "responses")
    assert server.violations == []


@pytest.fixture
def anthropic(server):
    yield Talk(server, "anthropic")
    assert server.violations == []
