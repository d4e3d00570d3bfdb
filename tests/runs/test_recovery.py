"""A worker's death is played by an exception that nothing catches. tests/services kills them."""

from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.db.models import F

from aitools import Tool
from aitools.api import ask, call_tool, decide
from aitools.calls.approval import Decision
from aitools.conf import Settings
from aitools.models import Call, Run
from aitools.runs.execution import execute_run
from aitools.runs.job import ClaimLost, Job
from aitools.runs.lifecycle import cancel_run, decide_run, start_run
from aitools.runs.recovery import MAX_RECOVERIES, recover_all, recover_run
from aitools.testing import calls, registered, say
from tests.runs.wire import outcomes, results
from tests.sign_tools import paint, sign

SILENCE = Settings.HEARTBEAT_TIMEOUT + 1
TOO_LATE = Settings.RUN_TIMEOUT + 1
POST = ("post_letter", {})


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def inline(configure):
    configure(RUNNER="inline")


@pytest.fixture
def letters(painter):
    sent = []

    class PostLetter(Tool):
        name, atomic, permissions = "post_letter", False, ["aitools.use_chat"]

        def run(self, arguments, context):
            sent.append("letter")
            raise Killed

    with registered(PostLetter):
        yield sent


def let_pass(seconds):
    Run.objects.update(heartbeat_at=F("heartbeat_at") - timedelta(seconds=seconds))
    Call.objects.update(created_at=F("created_at") - timedelta(seconds=seconds))


def recovered_after(seconds):
    let_pass(seconds)
    recover_all()
    return Run.objects.get()


def approved_and_claimed(user, model):
    model.script(calls(paint("9", "99")))
    run = ask("Paint.", user=user)
    decide_run(run, user=user, decisions=[Decision(run.calls.get().pk, approve=True)])
    return Job.claim(run.pk)


def killed_while_posting(user, model, *more):
    model.script(calls(POST, *more))
    run = ask("Post it.", user=user)
    with pytest.raises(Killed):
        decide(run, user=user, approve=True)
    return run


def test_a_run_that_beats_or_waits_is_left_alone(painter, model):
    model.script(calls(paint("9", "99")))
    ask("Paint.", user=painter)
    let_pass(TOO_LATE)
    Job.claim(start_run("Hello.", user=painter).pk)
    assert recover_all() == 0
    assert sorted(Run.objects.values_list("status", flat=True)) == ["running", "waiting"]


def test_a_task_that_was_lost_is_sent_again(painter, model):
    model.script(say("Hi."))
    start_run("Hello.", user=painter)
    let_pass(SILENCE)
    call_command("aitools_recover", stdout=(output := StringIO()))
    assert Run.objects.get().text == "Hi." and output.getvalue().endswith(": 1\n")


def test_a_run_that_no_worker_takes_fails_with_advice(painter, configure):
    configure(RUNNER="builtins.id")
    start_run("Hello.", user=painter)
    for _ in range(MAX_RECOVERIES):
        assert recovered_after(SILENCE).status == "queued"
    assert "check the runner" in recovered_after(SILENCE).error


def test_an_answer_that_was_cut_off_is_not_paid_for_again(painter, model):
    Job.claim(start_run("Hello.", user=painter).pk)
    assert "The server stopped" in recovered_after(SILENCE).error
    assert model.requests == []


def test_an_approved_write_is_made_once_and_the_old_worker_is_shut_out(painter, model):
    job = approved_and_claimed(painter, model)
    model.script(say("Done."))
    let_pass(SILENCE)
    for seen_by_a_poll in [Run.objects.get(), Run.objects.get()]:
        recover_run(seen_by_a_poll)
    execute_run(job.run.pk)
    with pytest.raises(ClaimLost):
        job.save(status=Run.Status.RUNNING)
    assert (sign(), Run.objects.get().text) == ("Open at 99 on Monday", "Done.")


def test_a_write_is_not_made_long_after_its_yes(painter, model):
    approved_and_claimed(painter, model)
    run = recovered_after(TOO_LATE)
    assert (run.status, outcomes(run), sign()) == ("failed", ["cancelled"], "Open at 9 on Monday")


def test_an_outside_effect_is_not_repeated_and_its_card_goes_on(painter, model, letters):
    killed_while_posting(painter, model, paint("9", "99"))
    model.script(say("Check the post."))
    assert outcomes(recovered_after(SILENCE)) == ["unknown", "succeeded"]
    assert "may or may not have happened" in results(model.requests[-1])[0]["error"]
    assert (letters, sign()) == (["letter"], "Open at 99 on Monday")


def test_a_call_left_started_in_a_stopped_run_is_given_up_in_the_end(painter, model, letters):
    run = killed_while_posting(painter, model)
    # The call's row is as old as its card, which may have waited for long.
    Call.objects.update(created_at=F("created_at") - timedelta(days=1))
    cancel_run(run, user=painter)
    assert outcomes(recovered_after(SILENCE)) == ["started"]
    assert outcomes(recovered_after(TOO_LATE)) == ["unknown"]
    assert (Run.objects.get().status, letters) == ("cancelled", ["letter"])


def test_so_is_one_that_belongs_to_no_run(painter, letters):
    with pytest.raises(Killed):
        call_tool(*POST, user=painter)
    assert recover_all() == 0
    let_pass(TOO_LATE)
    assert (recover_all(), Call.objects.get().status) == (1, "unknown")
