"""Ways in which real servers depart from the APIs, as their users have reported them."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aitools.providers import (
    AssistantMessage,
    CallRejected,
    ContextFull,
    Provider,
    ProviderError,
    Request,
    ToolCall,
    ToolDefinition,
    UserMessage,
    transport,
)
from aitools.providers.chat import ChatStep
from aitools.testing.scripted_server import calls, fail, raw, say

STREAMS = Path(__file__).parent / "streams"
A, B = '{"query":"a"}', '{"query":"b"}'


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def piece(name=None, arguments=None, **fields):
    return chunk(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


def stream(*events, finish="tool_calls"):
    return raw(*events, chunk(finish), "data: [DONE]\n\n")


def output(*items):
    done = [{"type": "response.output_item.done", "item": item} for item in items]
    return raw(*done, {"type": "response.completed", "response": {}})


def found(reply):
    return [(call.name, call.arguments) for call in reply.message.calls]


def sent_assistant(chat):
    return next(message for message in chat.sent["messages"] if message["role"] == "assistant")


def body_for(base_url, messages=(), **request):
    """The body that would go to a host which tests must not reach."""
    provider = Provider.from_settings("default", {"BASE_URL": base_url, "MODEL": "m"})
    return ChatStep(provider, Request(system="", messages=list(messages), **request), print).body()


def sent_schema(chat, parameters):
    chat.step(say("Hi."), tools=[ToolDefinition(name="t", description="", parameters=parameters)])
    return chat.sent["tools"][0]["function"]["parameters"]


# Assembling the stream.

TWO_CALLS = {
    "no index": [
        piece("find", '{"query"', id="1"),
        piece(arguments=':"a"}'),
        piece("find", B, id="2"),
    ],
    "index always 0": [piece("find", A, id="1", index=0), piece("find", B, id="2", index=0)],
    "index from 1": [piece("find", A, id="1", index=1), piece("find", B, id="2", index=2)],
    "empty ids, no index": [piece("find", A, id=""), piece("find", B, id="")],
    "one id for both": [piece("find", A, id="1", index=0), piece("find", B, id="1", index=1)],
    "empty id and name on continuations": [
        piece("find", "", id="1", index=0),
        piece("", A, id="", index=0),
        piece("find", B, id="2", index=1),
    ],
    "name and id repeated": [
        piece("find", '{"query"', id="1", index=0),
        piece("find", ':"a"}', id="1", index=0),
        piece("find", B, id="2", index=1),
    ],
    "name split": [
        piece("fi", id="1", index=0),
        piece("nd", A, index=0),
        piece("find", B, id="2", index=1),
    ],
    "interleaved": [
        piece("find", id="1", index=0),
        piece("find", id="2", index=1),
        piece(arguments=A, index=0),
        piece(arguments=B, index=1),
    ],
}


@pytest.mark.parametrize("pieces", TWO_CALLS.values(), ids=TWO_CALLS)
def test_calls_are_told_apart(chat, pieces):
    reply = chat.step(stream(*pieces))
    assert found(reply) == [("find", A), ("find", B)]
    assert len({call.id for call in reply.message.calls} - {""}) == 2
    chat.step(say("The server accepts them back."))


@given(st.lists(st.dictionaries(st.text(), st.text()), min_size=1, max_size=3), st.data())
def test_arguments_survive_any_split(values, data):
    provider = Provider(alias="default")
    step = ChatStep(provider, Request(system="", messages=[]), print)
    numbered, repeated = data.draw(st.booleans()), data.draw(st.booleans())
    for index, value in enumerate(values):
        text, place = json.dumps(value), {"index": index} if numbered else {}
        step.read(piece("find", id=f"id{index}", **place))
        while text:
            size = data.draw(st.integers(1, len(text)))
            step.read(piece("find" if repeated else None, text[:size], **place))
            text = text[size:]
    step.read(chunk("tool_calls"))
    assert found(step.reply()) == [("find", json.dumps(value)) for value in values]


def test_a_missing_id_is_made_up_in_the_form_that_all_accept(chat):
    reply = chat.step(stream(piece("find", A, id="")))
    assert re.fullmatch("[A-Za-z0-9]{9}", reply.message.calls[0].id)


def test_calls_count_although_the_reason_is_stop(chat):
    reply = chat.step(raw(piece("find", A, id="1"), chunk("stop"), piece("find", B, id="2")))
    assert found(reply) == [("find", A), ("find", B)]


def test_empty_arguments_become_an_empty_object(chat):
    assert found(chat.step(stream(piece("find", "", id="1")))) == [("find", "{}")]


def test_arguments_may_be_an_object(chat):
    chat.step(stream(piece("find", {"query": "ä"}, id="1")))
    chat.step(say("Done."))
    assert sent_assistant(chat)["tool_calls"][0]["function"]["arguments"] == '{"query": "ä"}'


def test_content_filter_chunks_are_skipped(chat):
    annotation = {"choices": [{"finish_reason": None, "content_filter_offsets": {}}]}
    first = {"choices": [], "prompt_filter_results": []}
    assert chat.step(raw(first, chunk(content="Hi"), chunk("length"), annotation)).truncated


def test_only_text_parts_of_a_content_list_are_shown(chat):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Okay"}]}
    parts = chunk(content=[thinking, {"type": "text", "text": "Hi"}])
    assert chat.step(stream(parts, chunk(content="!"), finish="stop")).message.text == "Hi!"


def test_keep_alives_and_line_separators_do_not_break_the_stream(chat):
    text = json.dumps(chunk(content="a\u2028b\x85c"), ensure_ascii=False)
    events = ("data: ping\n\n", "data:\n\n", ": comment\n\n", f"data: {text}\r\n\r\n")
    assert chat.step(stream(*events, finish="stop")).message.text == "a\u2028b\x85c"


@pytest.mark.parametrize("wrapper", ["<tool_call>\n%s\n</tool_call>", "%s"])
def test_a_call_written_as_text_is_reported_and_not_run(talk, wrapper):
    with pytest.raises(CallRejected, match="tool-call parser"):
        talk.step(say(wrapper % '{"name": "find", "arguments": {}}'))


@pytest.mark.parametrize(
    "text",
    ['It says {"name": "find", "arguments": {}}', '{"name": "other", "arguments": {}}'],
)
def test_text_that_only_resembles_a_call_is_text(chat, text):
    assert chat.step(say(text)).message.text == text


# Failures that look like success.


@pytest.mark.parametrize(
    "failure",
    [{"error": {"code": 502, "message": "Upstream died"}, **chunk("error")}, chunk("error")],
)
def test_an_error_inside_the_stream_gives_no_calls(chat, failure):
    with pytest.raises(ProviderError, match="failed to answer"):
        chat.step(raw(piece("find", A, id="1"), failure))


@pytest.mark.parametrize(
    "failure",
    [
        {"type": "error", "message": "Upstream died"},
        {"type": "response.failed", "response": {"error": {"message": "Upstream died"}}},
    ],
)
def test_an_error_inside_a_responses_stream(responses, failure):
    with pytest.raises(ProviderError, match="Upstream died"):
        responses.step(raw(failure))


def test_done_without_a_finish_reason_is_incomplete(chat):
    with pytest.raises(ProviderError, match="cut off"):
        chat.step(raw(piece("find", A, id="1"), "data: [DONE]\n\n"))


def test_broken_arguments_are_neither_repaired_nor_sent_back(talk):
    assert found(talk.step(calls(("find", '{"value": ')))) == [("find", '{"value":')]
    talk.step(say("Sorry."))
    assert "'arguments': '{}'" in str(talk.sent)


REJECTED = {"error": {"code": "tool_use_failed", "message": "Bad call", "failed_generation": "x"}}


@pytest.mark.parametrize("answer", [fail(400, body=REJECTED), raw(REJECTED)])
def test_a_call_that_the_provider_rejects_is_the_models_mistake(chat, answer):
    with pytest.raises(CallRejected, match="Bad call"):
        chat.step(answer)


@pytest.mark.parametrize(
    "answer",
    [
        fail(400, "Too long.", code="context_length_exceeded"),
        fail(400, body={"error": {"type": "exceed_context_size_error", "n_ctx": 4096}}),
        fail(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        fail(400, "This model's maximum context length is 8192 tokens."),
        fail(500, "no user query found in messages"),
    ],
)
def test_a_full_context_is_recognised_and_not_retried(talk, answer):
    with pytest.raises(ContextFull, match="new chat"):
        talk.step(answer, settings={"RETRIES": 2})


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
    assert not talk.sent.keys() & {"temperature", "top_p", "tools", "tool_choice", "max_tokens"}


def test_options_take_each_apis_names(chat, responses):
    options = {"max_tokens": 9, "reasoning_effort": "low", "temperature": 0}
    chat.step(say("Hi."), options=options)
    assert options.items() <= chat.sent.items()
    responses.step(say("Hi."), options=options)
    renamed = {"max_output_tokens": 9, "reasoning": {"effort": "low"}, "temperature": 0}
    assert renamed.items() <= responses.sent.items()
    assert body_for("https://api.openai.com/v1", options=options)["max_completion_tokens"] == 9


def test_a_server_that_refuses_stream_options_is_not_asked_again(chat, monkeypatch):
    monkeypatch.setattr(transport, "_refusing_stream_options", set())
    refusal = {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]}
    chat.step(fail(422, body=refusal), calls(("find", {})))
    chat.step(say("Done."))
    assert ["stream_options" in body for body in chat.server.requests] == [True, False, False]


def test_schemas_are_sent_in_the_subset_that_all_understand(chat):
    properties = {
        "note": {"type": ["string", "null"], "maxLength": 100_000},
        "tags": {"type": ["array", "null"], "items": {"type": "string", "maxLength": 5000}},
        "maxLength": {"type": "number", "exclusiveMinimum": 0, "default": {"maxLength": 1}},
    }
    schema = {"$schema": "x", "type": "object", "additionalProperties": False}
    assert sent_schema(chat, {**schema, "properties": properties}) == {
        "type": "object",
        "properties": {
            "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
            "tags": {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}]},
            "maxLength": {"type": "number", "default": {"maxLength": 1}},
        },
    }
    assert properties["note"]["maxLength"] == 100_000


def test_a_schema_that_is_changed_in_place_is_sent_anew(chat):
    schema = {"type": "object", "properties": {"kind": {"enum": ["a"]}}}
    sent_schema(chat, schema)
    schema["properties"]["kind"]["enum"].append("b")
    chat.messages.pop()
    assert sent_schema(chat, schema)["properties"]["kind"]["enum"] == ["a", "b"]


def test_one_system_message_and_no_reliance_on_strict_or_tool_choice(chat):
    chat.step(calls(("find", {})))
    chat.step(say("Done."))
    assert [message["role"] for message in chat.sent["messages"]].count("system") == 1
    assert "strict" not in str(chat.sent)
    assert "tool_choice" not in chat.sent


# Streams recorded from llama.cpp.

SALE = '{"title": "Winter Sale", "content": "<h2>Winter Sale</h2><p>All helmets are 20% off.</p>"}'


@pytest.mark.parametrize(
    ("name", "tools", "truncated"),
    [
        ("llama-server-b9222-tool-call", [("create_page", SALE)], False),
        ("xllamacpp-tool-call", [("create_page", SALE)], False),
        ("xllamacpp-truncated", [("create_page", SALE[:39])], True),
        ("xllamacpp-no-arguments", [("get_templates", "{}")], False),
        (
            "xllamacpp-two-calls",
            [("get_weather", f'{{"location": "{town}"}}') for town in ("Leeds", "Paris")],
            False,
        ),
        ("xllamacpp-responses-api", [("find_pages", '{"query": "pricing page"}')], False),
    ],
)
def test_recorded_streams(chat, name, tools, truncated):
    chat.api = "responses" if "responses" in name else "chat"
    reply = chat.step(raw((STREAMS / f"{name}.sse").read_bytes()))
    assert (found(reply), reply.truncated) == (tools, truncated)
    assert reply.input_tokens > reply.output_tokens > 0
    chat.step(say("The server accepts it back."))
