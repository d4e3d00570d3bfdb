import json
import os
import subprocess
import sys

import pytest
from guardian.shortcuts import assign_perm

from aitools.api import Refused, ask, decide
from aitools.models import Agent, Call, EventBatch, Run, ToolRecord, Upload
from aitools.runs.events import read_events
from aitools.runs.execution import execute_run
from aitools.runs.lifecycle import retry_run, start_run
from aitools.signals import call_finished, call_waiting, run_finished, run_started
from aitools.testing import calls, fail, say
from aitools.testing.scripted_steps import cut, truncated
from tests.runs.wire import outcomes, results, tool_names
from tests.sign_tools import READ, paint, sign


@pytest.fixture
def agent(painter):
    agent = Agent.objects.create(name="Painter", prompt="Be brief.")
    assign_perm("aitools.use_agent", painter, agent)
    return agent


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_read_read_write_approve(painter, model, configure, api):
    configure(PROVIDERS={"default": model.provider_settings(api)})
    model.script(calls(READ, READ, paint("9", "8"), text="Let me look."), say("It says 8 now."))
    run = ask("Open earlier.", user=painter)
    assert (run.status, outcomes(run)) == ("waiting", ["succeeded", "succeeded", "waiting"])
    assert sign() == "Open at 9 on Monday"
    run = decide(Run.objects.get(), user=painter, approve=True)
    assert (run.status, run.text, sign()) == ("completed", "It says 8 now.", "Open at 8 on Monday")
    assert (run.steps, run.input_tokens, run.output_tokens) == (2, 20, 10)
    assert model.connections == 1


def test_a_conversation_moves_between_apis(painter, model, configure):
    model.script(calls(READ), say("Nine."), calls(READ), say("Still nine."), say("Bye."))
    conversation = ask("When?", user=painter).conversation
    for api in ("responses", "chat"):
        configure(PROVIDERS={"default": model.provider_settings(api)})
        assert ask("And now?", user=painter, conversation=conversation).status == "completed"
    assert len(results(model.requests[-1])) == 2


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (("read_sign", {"times": "two"}), '"times": "This must be of type'),
        (("read_sign", {"tims": 2}), '"tims": "There is no such field. Use: query, times.'),
        (("read_sign", '{"times": '), "not valid JSON"),
        (("read_sign", "[1]"), "must be a JSON object"),
        (("read_sign", '{"query": ' + "[" * 5000 + "]" * 5000 + "}"), "nested"),
        (("read_sing", {}), '"tools": ["read_sign", "paint_sign"]'),
        (paint("Sunday", "x"), '"text": "Open at 9 on Monday"'),
    ],
)
def test_the_model_reads_its_mistake_and_corrects_it(painter, model, call, told):
    model.script(calls(call), calls(READ), say("Nine."))
    run = ask("When?", user=painter)
    assert (run.status, outcomes(run)) == ("completed", ["failed", "succeeded"])
    assert told in json.dumps(results(model.requests[1]))


def test_the_budget_counts_across_approvals_and_says_what_was_done(painter, model, configure):
    configure(MAX_STEPS=3)
    model.script(calls(paint("9", "8")), calls(READ, ("nothing", {})), calls(READ))
    run = decide(ask("Go.", user=painter), user=painter, approve=True)
    assert (run.status, len(model.requests)) == ("failed", 3)
    assert "Done: read_sign × 2, paint_sign × 1. Not done: nothing × 1" in run.error
    model.script(say("Finished."))
    assert ask("Go on.", user=painter, conversation=run.conversation).text == "Finished."


@pytest.mark.parametrize("spoil", [cut, truncated])
def test_a_spoilt_stream_runs_nothing_and_the_chat_goes_on(painter, model, spoil):
    model.script(spoil(calls(READ, text="Let me")), say("Hello."))
    run = ask("When?", user=painter)
    assert (run.status, outcomes(run)) == ("failed", [])
    assert ask("Hello?", user=painter, conversation=run.conversation).text == "Hello."


