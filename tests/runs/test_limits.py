from datetime import timedelta

import pytest
from django.contrib.auth.models import AnonymousUser, Group
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from aitools.api import Refused, ask
from aitools.models import Agent, Conversation, Quota, Run
from aitools.providers import AssistantMessage, ToolCall, UserMessage
from aitools.runs.fitting import shorten, size_of
from aitools.runs.lifecycle import start_run
from aitools.testing import calls, fail, say
from tests.runs.wire import outcomes, results
from tests.sign_tools import READ


def test_who_may_not_ask(painter, make_user):
    Agent.objects.create(name="Closed")
    outsider = make_user("outsider", "aitools.use_chat", is_staff=False)
    for user in (make_user("staff"), outsider, AnonymousUser(), None):
        with pytest.raises(Refused, match="may not use the assistant"):
            ask("Hello.", user=user)
    with pytest.raises(Refused, match="may not use the agent"):
        ask("Hello.", user=painter, agent="Closed")
    with pytest.raises(Refused, match="no agent"):
        ask("Hello.", user=painter, agent="Nobody")
    assert not Conversation.objects.exists()


@pytest.mark.parametrize(("text", "why"), [(" \n", "Write a message"), ("x" * 32_001, "32000")])
def test_messages_that_are_refused(painter, text, why):
    with pytest.raises(Refused, match=why):
        ask(text, user=painter)


def test_the_rate_limit_says_when_it_lifts(painter, model, configure):
    configure(MESSAGES_PER_MINUTE=2)
    model.respond_with(lambda body: say("Hi."))
    first, _ = ask("1", user=painter), ask("2", user=painter)
    with pytest.raises(Refused, match=r"again in \d+ second"):
        ask("3", user=painter)
    Run.objects.filter(pk=first.pk).update(created_at=timezone.now() - timedelta(seconds=61))
    assert ask("3", user=painter).status == "completed"


def test_runs_at_once(painter, configure):
    configure(MAX_RUNS_PER_USER=2)
    run = start_run("1", user=painter)
    with pytest.raises(Refused, match="still at work"):
        start_run("2", user=painter, conversation=run.conversation)
    start_run("2", user=painter)
    with pytest.raises(Refused, match="Too many"):
        start_run("3", user=painter)
    Run.objects.update(heartbeat_at=timezone.now() - timedelta(hours=1))
    assert start_run("3", user=painter, conversation=run.conversation).status == "queued"


def test_the_quota_stops_a_run_and_refuses_the_next(painter, model):
    Quota.objects.create(daily_tokens=20)
    model.respond_with(lambda body: calls(READ))
    run = ask("Go.", user=painter)
    assert (run.steps, "quota" in run.error) == (2, True)
    with pytest.raises(Refused, match=r"starts afresh on .*midnight UTC"):
        ask("Go.", user=painter)
    Run.objects.update(created_at=timezone.now() - timedelta(days=1))
    assert ask("Go.", user=painter).steps == 2


def test_own_quota_wins_then_the_largest_of_the_groups(painter, model):
    model.respond_with(lambda body: calls(READ))
    Quota.objects.create(daily_tokens=1000)
    for tokens in (15, 45):
        Quota.objects.create(group=painter.groups.create(name=tokens), daily_tokens=tokens)
    Quota.objects.create(group=Group.objects.create(name="Others"), daily_tokens=900)
    assert ask("Go.", user=painter).steps == 3
    Run.objects.all().delete()
    Quota.objects.create(user=painter, daily_tokens=0)
    with pytest.raises(Refused, match="quota"):
        ask("Go.", user=painter)


def test_too_many_calls_in_a_step(painter, model, configure):
    configure(MAX_CALLS_PER_STEP=2)
    model.script(calls(READ, READ, READ))
    run = ask("Go.", user=painter)
    assert ("over 2 calls" in run.error, outcomes(run)) == (True, [])


def test_the_deadline(painter, model, configure):
    configure(RUN_TIMEOUT=0.3)
    model.script(say("word " * 1000, delay=0.05))
    assert "too long" in ask("Go.", user=painter).error


def test_old_results_are_shortened_first_and_the_run_says_so(painter, model, configure):
    configure(PROVIDERS={"default": model.provider_settings(CONTEXT_TOKENS=4000)})
    long_read = calls(("read_sign", {"times": 200}))
    model.script(long_read, long_read, say("Read."), long_read, say("Read again."))
    first = ask("First.", user=painter)
    second = ask("Second.", user=painter, conversation=first.conversation)
    assert (first.shortened, second.shortened) == (False, True)
    assert ["text" in result for result in results(model.requests[-1])] == [False, True, True]
    assert all("text" in call.result for call in first.calls.all())


def test_a_full_context_is_retried_with_less_and_then_explained(painter, model):
    full = fail(400, "Too long.", code="context_length_exceeded")
    model.script(say("word " * 500), full, say("Fine."), full, full)
    conversation = ask("First.", user=painter).conversation
    assert ask("Second.", user=painter, conversation=conversation).text == "Fine."
    assert len(model.requests[-1]["messages"]) == 2
    assert "Start a new chat" in ask("Third.", user=painter).error


texts = st.integers(0, 3000).map("x".__mul__)
tool_calls = st.builds(ToolCall, id=st.just(""), name=st.just("t"), arguments=texts, result=texts)
steps = st.builds(AssistantMessage, text=texts, calls=st.lists(tool_calls, max_size=3))
turns = st.tuples(st.builds(UserMessage, text=texts), st.lists(steps, max_size=3))


@given(st.lists(turns, min_size=1, max_size=5), st.integers(0, 30_000))
def test_shortening_keeps_the_last_turn_and_whole_turns(turns, room):
    messages = [message for question, steps in turns for message in (question, *steps)]
    before, last_turn = size_of(messages), [turns[-1][0], *turns[-1][1]]
    assert shorten(messages, room) == (size_of(messages) < before)
    assert isinstance(messages[0], UserMessage)
    assert messages[-len(last_turn) :] == last_turn
    assert size_of(messages) <= room or len(messages) == len(last_turn)
    assert before > room or size_of(messages) == before
