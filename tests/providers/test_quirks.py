"""Ways in which real servers' replies depart from the APIs, as their users have reported them."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aitools.providers import (
    CallRejected,
    ContextFull,
    ProviderError,
    Request,
)
from aitools.providers.backends.chat import ChatReader
from aitools.testing.scripted_server import calls, fail, raw, say
from tests.providers.replies import A, B, chunk, found, piece, sent_assistant, stream

STREAMS = Path(__file__).parent / "streams"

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
    step = ChatReader(Request(system="", messages=[]), "", print)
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


@pytest.mark.parametrize("streamed", [True, False])
def test_two_messages_of_one_response_are_two_paragraphs(responses, streamed):
    events = []
    for text in ("I will look.", "Found it."):
        item = {"type": "message", "content": [{"type": "output_text", "text": text}]}
        events += [{"type": "response.output_text.delta", "delta": text}] * streamed
        events.append({"type": "response.output_item.done", "item": item})
    reply = responses.step(raw(*events, {"type": "response.completed", "response": {}}))
    assert reply.message.text == "".join(responses.shown) == "I will look.\n\nFound it."


@pytest.mark.parametrize(
    ("written", "details"),
    [(50, {"reasoning_tokens": 30}), (20, {"reasoning_tokens": 30}), (20, {})],
)
def test_reasoning_is_counted_as_output_wherever_it_is_listed(chat, responses, written, details):
    def usage(input, output):
        return {
            f"{input}_tokens": 100,
            f"{input}_tokens_details": {"cached_tokens": 60},
            f"{output}_tokens": written,
            f"{output}_tokens_details": details,
            "total_tokens": 150,
        }

    end = {"type": "response.completed", "response": {"usage": usage("input", "output")}}
    for reply in (
        chat.step(stream({"usage": usage("prompt", "completion")})),
        responses.step(raw(end)),
    ):
        assert (reply.input_tokens, reply.cached_tokens) == (100, 60)
        assert (reply.output_tokens, reply.reasoning_tokens) == (50, 30)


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


def test_counts_and_done_finish_a_stream_that_gives_no_reason(chat):
    events = (piece("find", A, id="1"), {"choices": [], "usage": {"completion_tokens": 5}})
    with pytest.raises(ProviderError, match="cut off"):
        chat.step(raw(*events))
    assert found(chat.step(raw(*events, "data: [DONE]\n\n"))) == [("find", A)]


def test_done_alone_is_incomplete(chat):
    with pytest.raises(ProviderError, match="cut off"):
        chat.step(raw(piece("find", A, id="1"), "data: [DONE]\n\n"))


def test_broken_arguments_are_neither_repaired_nor_sent_back(talk):
    assert found(talk.step(calls(("find", '{"value": ')))) == [("find", '{"value":')]
    talk.step(say("Sorry."))
    assert re.search("'arguments': '{}'|'input': {}", str(talk.sent))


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
        fail(429, "Request too large for gpt-4o (TPM): Limit 30000, Requested 37313."),
        fail(400, "This model's maximum prompt length is 131072 but the request has 140000."),
        fail(400, "The number of tokens to keep is greater than the context length."),
        fail(400, "input length and `max_tokens` exceed context limit: 190000 + 16000 > 200000"),
        fail(400, "Input is too long for requested model."),
        raw({"type": "error", "error": {"message": "Context size has been exceeded."}}),
        fail(500, "no user query found in messages"),
    ],
)
def test_a_full_context_is_recognised_and_not_retried(talk, answer):
    with pytest.raises(ContextFull, match="new chat"):
        talk.step(answer, settings={"RETRIES": 2})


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
        ("xllamacpp-anthropic-api", [("get_price", '{"item": "chair"}')], False),
        ("ollama-chat-api", [("get_price", '{"item":"chair"}')], False),
        ("ollama-responses-api", [("get_price", '{"item":"chair"}')], False),
        ("ollama-anthropic-api", [("get_price", '{"item":"chair"}')], False),
    ],
)
def test_recorded_streams(chat, name, tools, truncated):
    chat.api = next((api for api in ("responses", "anthropic") if api in name), "chat")
    reply = chat.step(raw((STREAMS / f"{name}.sse").read_bytes()))
    assert (found(reply), reply.truncated) == (tools, truncated)
    assert reply.input_tokens > reply.output_tokens > 0
    chat.step(say("The server accepts it back."))