def test_a_retry_after_a_write_does_not_repeat_it(painter, model):
    model.script(calls(paint("9", "99")), fail(500), say("Done."))
    run = decide(ask("Go.", user=painter), user=painter, approve=True)
    assert (run.status, sign()) == ("failed", "Open at 99 on Monday")
    again = retry_run(run, user=painter)
    execute_run(again.pk)
    assert (again.text, sign(), Call.objects.count()) == ("Done.", "Open at 99 on Monday", 1)
    assert model.requests[1] == model.requests[2]
    with pytest.raises(Refused, match="Only the last"):
        retry_run(run, user=painter)


def test_a_retry_replaces_the_answer(painter, model):
    model.script(say("One."), say("Two."))
    execute_run(retry_run(ask("Count.", user=painter), user=painter).pk)
    assert model.requests[0] == model.requests[1]


def test_a_call_written_as_text_is_asked_for_again(painter, model):
    model.script(say('{"name": "read_sign", "arguments": {}}'), calls(READ), say("Nine."))
    assert outcomes(ask("When?", user=painter)) == ["succeeded"]


def test_an_empty_answer_is_a_failure(painter, model):
    model.script(say([]))
    assert "empty answer" in ask("When?", user=painter).error


def test_characters_that_no_database_takes(painter, model):
    bad = "a\x00b\ud800c\\u0000"
    model.script(calls(("read_sign", {"query": bad}), (bad, {}), text=bad), say(bad))
    run = ask(bad, user=painter)
    assert (run.status, run.text) == ("completed", "a\ufffdb\ufffdc\\u0000")
    assert run.calls.get(tool_name="read_sign").result["query"] == run.text
    assert read_events(run)[0][-1]["type"] == "stored"


def test_the_agent_sets_prompt_examples_model_and_only_its_own_options(painter, model, agent):
    agent.model, agent.temperature = "other", 0
    agent.save()
    call = {"tool": "read_sign", "arguments": {"times": 1, "query": "x"}, "result": "Shut"}
    agent.examples.create(question="Open?", calls=[call], answer="No.")
    agent.examples.create(question="Lacking?", calls=[{**call, "tool": "gone"}], answer="Yes.")
    model.script(say("Hi."), say("Hi."))
    ask("Hello.", user=painter, agent="Painter")
    ask("Hello.", user=painter)
    with_agent, without = model.requests
    system, *example, last = with_agent["messages"]
    assert system["content"].endswith("Be brief.")
    assert [m["content"] for m in example] == ["Context: {}\n\nOpen?", None, '"Shut"', "No."]
    assert example[1]["tool_calls"][0]["function"]["arguments"] == '{"query": "x", "times": 1}'
    assert last["content"].endswith("Hello.")
    assert (with_agent["model"], with_agent["temperature"]) == ("other", 0)
    assert not {"temperature", "top_p", "max_tokens"} & without.keys()


def test_each_request_repeats_the_last_as_its_prefix(painter, model):
    model.script(calls(READ), calls(paint("9", "8")), say("Done."), say("Bye."))
    run = decide(ask("Go.", user=painter), user=painter, approve=True)
    ask("Thanks.", user=painter, conversation=run.conversation)
    for earlier, later in zip(model.requests, model.requests[1:], strict=False):
        assert json.dumps(later["tools"]) == json.dumps(earlier["tools"])
        assert json.dumps(later["messages"]).startswith(json.dumps(earlier["messages"])[:-1])


def test_trusted_code_chooses_tools_but_cannot_enable_them(painter, model):
    ToolRecord.objects.filter(name="read_sign").update(is_default=False)
    model.script(calls(paint("9", "8")), say("No."), say("Hi."), say("Hi."))
    assert outcomes(ask("Go.", user=painter, tools=["read_sign", "read_url"])) == ["denied"]
    ask("Go.", user=painter, tools=lambda names: [*names, "read_sign"])
    ask("Go.", user=painter, tools=[])
    assert [tool_names(request) for request in model.requests[1:]] == [
        ["read_sign"],
        ["read_sign", "paint_sign"],
        [],
    ]


