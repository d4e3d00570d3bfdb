import pytest
from guardian.shortcuts import assign_perm

from aitools.api import Refused, ask, decide
from aitools.models import Agent, Call, ToolRecord
from aitools.runs.lifecycle import cancel_run, correct_call, start_calls
from aitools.testing import calls, say
from tests.runs.wire import outcomes, results
from tests.sign_tools import READ, paint, sign
from tests.testapp.models import Brand

UNTOUCHED = "Open at 9 on Monday"


@pytest.fixture
def waiting(painter, model):
    def start(*wanted, **options):
        model.script(calls(*wanted or [paint("9", "8")]))
        model.respond_with(lambda body: say("Done."))
        return ask("Go.", user=painter, **options)

    return start


def test_one_card_and_a_read_never_overtakes_a_write(waiting, painter, model):
    run = waiting(paint("9", "8"), READ, paint("Monday", "Friday"))
    assert outcomes(run) == ["waiting", "waiting"]
    decide(run, user=painter, approve=True)
    texts = [result["text"] for result in results(model.requests[-1])]
    assert texts == ["Open at 8 on Monday", "Open at 8 on Monday", "Open at 8 on Friday"]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_approve_one_and_reject_the_other(waiting, painter, model, order):
    run = waiting(paint("9", "8"), paint("Monday", "Friday"))
    card = list(run.calls.order_by("position"))
    for position, status in zip(order, ("waiting", "completed"), strict=True):
        run = decide(run, user=painter, approve=position == 1, calls=[card[position]], reason="No!")
        assert run.status == status
    assert (outcomes(run), sign()) == (["rejected", "succeeded"], "Open at 9 on Friday")
    assert results(model.requests[-1])[0]["reason"] == "No!"


def test_a_write_that_builds_on_an_earlier_one_gets_its_own_card(waiting, painter):
    run = decide(waiting(paint("9", "8"), paint("8", "7")), user=painter, approve=True)
    assert outcomes(run) == ["succeeded", "waiting"]
    decide(run, user=painter, approve=True)
    assert sign() == "Open at 7 on Monday"


def test_only_edits_of_the_same_words_conflict(waiting, painter):
    run = waiting(paint("9", "8"), paint("at 9", "at 10"), paint("Open", "Shut"))
    decide(run, user=painter, approve=True)
    assert (outcomes(run), sign()) == (
        ["succeeded", "conflict", "succeeded"],
        "Shut at 8 on Monday",
    )


def test_a_colleague_saves_between_preview_and_approval(waiting, painter):
    run = waiting()
    Brand.objects.update(name="Open at 9 on Sunday")
    decide(run, user=painter, approve=True)
    assert (outcomes(run), sign()) == (["conflict"], "Open at 9 on Sunday")


def test_another_user_cannot_decide_stop_correct_or_write(waiting, superuser):
    run = waiting()
    for attempt in (
        lambda: decide(run, user=superuser, approve=True),
        lambda: cancel_run(run, user=superuser),
        lambda: correct_call(run.calls.get(), paint("9", "7")[1], user=superuser),
        lambda: ask("Yes.", user=superuser, conversation=run.conversation),
    ):
        with pytest.raises(Refused):
            attempt()
    assert (outcomes(run), sign()) == (["waiting"], UNTOUCHED)


def test_a_double_click_runs_once(waiting, painter):
    run = waiting(paint("9", "99"))
    card = list(run.calls.all())
    for _ in range(2):
        decide(run, user=painter, approve=True, calls=card)
    assert sign() == "Open at 99 on Monday"


def test_a_call_of_another_run_is_not_decided(waiting, painter):
    one, other = waiting(), waiting()
    decide(one, user=painter, approve=True, calls=other.calls.all())
    assert outcomes(one) + outcomes(other) == ["waiting", "waiting"]


REVOCATIONS = {
    "permission": lambda user: user.user_permissions.filter(codename="change_brand").delete(),
    "chat": lambda user: user.user_permissions.filter(codename="use_chat").delete(),
    "account": lambda user: type(user).objects.update(is_active=False),
    "tool disabled": lambda user: ToolRecord.objects.update(enabled=False),
    "tool deleted": lambda user: ToolRecord.objects.filter(name="paint_sign").delete(),
    "tool restricted": lambda user: ToolRecord.objects.update(restricted=True),
    "other site": lambda user: ToolRecord.objects.update(sites=[2]),
    "agent disabled": lambda user: Agent.objects.update(enabled=False),
    "agent deleted": lambda user: Agent.objects.all().delete(),
    "grant": lambda user: Agent.objects.get().agentusergrant_set.all().delete(),
    "rules": lambda user: Agent.objects.get().attachments.update(rules={"find": {"fixed": "on"}}),
}


@pytest.mark.parametrize("revoked", REVOCATIONS)
def test_a_right_that_is_revoked_meanwhile(waiting, painter, revoked):
    agent = Agent.objects.create(name="Painter")
    agent.attachments.create(tool=ToolRecord.objects.get(name="paint_sign"))
    assign_perm("aitools.use_agent", painter, agent)
    run = waiting(agent=agent)
    REVOCATIONS[revoked](painter)
    decide(run, user=painter, approve=True)
    assert (outcomes(run), sign()) == (["denied"], UNTOUCHED)


def test_typing_on_rejects_what_waits(waiting, painter, model):
    run = waiting(paint("9", "8"), READ, paint("Monday", "Friday"))
    decide(run, user=painter, approve=True, calls=run.calls.filter(position=2))
    assert ask("Never mind.", user=painter, conversation=run.conversation).status == "completed"
    assert (outcomes(run), sign()) == (["rejected", "cancelled"], UNTOUCHED)
    assert len(results(model.requests[-1])) == 3
    assert decide(run, user=painter, approve=True, calls=run.calls.all()).status == "cancelled"


def test_a_correction_is_validated_previewed_and_told_to_the_model(waiting, painter, model):
    run = waiting()
    with pytest.raises(Refused, match="replace: This is required"):
        correct_call(run.calls.get(), {"find": "9"}, user=painter)
    correct_call(run.calls.get(), paint("9", "7")[1], user=painter)
    assert run.calls.get().preview[0]["after"] == "Open at 7 on Monday"
    decide(run, user=painter, approve=True)
    assert sign() == "Open at 7 on Monday"
    assert "corrected" in results(model.requests[-1])[0]["note"]


def test_an_exempt_write_runs_at_once_but_not_in_a_rehearsal(waiting, painter):
    ToolRecord.objects.update(skip_approval=True)
    rehearsal = waiting(rehearsal=True)
    with pytest.raises(Refused):
        decide(rehearsal, user=painter, approve=True)
    assert sign() == UNTOUCHED
    assert waiting().calls.get().decision == Call.Decision.EXEMPT
    assert sign() == "Open at 8 on Monday"


def test_calls_with_no_model_wait_on_one_card(painter):
    run = start_calls([paint("9", "8"), paint("Monday", "Friday")], user=painter)
    assert (run.status, outcomes(run)) == ("waiting", ["waiting", "waiting"])
    assert decide(run, user=painter, approve=True).status == "completed"
    assert sign() == "Open at 8 on Friday"
