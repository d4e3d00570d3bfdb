"""What the model is told of the conversation so far."""

import pytest
from guardian.shortcuts import assign_perm

from aitools.api import ask, decide
from aitools.calls.approval import Decision
from aitools.models import Agent, ToolRecord, Upload
from aitools.runs.execution import execute_run
from aitools.runs.lifecycle import cancel_run, correct_call, decide_run, retry_run, start_run
from aitools.testing import calls, fail, say
from tests.runs.wire import results, tool_names
from tests.sign_tools import READ, paint
from tests.testapp.models import Brand


def last_lines(model):
    """The role and the last line of each message after the system's."""
    messages = model.requests[-1]["messages"][1:]
    return [(m["role"], (m["content"] or "").rpartition("\n")[2]) for m in messages]


def retried(run, user):
    again = retry_run(run, user=user)
    execute_run(again.pk)
    again.refresh_from_db()
    return again


def test_an_answer_outlasts_a_retry_that_fails_and_gives_way_to_one_that_works(painter, model):
    model.script(say("One."), fail(401), say("Two."), say("Three."), say("Four."))
    first = ask("Count.", user=painter)
    assert retried(first, painter).status == "failed"
    assert first.text == "One."
    second = ask("Go on.", user=painter, conversation=first.conversation)
    assert ("assistant", "One.") in last_lines(model)
    retried(second, painter)
    ask("More.", user=painter, conversation=first.conversation)
    assert [text for role, text in last_lines(model) if role == "assistant"] == ["One.", "Three."]
    assert second.text == "Two."


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_stopped_message_is_not_joined_to_the_next(painter, model, configure, api):
    configure(PROVIDERS={"default": model.provider_settings(api)})
    model.script(say("Hello."))
    cancel_run(stopped := start_run("Delete it all.", user=painter), user=painter)
    ask("Hello?", user=painter, conversation=stopped.conversation)
    sent = str(model.requests[-1])
    assert sent.index("Delete it all.") < sent.index("user stopped this") < sent.index("Hello?")


@pytest.mark.parametrize("steps", [[], [calls(READ)]])
def test_a_failed_message_is_marked_as_that(painter, model, steps):
    model.script(*steps, fail(401), say("Hello."))
    ask("Hello?", user=painter, conversation=ask("Go.", user=painter).conversation)
    (role, note), last = last_lines(model)[-2:]
    assert (role, "request failed" in note, last) == ("assistant", True, ("user", "Hello?"))


def test_writing_on_below_a_card_is_no_stop(painter, model):
    model.script(calls(paint("9", "8")), say("Seven, then."))
    ask("No, seven.", user=painter, conversation=ask("Go.", user=painter).conversation)
    assert "stopped" not in str(model.requests[-1])


def test_the_corrected_words_and_the_unticked_changes_are_both_told(painter, model):
    other = Brand.objects.create(name="Shut at 9")
    model.script(calls(paint("9", "8")), say("Done."))
    run = ask("Go.", user=painter)
    correct_call(call := run.calls.get(), paint("9", 'half "7"')[1], user=painter)
    decision = Decision(call.pk, approve=True, unticked=[f"sign {other.pk}"])
    execute_run(decide_run(run, user=painter, decisions=[decision]).pk)
    note = results(model.requests[-1])[0]["note"]
    assert r'"replace": "half \"7\""' in note
    assert "left out 1" in note


def test_the_last_step_has_no_tools_so_the_model_answers(painter, model, configure):
    configure(MAX_STEPS=3)
    model.script(calls(paint("9", "8")), calls(READ), say("Painted, but not checked."))
    run = decide(ask("Go.", user=painter), user=painter, approve=True)
    assert (run.status, run.text) == ("completed", "Painted, but not checked.")
    assert [bool(tool_names(request)) for request in model.requests] == [True, True, False]


def test_a_sub_agent_leaves_its_caller_a_step_to_answer_in(painter, model, configure):
    configure(MAX_STEPS=5)
    assign_perm("aitools.use_agent", painter, Agent.objects.create(name="Reader"))
    fields = {"config": {"agent": "Reader"}, "enabled": True, "is_default": True}
    ToolRecord.objects.create(name="ask_reader", tool_class="ask_agent", **fields)
    model.script(calls(("ask_reader", {"task": "Read."})))
    model.respond_with(lambda body: calls(READ) if "tools" in body else say("So far."))
    run = ask("Go.", user=painter)
    assert (run.status, run.steps) == ("completed", 5)


def test_the_model_is_told_of_a_file_that_no_longer_fits(painter, model, configure):
    configure(PROVIDERS={"default": model.provider_settings(CONTEXT_TOKENS=4000)})
    model.script(say("Read."), say("Please send it again."))
    file = Upload(name="prices.txt", media_type="text/plain", data=b"oak " * 1000)
    execute_run((run := start_run("Read this. " * 700, user=painter, uploads=[file])).pk)
    ask("What did it say?", user=painter, conversation=run.conversation)
    [_system, only] = model.requests[-1]["messages"]
    assert 'and with them the attached files "prices.txt"' in only["content"]


def test_only_the_newest_images_are_sent(painter, model, configure):
    configure(PROVIDERS={"default": model.provider_settings(IMAGES=True)})
    model.respond_with(lambda body: say("Seen."))
    conversation = None
    for number in range(7):
        image = Upload(name=f"{number}.png", media_type="image/png", data=b"png")
        run = start_run("Look.", user=painter, uploads=[image], conversation=conversation)
        execute_run(run.pk)
        conversation = run.conversation
    sent = str(model.requests[-1])
    assert sent.count("data:image/png") == 4
    assert [n for n in range(7) if f'"{n}.png" was left out' in sent] == [0, 1, 2]