def test_chat_works_with_all_tools_switched_off(painter, model, configure):
    configure(ENABLED=False)
    model.script(calls(READ), say("I cannot."))
    run = ask("When?", user=painter)
    assert (run.status, outcomes(run), tool_names(model.requests[0])) == (
        "completed",
        ["denied"],
        [],
    )


def test_context_is_fetched_before_each_message_and_never_by_a_write(painter, model, agent):
    ToolRecord.objects.filter(name="paint_sign").update(skip_approval=True)
    agent.attachments.create(tool=ToolRecord.objects.get(name="read_sign"), as_context=True)
    rules = {"find": {"fixed": "9"}, "replace": {"fixed": "8"}}
    painting = ToolRecord.objects.get(name="paint_sign")
    agent.attachments.create(tool=painting, as_context=True, rules=rules)
    model.script(say("Nine."))
    run = ask("When?", user=painter, agent=agent)
    sent = model.requests[0]["messages"][-1]["content"]
    assert '{"text": "Open at 9 on Monday", "query": "When?"}' in sent
    assert (outcomes(run), sign()) == (["succeeded", "denied"], "Open at 9 on Monday")


def test_page_and_files_reach_the_model_and_the_selection_is_not_kept(painter, model, configure):
    configure(PROVIDERS={"default": model.provider_settings(IMAGES=True)})
    model.script(say("Seen."))
    files = [
        Upload(name="a.txt", media_type="text/plain", data="Grüße".encode()),
        Upload(name="b.png", media_type="image/png", data=b"png"),
    ]
    page = {"label": "About us", "selection": "twelve people"}
    run = start_run("Shorten this.", user=painter, page=page, uploads=files)
    execute_run(run.pk)
    text, image = model.requests[0]["messages"][-1]["content"]
    assert all(part in text["text"] for part in ("About us", "twelve people", "Grüße"))
    assert image["image_url"]["url"] == "data:image/png;base64,cG5n"
    assert Run.objects.get().page == {"label": "About us"}


def test_events_follow_the_work_and_go_with_the_conversation(painter, model):
    model.script(calls(READ, paint("9", "8"), text="Let me look."), say("It is done."))
    run = ask("Go.", user=painter)
    first, cursor = read_events(run)
    decide(run, user=painter, approve=True)
    second, end = read_events(run, cursor)
    assert {"type": "call", "activity": "Reading the sign…"} in first
    assert [event for event in second if event["type"] == "text"] == [
        {"type": "text", "step": 2, "text": "It is done."}
    ]
    assert read_events(run, end) == ([], end)
    run.conversation.delete()
    assert not EventBatch.objects.exists()
    log = Call.objects.get(is_write=True)
    assert (log.user_name, log.changes[0]["after"]) == ("painter", "Open at 8 on Monday")


def test_signals_come_once_and_a_broken_receiver_changes_nothing(
    painter, model, django_capture_on_commit_callbacks
):
    signals = {run_started: "started", call_waiting: "waits", call_finished: "ran"}
    signals[run_finished] = "finished"
    heard = []

    def listen(signal, **kwargs):
        heard.append(signals[signal])
        raise RuntimeError

    for signal in signals:
        signal.connect(listen)
    model.script(calls(paint("9", "8")), say("Done."))
    try:
        with django_capture_on_commit_callbacks(execute=True):
            run = decide(ask("Go.", user=painter), user=painter, approve=True)
    finally:
        for signal in signals:
            signal.disconnect(listen)
    assert (heard, run.status) == (["started", "waits", "ran", "finished"], "completed")


def test_no_provider_is_an_error_that_says_what_to_do(painter):
    assert "PROVIDERS" in ask("Hello.", user=painter).error


def test_openai_is_not_imported_until_a_run_needs_it():
    code = (
        "import sys, django; django.setup(); import aitools.api;"
        "from django.core import checks; checks.run_checks(); print('openai' in sys.modules)"
    )
    environment = {**os.environ, "DJANGO_SETTINGS_MODULE": "tests.settings"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output.strip() == "False"
