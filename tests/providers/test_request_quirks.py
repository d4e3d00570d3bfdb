"""What real servers want, or refuse, in a request and its history."""

import json
import re

import pytest

from aitools.providers import (
    AssistantMessage,
    Provider,
    ProviderError,
    Request,
    ToolCall,
    ToolDefinition,
    UserMessage,
)
from aitools.providers.backends.chat import ChatBackend
from aitools.testing.scripted_server import calls, fail, say
from tests.providers.replies import A, B, chunk, output, piece, sent_assistant, stream


def body_for(base_url, messages=(), **request):
    """The body that would go to a host which tests must not reach."""
    provider = Provider.from_settings("default", {"BASE_URL": base_url, "MODEL": "m"})
    return ChatBackend(provider).body(Request(system="", messages=list(messages), **request))


# Replaying history.


def test_own_ids_are_kept_and_a_strangers_are_mapped(chat):
    chat.step(stream(piece("find", A, id="toolu_long-id")))
    chat.step(say("Here."))
    assert sent_assistant(chat)["tool_calls"][0]["id"] == "toolu_long-id"
    chat.messages.pop()
    chat.step(say("There."), alias="mistral")
    assert re.fullmatch("[A-Za-z0-9]{9}", sent_assistant(chat)["tool_calls"][0]["id"])


def test_a_user_never_speaks_straight_after_a_tool(chat):
    chat.step(calls(("find", {})))
    chat.messages.append(UserMessage(text="Stop that."))
    chat.step(say("Yes."))
    roles = [message["role"] for message in chat.sent["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "assistant", "user"]


def test_thought_signatures_come_back_with_their_call(chat):
    signature = {"google": {"thought_signature": "sig"}}
    own_delta = chunk(tool_calls=[{"extra_content": signature}])
    chat.step(stream(piece("find", A, id="1"), own_delta, piece("find", B, id="2")))
    chat.step(say("Done."))
    first, second = sent_assistant(chat)["tool_calls"]
    assert (first["extra_content"], "extra_content" in second) == (signature, False)


def test_gemini_is_told_that_a_strangers_call_has_no_signature():
    history = [AssistantMessage(calls=[ToolCall(id="1", name="find", arguments=A)])]
    gemini = body_for("https://generativelanguage.googleapis.com/v1beta/openai/", history)
    assert "skip_thought_signature_validator" in str(gemini)
    assert "extra_content" not in str(body_for("https://example.com/v1", history))


def test_an_error_body_may_be_a_list(chat):
    with pytest.raises(ProviderError, match="It said: Missing signature"):
        chat.step(fail(400, body=[{"error": {"message": "Missing signature"}}]))


@pytest.mark.parametrize(
    ("elsewhere", "expected"), [({}, "Let me"), ({"alias": "groq"}, None), ({"model": "b"}, None)]
)
def test_reasoning_goes_back_only_to_the_model_that_wrote_it(chat, elsewhere, expected):
    thoughts = (chunk(reasoning_content="Let"), chunk(reasoning_content=" me", reasoning="x"))
    chat.step(stream(*thoughts, piece("find", A, id="1")))
    assert not any(chat.shown)
    chat.step(say("Done."), **elsewhere)
    assert sent_assistant(chat).get("reasoning_content") == expected


def test_reasoning_goes_back_under_its_own_name_unless_that_is_refused(chat):
    chat.step(stream(chunk(reasoning="Let"), chunk(reasoning=" me"), piece("find", A, id="1")))
    chat.step(calls(("find", {})))
    assert sent_assistant(chat)["reasoning"] == "Let me"
    refusal = fail(400, "'messages.2': for 'role:assistant', property 'reasoning' is unsupported")
    chat.step(refusal, say("Done."))
    assert "reasoning" not in sent_assistant(chat)


def test_a_server_that_wants_reasoning_on_every_turn_gets_it_on_examples_too(chat):
    def deepseek(body):
        turns = [message for message in body["messages"] if message["role"] == "assistant"]
        if all(turn.get("reasoning_content") for turn in turns):
            return stream(chunk(reasoning_content="Mine"), piece("find", A, id="1"))
        return fail(400, "The `reasoning_content` in the thinking mode must be passed back.")

    chat.server.respond_with(deepseek)
    chat.messages += [AssistantMessage(text="An example."), UserMessage(text="Now you.")]
    chat.step()
    chat.step()
    thoughts = [m["reasoning_content"] for m in chat.sent["messages"] if m["role"] == "assistant"]
    assert (thoughts, len(chat.server.requests)) == ([" ", "Mine"], 3)


def test_reasoning_details_are_merged(chat):
    text = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "index": 0, "data": "x"}
    fragments = [{**text, "text": "Let"}, {**text, "text": " me", "signature": ""}]
    fragments += [{**text, "signature": "sig"}, sealed]
    chat.step(stream(*(chunk(reasoning_details=[f]) for f in fragments), piece("find", A, id="1")))
    chat.step(say("Done."))
    merged = {**text, "text": "Let me", "signature": "sig"}
    assert sent_assistant(chat)["reasoning_details"] == [merged, sealed]


CALL = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "find", "arguments": A}
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}


