import json
import time

import pytest
from guardian.shortcuts import assign_perm
from jsonschema import Draft202012Validator

from aitools import api
from aitools.models import Agent, ToolRecord
from aitools.providers import (
    Provider,
    ProviderError,
    Request,
    ToolDefinition,
    UserMessage,
    get_provider,
)
from aitools.testing import say

PAINT = ToolDefinition(
    name="paint",
    description="Paint a sign.",
    parameters={
        "type": "object",
        "properties": {"sign": {"type": "string"}, "coats": {"type": "integer"}},
        "required": ["sign"],
    },
)


@pytest.fixture(autouse=True)
def forced(model, configure, settings):
    provider = settings.AITOOLS["PROVIDERS"]["default"] | {"API": "chat", "FORCE_CHOICE": True}
    configure(PROVIDERS={"default": provider})


def step(on_text=lambda text: None, **more):
    request = Request(system="Be brief.", messages=[UserMessage(text="Hi")], tools=[PAINT], **more)
    return get_provider().stream(request, on_text, time.monotonic() + 30).message


def allows(request, value):
    return Draft202012Validator(request["response_format"]["json_schema"]["schema"]).is_valid(value)


def test_a_call_is_read_from_the_json_and_none_of_it_is_shown(model):
    model.script(say('{"paint": {"sign": "Tür", "coats": 2}}'))
    shown = []
    [call] = step(shown.append).calls
    assert (call.name, json.loads(call.arguments)) == ("paint", {"sign": "Tür", "coats": 2})
    assert not any(shown)
    assert "tools" not in model.requests[0]
    assert (
        "- paint {sign, coats? integer}: Paint a sign."
        in model.requests[0]["messages"][0]["content"]
    )


def test_an_answer_streams_as_plain_words_wherever_it_is_cut(model):
    text = 'A "red" sign\nin Köln 🎨\\'
    model.script(say(list(f"```json\n{json.dumps({'answer': text}, indent=1)}\n```")))
    shown = []
    assert step(shown.append).text == "".join(shown) == text


def test_choices_narrow_the_grammar_and_leave_the_prompt_alone(model):
    model.script(*[say('{"answer": "Hi"}')] * 4)
    step()
    step(choices={"paint": {"sign": ["Door"]}})
    step(choices={"paint": {"sign": []}})
    step(must_answer=True)
    steps = [
        {"answer": "Hi"},
        {"paint": {"sign": "Door"}},
        {"paint": {"sign": "Roof"}},
        "Done.",
        {},
    ]
    assert [sum(allows(sent, each) for each in steps) for sent in model.requests] == [3, 2, 1, 1]
    assert all(sent["messages"][0] == model.requests[0]["messages"][0] for sent in model.requests)


def test_an_optional_argument_without_choices_cannot_be_given(model):
    model.script(say('{"answer": "Hi"}'))
    step(choices={"paint": {"coats": []}})
    assert allows(model.requests[0], {"paint": {"sign": "Door"}})
    assert not allows(model.requests[0], {"paint": {"sign": "Door", "coats": 2}})


def test_a_server_that_ignores_the_schema_is_named_as_the_cause(model):
    model.script(say("I changed it."))
    with pytest.raises(ProviderError, match="FORCE_CHOICE"):
        step()


def test_the_last_step_keeps_the_prompt_and_allows_only_an_answer(model, superuser):
    agent = Agent.objects.create(name="Reader", max_steps=2)
    agent.attachments.create(tool=ToolRecord.objects.get(name="get_resources"))
    assign_perm("aitools.use_agent", superuser, agent)
    model.script(say('{"get_resources": {}}'), say('{"answer": "None."}'))
    assert api.ask("Which pages?", user=superuser, agent=agent).text == "None."
    first, last = model.requests
    assert last["messages"][:2] == first["messages"]
    assert last["messages"][2] == {"role": "assistant", "content": '{"get_resources": {}}'}
    assert last["messages"][3]["content"].startswith('Result of get_resources: {"results": []}')
    assert (allows(first, {"get_resources": {}}), allows(last, {"get_resources": {}})) == (
        True,
        False,
    )


def test_it_needs_chat_completions():
    given = {"API": "responses", "FORCE_CHOICE": True}
    assert Provider.from_settings("x", given).check() == ['FORCE_CHOICE needs "API": "chat".']
