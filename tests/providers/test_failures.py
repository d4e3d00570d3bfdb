import socket
import threading

import pytest

from aitools.providers import ProviderError, RateLimited
from aitools.testing.scripted_server import calls, fail, hold, raw, say
from aitools.testing.scripted_steps import Verbatim

RETRYING = {"RETRIES": 2}


def test_a_wrong_key_says_what_to_do(talk, waits):
    with pytest.raises(ProviderError, match=r"refused the API key.*API_KEY"):
        talk.step(settings={"API_KEY": "wrong", **RETRYING})
    assert waits == []


def test_retry_after_is_honoured(talk, waits):
    reply = talk.step(fail(429, headers={"Retry-After": "7"}), say("Hi."), settings=RETRYING)
    assert (reply.message.text, waits) == ("Hi.", [7])
    assert talk.server.requests[0] == talk.server.requests[1]


@pytest.mark.parametrize(("retry_after", "seconds"), [("3600", 9999), ("30", 20)])
def test_a_wait_that_is_too_long_is_not_taken(chat, waits, retry_after, seconds):
    with pytest.raises(ProviderError, match="too many requests"):
        chat.step(
            fail(429, headers={"Retry-After": retry_after}), settings=RETRYING, seconds=seconds
        )
    assert waits == []


def test_server_errors_are_retried_with_longer_pauses_and_then_reported(talk, waits):
    with pytest.raises(ProviderError, match=r"Try again in a moment\. It said: Third"):
        talk.step(fail(500), fail(503), fail(502, "Third"), settings=RETRYING)
    assert len(waits) == 2
    assert waits[0] < waits[1]


def test_the_caller_can_stop_a_wait(chat):
    def stop(text):
        raise KeyError("stop")

    with pytest.raises(KeyError):
        chat.step(fail(429, headers={"Retry-After": "50"}), settings=RETRYING, on_text=stop)


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (fail(429, code="insufficient_quota"), "no credit"),
        (fail(404, "No such model"), "check MODEL"),
        (fail(307, headers={"Location": "/v1/responses"}), "BASE_URL"),
        (fail(400, "Function tools are not supported. Use /v1/responses."), '"API": "responses"'),
        (fail(400, '"auto" requires --enable-auto-tool-choice'), "not set up for tool calls"),
        (fail(400, "Unsupported parameter: 'temperature'"), "refused the request.*temperature"),
        (fail(400, body=[{"error": {"message": "API key not valid."}}]), "refused the API key"),
        (raw({"choices": [{"finish_reason": "content_filter"}]}), "content filter"),
        (raw('data: {"choices": [\n\n'), "could not be read"),
        (raw({"choices": [{"delta": {"content": 5}}]}), "could not be read"),
        (Verbatim(status=200, body=b"<p>", headers={"Content-Type": "text/html"}), "BASE_URL"),
    ],
)
def test_lasting_failures_are_explained_at_once(chat, answer, advice):
    with pytest.raises(ProviderError, match=advice):
        chat.step(answer, settings=RETRYING)
    assert len(chat.server.requests) == 1


def test_an_echoed_key_is_not_passed_on(chat, configure):
    configure(PROVIDERS={"default": chat.server.provider_settings()})
    with pytest.raises(ProviderError, match=r"Bad header \[secret\]$"):
        chat.step(fail(400, f"Bad header {chat.server.api_key}"))


def test_a_server_that_is_not_running(chat, waits):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        with pytest.raises(ProviderError, match="cannot be reached"):
            chat.step(settings={"BASE_URL": url, **RETRYING})
    assert len(waits) == 2


def test_a_stalled_stream(talk):
    with pytest.raises(ProviderError, match=r"silent for 0\.2 seconds"):
        talk.step(say("Slow", delay=60), settings={"TIMEOUT": 0.2, **RETRYING})


def test_keep_alives_do_not_outlast_the_deadline(talk):
    talk.step(calls(("find", {})))
    with pytest.raises(ProviderError, match="took too long"):
        talk.step(hold("Wait", threading.Event()), seconds=0.3)


def test_nothing_is_sent_after_the_deadline(chat):
    with pytest.raises(ProviderError, match="took too long"):
        chat.step(seconds=-1)
    assert chat.server.requests == []


@pytest.mark.parametrize(
    "answer",
    [say("word " * 300), calls(("find", {"query": "x" * 1200})), calls(*[("find", "")] * 20)],
    ids=["text", "arguments", "calls"],
)
def test_the_size_of_an_answer_is_limited(talk, configure, answer):
    configure(MAX_STREAM_SIZE=1000)
    with pytest.raises(ProviderError, match="limit of 1000"):
        talk.step(answer)
    assert len(talk.step(say("word " * 140)).message.text) == 700


def test_an_endless_line_is_not_kept(chat, configure):
    configure(MAX_STREAM_SIZE=1000)
    with pytest.raises(ProviderError, match="byte limit"):
        chat.step(raw("data: " + "x" * 200_000))


def test_an_error_page_is_read_only_in_part(talk):
    with pytest.raises(ProviderError, match="refused the request") as raised:
        talk.step(Verbatim(status=400, body=b"x" * 3_000_000, headers={}))
    assert len(str(raised.value)) < 500


def test_a_rate_limit_is_told_from_other_failures(talk):
    used = "Rate limit reached on tokens per min (TPM): Limit 30000, Used 29000, Requested 2000."
    with pytest.raises(RateLimited) as raised:
        talk.step(fail(429, f"{used} Please try again in 1.5s."))
    assert raised.value.retry_after == 1.5
    for other in (fail(429, code="insufficient_quota"), fail(503), fail(400, "rate limit")):
        with pytest.raises(ProviderError) as raised:
            talk.step(other)
        assert not isinstance(raised.value, RateLimited)


AZURE_LIMIT = raw(
    {"type": "response.failed", "response": {"error": None}},
    {"type": "error", "error": {"type": "too_many_requests", "message": "Retry after 9 seconds."}},
)


@pytest.mark.parametrize(
    ("api", "answer"),
    [
        ("responses", AZURE_LIMIT),
        ("chat", raw({"error": {"code": 429, "message": "Retry after 9 seconds."}})),
        (
            "anthropic",
            raw({"type": "error", "error": {"type": "rate_limit_error", "message": "Retry in 9s"}}),
        ),
    ],
)
def test_a_rate_limit_inside_a_stream_is_waited_for_and_named(chat, waits, api, answer):
    chat.api = api
    with pytest.raises(RateLimited, match=r"too many requests.*It said: Retry"):
        chat.step(answer)
    assert chat.step(answer, say("Hi."), settings=RETRYING).message.text == "Hi."
    assert waits == [9]


def test_a_failure_without_a_reason_is_not_taken_for_a_cut(responses):
    with pytest.raises(ProviderError, match="failed to answer"):
        responses.step(raw({"type": "response.failed", "response": {"error": None}}))


def test_an_answer_that_has_begun_is_not_begun_again(chat, waits):
    begun = raw({"choices": [{"delta": {"content": "Half"}}]}, {"error": {"code": 502}})
    with pytest.raises(ProviderError, match="failed to answer"):
        chat.step(begun, settings=RETRYING)
    assert waits == []
