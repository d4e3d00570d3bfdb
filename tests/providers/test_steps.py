"""What holds on every API."""

import json
import threading

import pytest

from aitools.providers import AssistantMessage, Image, ProviderError, ToolCall, UserMessage
from aitools.testing.scripted_server import calls, cut, hold, say, think, truncated


def test_text_is_streamed_and_counted(talk):
    reply = talk.step(say("Two words\u2028 and 🙂"))
    assert [piece for piece in talk.shown if piece] == ["Two", " words\u2028", " and", " 🙂"]
    assert reply.message.text == "Two words\u2028 and 🙂"
    assert (reply.input_tokens, reply.output_tokens, reply.truncated) == (10, 5, False)


def test_calls_and_results_go_round_on_one_connection(talk):
    reply = talk.step(calls(("find", {"query": "a"}), ("find", {"query": "b"}), text="Looking."))
    assert [call.arguments for call in reply.message.calls] == ['{"query": "a"}', '{"query": "b"}']
    talk.step(calls(("find", {})))
    talk.step(say("Done."))
    assert str(talk.sent).count("result of find") == 3
    assert "Looking." in str(talk.sent)
    assert talk.server.connections == 1


def test_each_request_repeats_the_one_before(talk):
    talk.step(calls(("find", {})))
    talk.step(calls(("find", {})))
    talk.step(say("Done."))
    key = "input" if talk.api == "responses" else "messages"
    # The marks move on at each step, and are no part of what is cached.
    sent = json.dumps(talk.server.requests).replace(', "cache_control": {"type": "ephemeral"}', "")
    _, before, after = json.loads(sent)
    assert after[key][: len(before[key])] == before[key]
    assert after["tools"] == before["tools"]


@pytest.mark.parametrize("other", ["chat", "responses", "anthropic"])
def test_a_conversation_moves_between_apis_and_providers(talk, other):
    talk.step(think("First a.", calls(("find", {"query": "a"}))))
    talk.step(
        think("Then b.", calls(("find", {"query": "b"}))), settings={"API": other}, alias="other"
    )
    assert talk.step(say("Done.")).message.text == "Done."
    assert str(talk.sent).count("result of find") == 2
    assert "Then b." not in str(talk.sent)


def test_an_untidy_history_is_sent_validly(talk):
    broken = [
        ToolCall(id="same", name="no such.tool", arguments='{"a": ', result="bad"),
        ToolCall(id="same", name="", arguments="[1]", result="bad"),
        ToolCall(id="", name="x" * 99, arguments='{"a": NaN}', result="bad"),
    ]
    talk.messages += [
        UserMessage(text="Again \ud800"),
        AssistantMessage(),
        UserMessage(text="And again"),
        AssistantMessage(text="First"),
        AssistantMessage(text="Second", calls=broken),
        UserMessage(text="Never mind"),
    ]
    talk.step(say("Fine."))
    for text in ("Hello", "Again", "And again", "First", "Second", "Never mind"):
        assert text in str(talk.sent)
    assert "NaN" not in str(talk.sent)


@pytest.mark.parametrize("takes_images", [True, False])
def test_images_go_only_to_models_that_take_them(talk, takes_images):
    talk.messages[0].images.append(Image(media_type="image/png", data=b"png"))
    talk.step(say("Seen."), settings={"IMAGES": takes_images})
    assert ("cG5n" in str(talk.sent)) is takes_images


def test_the_token_limit_is_reported(talk):
    assert talk.step(truncated(calls(("find", '{"query": "a')))).truncated


def test_a_cut_stream_gives_no_calls(talk):
    with pytest.raises(ProviderError, match="cut off"):
        talk.step(cut(calls(("find", {}))))


def test_the_caller_can_stop_a_stream_that_sends_no_text(talk):
    def stop(text):
        if talk.shown and not text:
            raise KeyError("stop")
        talk.shown += [text] * bool(text)

    with pytest.raises(KeyError, match="stop"):
        talk.step(hold("Wait", threading.Event()), on_text=stop)
    assert talk.step(say("Next.")).message.text == "Next."


def test_a_held_stream_goes_on_when_released(talk):
    release = threading.Event()
    reply = talk.step(hold("One", release, " two"), on_text=lambda text: text and release.set())
    assert reply.message.text == "One two"
