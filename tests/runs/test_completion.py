import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import AnonymousUser
from django.db import connection
from django.urls import reverse

from aitools.api import Refused, ask, complete
from aitools.models import Agent, Call, Conversation, HouseStyle, Quota, Run
from aitools.providers import Image, InvalidAnswer, RateLimited
from aitools.testing.scripted_server import fail, say, truncated

TITLE = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}


@pytest.fixture
def ann(make_user):
    return make_user("ann", "aitools.use_chat")


def test_it_is_one_request_without_tools_and_is_logged_and_counted(model, ann, admin_client):
    model.script(say("Oak tables."))
    assert complete("Shorten this", user=ann, purpose="shorten") == "Oak tables."
    [request] = model.requests
    assert "tools" not in request
    assert request["messages"][-1] == {"role": "user", "content": "Shorten this"}
    call = Call.objects.get()
    assert (call.tool_name, call.user, call.status) == ("shorten", ann, "succeeded")
    assert (call.arguments, call.result) == ({"text": "Shorten this"}, {"answer": "Oak tables."})
    assert call.run.status == "completed"
    assert min(call.run.input_tokens, call.run.output_tokens) > 0
    assert not Conversation.objects.exists()
    page = admin_client.get(reverse("admin:aitools_call_change", args=[call.pk]))
    assert "Oak tables." in page.text
    usage = admin_client.get(reverse("admin:aitools_run_changelist")).context["totals"]
    assert usage["written"] == call.run.output_tokens


@pytest.mark.parametrize(
    ("schema", "answer"),
    [
        (TITLE, {"title": "Oak"}),
        ({"type": "array", "items": {"type": "integer"}}, [1, 2]),
        ({"$defs": {"word": {"type": "string"}}, "items": {"$ref": "#/$defs/word"}}, ["a"]),
    ],
)
def test_with_a_schema_it_gives_the_parsed_answer(model, ann, schema, answer):
    model.script(say(json.dumps(answer)))
    assert complete("Go", user=ann, schema=schema) == answer


@pytest.mark.parametrize(
    ("step", "schema"), [(say('{"name": 1}'), TITLE), (truncated(say("Half a")), None)]
)
def test_a_bad_answer_raises_and_its_tokens_count(model, ann, step, schema):
    model.script(step)
    with pytest.raises(InvalidAnswer):
        complete("Go", user=ann, schema=schema)
    assert (Call.objects.get().status, Run.objects.get().status) == ("failed", "failed")
    assert Run.objects.get().output_tokens > 0


def test_a_rate_limit_comes_through(model, ann, configure):
    configure(PROVIDERS={"default": model.provider_settings(RETRIES=0)})
    model.script(fail(429, "Slow down", headers={"Retry-After": "7"}))
    with pytest.raises(RateLimited) as raised:
        complete("Go", user=ann)
    assert raised.value.retry_after == 7
    assert Call.objects.get().status == "failed"


@pytest.mark.parametrize(
    ("switches", "arguments"),
    [
        ({"ENABLED": False}, {}),
        ({"DISABLED_TOOLS": ["complete"]}, {"purpose": "translate"}),
        ({"DISABLED_TOOLS": ["translate"]}, {"purpose": "translate"}),
        ({"MAX_MESSAGE_SIZE": 1}, {}),
        ({}, {"text": " "}),
        ({}, {"user": None}),
        ({}, {"user": AnonymousUser()}),
        ({}, {"agent": "Private"}),
        ({}, {"schema": {"type": "word"}}),
        ({}, {"images": [Image(media_type="image/png", data=b"x")]}),
    ],
)
def test_a_refusal_sends_and_stores_nothing(model, ann, configure, switches, arguments):
    Agent.objects.create(name="Private")
    configure(**switches)
    with pytest.raises(Refused):
        complete(**{"text": "Go", "user": ann} | arguments)
    assert (model.requests, Run.objects.count(), Call.objects.count()) == ([], 0, 0)


def test_rights_are_read_afresh(model, ann):
    assert ann.has_perm("aitools.use_chat")
    ann.user_permissions.clear()
    with pytest.raises(Refused, match="may not use"):
        complete("Go", user=ann)


def test_it_shares_the_quota_with_the_chat(model, ann):
    Quota.objects.create(user=ann, daily_tokens=1)
    model.script(say("One"))
    complete("Go", user=ann)
    for function in (complete, ask):
        with pytest.raises(Refused, match="quota"):
            function("Go", user=ann)


def test_it_carries_the_agent_instructions_style_and_images(model, superuser, configure):
    configure(PROVIDERS={"default": model.provider_settings(IMAGES=True)})
    Agent.objects.create(name="Writer", prompt="You write.", model="small", temperature=0.5)
    HouseStyle.objects.create(language="de", rules="Say Sie.")
    HouseStyle.objects.create(language="fr", rules="Say vous.")
    model.script(say("Gut"))
    image = Image(media_type="image/png", data=b"x")
    more = {"instructions": "Be brief.", "language": "de", "images": [image]}
    complete("Go", user=superuser, agent="Writer", **more)
    [request] = model.requests
    assert request["messages"][0]["content"] == "You write.\n\nBe brief.\n\nHouse style:\nSay Sie."
    assert image.as_url() in json.dumps(request["messages"][1])
    assert (request["model"], request["temperature"]) == ("small", 0.5)


@pytest.mark.django_db(transaction=True)
def test_eight_wait_at_once_and_leave_the_user_their_chats(model, ann, configure):
    configure(MAX_RUNS_PER_USER=1, MESSAGES_PER_MINUTE=1)
    together = threading.Barrier(8, timeout=20)

    def work(number):
        try:
            return complete(f"Text {number}", user=ann)
        finally:
            connection.close()

    model.respond_with(lambda body: (together.wait(), say(body["messages"][-1]["content"]))[1])
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [f"Text {number}" for number in range(8)]
    model.script(say("Hello"))
    assert ask("Hi", user=ann).text == "Hello"
