"""One request without tools, with or without a schema for its answer."""

import json

import pytest

from aitools.providers import InvalidAnswer, Provider, Request, UserMessage, parse_answer
from aitools.testing.scripted_server import fail, say, truncated
from tests.providers.conftest import FIND

TITLE = {"type": "string", "maxLength": 5}
SCHEMA = {"type": "object", "properties": {"title": TITLE}, "required": ["title"]}
NESTED = {"type": ["object", "null"], "properties": {"title": TITLE}, "required": ["title"]}


def complete(talk, *script, schema=SCHEMA):
    talk.server.script(*script)
    provider = Provider.from_settings("default", talk.server.provider_settings(talk.api))
    messages = [UserMessage(text="Name it.")]
    return provider.complete(
        Request(system="", messages=messages, tools=[FIND], answer_schema=schema)
    )


def format_sent(talk):
    name = {"chat": "response_format", "responses": "text", "anthropic": "output_config"}[talk.api]
    return json.dumps(talk.sent[name]) if name in talk.sent else ""


def test_plain_text(talk):
    reply = complete(talk, say("Oak."), schema=None)
    assert (reply.message.text, reply.input_tokens, format_sent(talk)) == ("Oak.", 10, "")
    assert "tools" not in talk.sent


@pytest.mark.parametrize(
    ("schema", "strict"),
    [
        (SCHEMA, True),
        ({**SCHEMA, "required": []}, False),
        (
            {**SCHEMA, "properties": {"title": TITLE, "seo": NESTED}, "required": ["title", "seo"]},
            True,
        ),
    ],
)
def test_the_schema_is_sent_in_each_apis_form(talk, schema, strict):
    reply = complete(talk, say('{"title": "Oak", "seo": null}'), schema=schema)
    assert parse_answer(reply, schema)["title"] == "Oak"
    assert '"title"' in format_sent(talk)
    assert ('"strict": true' in format_sent(talk)) is (strict and talk.api != "anthropic")


def test_a_refused_schema_goes_into_the_prompt(talk):
    refusal = fail(400, "This response_format type is unavailable now")
    reply = complete(talk, refusal, say('```json\n{"title": "Oak"}\n```'))
    assert parse_answer(reply, SCHEMA) == {"title": "Oak"}
    assert (format_sent(talk), "maxLength" in str(talk.sent)) == ("", True)


@pytest.mark.parametrize(
    ("schema", "answer"),
    [
        ({"type": "array", "items": TITLE}, ["Oak"]),
        ({"type": "object", "additionalProperties": TITLE}, {"a": "Oak"}),
        ({"type": "object", "properties": {"any": {}}}, {"any": 1}),
    ],
)
def test_a_schema_that_cannot_be_enforced_goes_into_the_prompt(talk, schema, answer):
    reply = complete(talk, say(json.dumps(answer)), schema=schema)
    assert parse_answer(reply, schema) == answer
    assert (format_sent(talk), "JSON Schema" in str(talk.sent)) == ("", True)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (say("Here you are."), "JSON"),
        (say('{"title": NaN}'), "JSON"),
        (say(["[" * 100_000]), "JSON"),
        (say('{"title": "Too long"}'), "title: maxLength"),
        (truncated(say('{"title": "Oak"}')), "token limit"),
    ],
)
def test_an_answer_is_checked_against_the_whole_schema(chat, answer, reason):
    reply = complete(chat, answer)
    with pytest.raises(InvalidAnswer, match=reason):
        parse_answer(reply, SCHEMA)