def test_a_model_that_does_not_reason_is_asked_for_reasoning_only_once(responses):
    refusal = fail(400, "Encrypted content is not supported with this model.")
    responses.step(refusal, calls(("find", {})), model="gpt-4o")
    responses.step(calls(("find", {})), model="gpt-4o")
    responses.step(say("Done."), model="gpt-5")
    assert ["include" in body for body in responses.server.requests] == [True, False, False, True]


def test_a_workaround_that_does_not_help_is_neither_repeated_nor_kept(responses):
    refusal = fail(400, "Encrypted content is not supported with this model.")
    with pytest.raises(ProviderError, match="Encrypted content"):
        responses.step(refusal, refusal)
    responses.step(say("Hi."))
    assert "include" in responses.sent


def test_reasoning_of_another_account_is_left_out(responses):
    responses.step(output(THOUGHT, CALL))
    responses.step(fail(400, code="invalid_encrypted_content"), say("Done."))
    assert responses.sent["input"][1] == {k: v for k, v in CALL.items() if k != "id"}


def test_reasoning_that_was_not_encrypted_is_dropped(responses):
    responses.step(output({**THOUGHT, "encrypted_content": None}, CALL))
    responses.step(say("Done."))
    assert responses.sent["include"] == ["reasoning.encrypted_content"]
    assert responses.sent["input"][1] == {k: v for k, v in CALL.items() if k != "id"}


def test_output_items_come_back_in_order_without_the_fields_that_are_refused(responses):
    content = [{"type": "output_text", "text": "Looking."}]
    message = {"type": "message", "role": "assistant", "phase": "commentary", "content": content}
    call = {**CALL, "namespace": "pages"}
    reply = responses.step(
        output({**THOUGHT, "status": None}, message, {**call, "created_by": "x"})
    )
    assert reply.message.text == "Looking."
    reply.message.opaque = json.loads(json.dumps(reply.message.opaque))
    reply.message.calls[0].arguments = B  # As a reviewer may correct them.
    responses.step(say("Done."))
    assert responses.sent["input"][1:4] == [THOUGHT, message, {**call, "arguments": B}]


def test_the_providers_own_tool_search(responses):
    search = {"type": "tool_search_call", "execution": "server", "arguments": {"paths": ["rare"]}}
    hits = {"type": "tool_search_output", "execution": "server", "tools": []}
    rare = [ToolDefinition(name="rare", description="Rare.", parameters={"type": "object"})]
    responses.step(output(search, hits, CALL), deferred_tools=rare)
    responses.step(say("Done."), deferred_tools=rare)
    assert [tool.get("defer_loading") for tool in responses.sent["tools"]] == [None, True, None]
    assert responses.sent["input"][1:4] == [search, hits, CALL]


# Requests.


def test_no_option_is_sent_unless_it_is_set(talk):
    talk.step(say("Hi."), tools=[])
    assert not talk.sent.keys() & {"temperature", "top_p", "tools", "tool_choice", "thinking"}
    assert ("max_tokens" in talk.sent) is (talk.api == "anthropic")


def test_options_take_each_apis_names(chat, responses):
    options = {"max_tokens": 9, "reasoning_effort": "low", "temperature": 0}
    chat.step(say("Hi."), options=options)
    assert options.items() <= chat.sent.items()
    responses.step(say("Hi."), options=options)
    renamed = {"max_output_tokens": 9, "reasoning": {"effort": "low"}, "temperature": 0}
    assert renamed.items() <= responses.sent.items()
    assert body_for("https://api.openai.com/v1", options=options)["max_completion_tokens"] == 9


def test_a_server_that_refuses_stream_options_is_not_asked_again(chat):
    refusal = {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]}
    chat.step(fail(422, body=refusal), calls(("find", {})))
    chat.step(say("Done."))
    assert ["stream_options" in body for body in chat.server.requests] == [True, False, False]


def test_one_system_message_and_no_reliance_on_strict_or_tool_choice(chat):
    chat.step(calls(("find", {})))
    chat.step(say("Done."))
    assert [message["role"] for message in chat.sent["messages"]].count("system") == 1
    assert "strict" not in str(chat.sent)
    assert "tool_choice" not in chat.sent
