import json

import pytest

from aitools.api import ask, call_tool, decide, undo
from aitools.builtin.memory import MAX_NOTES
from aitools.calls.visibility import may_see_call
from aitools.models import Agent, ToolRecord
from aitools.models.memory import MemoryOptOut, Note
from aitools.testing import calls, say
from tests.builtin.enabling import enable


@pytest.fixture
def user(make_user):
    enable("remember", "search_memory", "forget", is_default=True)
    return make_user("editor", "aitools.use_chat", "aitools.use_agent")


def found(user, **arguments):
    return [n["text"] for n in call_tool("search_memory", arguments, user=user).result["notes"]]


def test_notes_wait_for_approval_and_reach_another_conversation(model, user):
    notes = [("remember", {"text": text}) for text in ("Use British spelling.", "No emoji.")]
    model.script(calls(*notes), say("Noted."), calls(("search_memory", {})), say("Colour."))
    run = ask("Remember my style.", user=user)
    assert (run.status, Note.objects.count()) == ("waiting", 0)
    decide(run, user=user, approve=True)
    assert ask("How do I spell it?", user=user).conversation != run.conversation
    sent = json.dumps(model.requests[-1])
    assert "British spelling" in sent
    assert "No emoji" in sent


def test_notes_as_context(model, user):
    Note.objects.create(user=user, text="Use British spelling.")
    agent = Agent.objects.create(name="Writer")
    agent.attachments.create(tool=ToolRecord.objects.get(name="search_memory"), as_context=True)
    model.script(say("Colour."))
    ask("Write a slogan.", user=user, agent="Writer")
    assert "British spelling" in json.dumps(model.requests[0])


def test_matches_come_first_and_the_rest_is_paged(user):
    for text in ["Headings are short.", *map(str, range(25))]:
        Note.objects.create(user=user, text=text)
    assert found(user, query="a heading")[:2] == ["Headings are short.", "24"]
    assert found(user, offset=20) == ["4", "3", "2", "1", "0", "Headings are short."]


def test_notes_are_private(user, superuser, make_user):
    made = call_tool("remember", {"text": "Mine"}, user=user)
    assert found(superuser) == []
    assert call_tool("forget", made.result, user=superuser).status == "failed"
    assert not may_see_call(made, make_user("auditor", "aitools.view_call"))
    assert undo(made, user=superuser).status == "denied"
    assert found(user) == ["Mine"]


def test_undo(user):
    made = call_tool("remember", {"text": " Mine "}, user=user)
    forgotten = call_tool("forget", made.result, user=user)
    assert found(user) == []
    assert undo(made, user=user).status == "conflict"
    undo(forgotten, user=user)
    assert found(user) == ["Mine"]
    undo(made, user=user)
    assert found(user) == []


def test_bad_notes_are_refused(user):
    def error(text):
        return json.dumps(call_tool("remember", {"text": text}, user=user).result)

    Note.objects.bulk_create(Note(user=user, text=str(number)) for number in range(MAX_NOTES))
    assert "empty" in error(" ")
    assert "already" in error("7")
    assert "500" in error("x" * 501)
    assert "full" in error("One more")
    assert "no such note" in call_tool("forget", {"id": 10**30}, user=user).result["error"]
    assert Note.objects.count() == MAX_NOTES


def test_with_memory_off_no_tool_is_offered(model, user):
    MemoryOptOut.objects.create(user=user)
    model.script(say("Hello."))
    ask("Hello.", user=user)
    assert not model.requests[0].get("tools")
    assert call_tool("search_memory", {}, user=user).status == "denied"
