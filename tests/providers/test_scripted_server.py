"""The scripted server has to refuse bad requests, or the tests that use it prove nothing."""

import anthropic
import openai
import pytest

from aitools.testing.scripted_server import calls, say, think

USER = {"role": "user", "content": "Hi"}


def asking(*ids, name="find", arguments="{}"):
    function = {"name": name, "arguments": arguments}
    return {"role": "assistant", "tool_calls": [{"id": id, "function": function} for id in ids]}


def result(id):
    return {"role": "tool", "tool_call_id": id, "content": "x"}


@pytest.fixture
def client(server):
    with openai.OpenAI(base_url=server.url, api_key=server.api_key, max_retries=0) as client:
        yield client


@pytest.mark.parametrize(
    ("messages", "violation"),
    [
        ([USER, asking("1"), USER], "without a result"),
        ([USER, asking("1", "2"), result("1")], "without a result"),
        ([USER, asking("1", "2"), result("2"), result("1")], "out of place"),
        ([USER, asking("1"), result("1"), USER], "Unexpected role"),
        ([USER, asking("1", "1")], "repeated call id"),
        ([USER, asking("1", name="a.b"), result("1")], "Invalid tool name"),
        ([USER, asking("1", arguments="{"), result("1")], "JSONDecodeError"),
        ([{**USER, "mood": "good"}], "Unknown fields: mood"),
        ([USER], "no step left"),
    ],
)
def test_invalid_chats_are_refused(server, client, messages, violation):
    with pytest.raises(openai.BadRequestError, match=violation):
        client.chat.completions.create(model="m", messages=messages, stream=True)
    assert len(server.violations) == 1


@pytest.mark.parametrize(
    ("item", "store", "violation"),
    [
        (USER, True, "would store"),
        ({"type": "function_call_output", "call_id": "1", "output": ""}, False, "out of place"),
        (
            {"type": "function_call", "call_id": "1", "name": "f", "arguments": "{}"},
            False,
            "without",
        ),
        ({"type": "reasoning", "id": "rs_1"}, False, "not found"),
    ],
)
def test_invalid_responses_requests_are_refused(client, item, store, violation):
    with pytest.raises(openai.BadRequestError, match=violation):
        client.responses.create(model="m", input=[item], store=store, stream=True)


def test_the_sdks_own_readers_understand_its_streams(server, client):
    server.respond_with(lambda body: calls(("find", {"query": body["model"]}), text="One moment."))
    with client.chat.completions.stream(model="m", messages=[USER]) as stream:
        message = stream.get_final_completion().choices[0].message
    assert message.content == "One moment."
    assert message.tool_calls[0].function.arguments == '{"query": "m"}'
    server.script(say("The script comes first."))
    *_, last = client.responses.create(model="m", input=[USER], store=False, stream=True)
    assert last.response.output_text == "The script comes first."


USE = {"type": "tool_use", "id": "t1", "name": "find", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "t1", "content": "x"}
TEXT = {"type": "text", "text": "Hi"}
TOOL = {"name": "find", "input_schema": {"type": "object"}}


def turns(assistant, user):
    return {
        "messages": [USER, {"role": "assistant", "content": assistant}, {**USER, "content": user}]
    }


@pytest.fixture
def claude(server):
    url = server.url.removesuffix("/v1")
    with anthropic.Anthropic(base_url=url, api_key=server.api_key, max_retries=0) as client:
        yield client


@pytest.mark.parametrize(
    ("body", "violation"),
    [
        (turns([USE], [TEXT]), "without a result"),
        (turns([USE], [TEXT, RESULT]), "without a result"),
        (turns([TEXT], [RESULT]), "out of place"),
        (turns([{**USE, "id": "a.b"}], [RESULT]), "Invalid call id"),
        (turns([{**USE, "input": "{}"}], [RESULT]), "not an object"),
        (turns([{**TEXT, "text": " "}], [TEXT]), "blank"),
        (turns([{"type": "thinking", "thinking": "a", "signature": "b"}], [TEXT]), "signature"),
        (turns([TEXT], [{**TEXT, "cache_control": {"type": "ephemeral"}}] * 5), "At most 4"),
        ({"messages": [{**USER, "role": "system"}]}, "Unexpected role"),
        ({"tools": [{**TOOL, "defer_loading": True}]}, "need a search tool"),
        ({"tools": [{**TOOL, "input_schema": {"type": "object", "anyOf": []}}]}, "at the top"),
        ({"output_config": {"format": {"schema": {"type": "object"}}}}, "open object"),
    ],
)
def test_invalid_messages_are_refused(claude, body, violation):
    with pytest.raises(anthropic.BadRequestError, match=violation):
        claude.messages.create(model="m", max_tokens=9, stream=True, **{"messages": [USER], **body})


def test_anthropics_own_reader_understands_its_stream(server, claude):
    server.script(think("Hm.", calls(("find", {"query": "a"}), text="One moment.")))
    with claude.messages.stream(model="m", max_tokens=9, messages=[USER]) as stream:
        thinking, text, call = stream.get_final_message().content
    assert (thinking.thinking, text.text, call.input) == ("Hm.", "One moment.", {"query": "a"})
