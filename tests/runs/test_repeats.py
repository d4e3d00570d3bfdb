from aitools.api import ask, decide
from aitools.testing import calls, say
from tests.runs.wire import outcomes
from tests.sign_tools import READ, paint, sign

MISS = paint("midnight", "8")


def test_a_failed_call_is_not_run_again_and_the_model_must_answer(painter, model):
    reordered = ("paint_sign", {"replace": "8", "find": "midnight"})
    model.script(calls(MISS), calls(READ), calls(reordered), say("It is not on the sign."))
    run = ask("Open earlier.", user=painter)
    assert (run.status, outcomes(run)) == ("completed", ["failed", "succeeded", "failed"])
    assert run.calls.latest("pk").result["error"] == (
        "This very call has just failed, so it was not run again: That is not on the sign."
    )
    assert ["tools" in request for request in model.requests] == [True, True, True, False]


def test_a_corrected_call_runs(painter, model):
    model.script(calls(MISS), calls(paint("noon", "8")), calls(paint("9", "8")))
    assert outcomes(ask("Open earlier.", user=painter)) == ["failed", "failed", "waiting"]


def test_a_write_gives_a_failed_call_another_chance(painter, model):
    model.script(calls(MISS, paint("9", "midnight")), calls(MISS), say("Done."))
    run = decide(ask("Open earlier.", user=painter), user=painter, approve=True)
    assert decide(run, user=painter, approve=True).status == "completed"
    assert sign() == "Open at 8 on Monday"


def test_the_next_message_may_try_again(painter, model):
    model.script(calls(MISS), say("No."), calls(MISS), say("Still no."))
    run = ask("Again.", user=painter, conversation=ask("Go.", user=painter).conversation)
    assert run.calls.get().result["error"] == "That is not on the sign."
