"""The scripted server has to refuse bad requests, or the tests that use it prove nothing."""

import openai
import pytest

from aitools.testing.scripted_server import calls, say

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
