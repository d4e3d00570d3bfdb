"""The ways round the rule that do not depend on the tool. tests/cms has each tool's."""

from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command
from guardian.shortcuts import assign_perm

from aitools import Change, Tool, api
from aitools.calls import second_person
from aitools.calls.approval import Decision
from aitools.models import Agent, Call, ReviewRule, ToolRecord
from aitools.runs.execution import execute_run
from aitools.runs.lifecycle import decide_run
from aitools.testing import calls, registered, say
from tests.handovers.site import require_second_person
from tests.sign_tools import READ, OrderPaint, PaintSign, paint, sign

AS_IT_WAS = "Open at 9 on Monday"
DRAFT, LIVE, UNSAID = (Change(label="", after="new", live=live) for live in (False, True, None))
REMARK = Change(label="", note="Skipped.")


@pytest.fixture(autouse=True)
def rule(db):
    require_second_person()


@pytest.mark.parametrize(
    ("changes", "reaches"),
    [
        ([DRAFT, REMARK], False),
        ([DRAFT, LIVE], True),
        ([DRAFT, UNSAID], True),
        ([REMARK], True),
        ([], True),
    ],
)
def test_a_tool_that_does_not_say_counts_as_seen(changes, reaches):
    assert Tool.reaches_visitors(changes) is reaches


def test_reads_and_notes_need_nobody(painter):
    ToolRecord.objects.filter(name="remember").update(enabled=True)
    assert api.call_tool(*READ, user=painter).status == "succeeded"
    noted = api.call_tool("remember", {"text": "I like tea."}, user=painter)
    assert api.undo(noted, user=painter).status == "succeeded"


def test_it_holds_for_a_superuser_and_for_a_tool_without_a_preview(superuser, painter):
    with registered(OrderPaint):
        for request in paint("9", "8"), ("order_paint", {}):
            made = api.call_tool(*request, user=superuser)
            assert (made.status, made.result["error"]) == ("denied", second_person.refusal())
    assert sign() == AS_IT_WAS


def test_a_yes_from_before_the_rule_is_not_enough(painter, card):
    require_second_person(False)
    decide_run(card, user=painter, decisions=[Decision(card.calls.get().pk, True)])
    require_second_person()
    execute_run(card.pk)
    assert (card.calls.get().status, sign()) == ("denied", AS_IT_WAS)


def test_a_colleague_cannot_decide_the_askers_run(card, reviewer):
    with pytest.raises(api.Refused, match="Only the user who asked"):
        api.decide(card, user=reviewer.user, approve=True)


def test_a_sub_agents_exempt_write_waits_and_can_be_handed_over(painter, model, asker, reviewer):
    ToolRecord.objects.update(skip_approval=True)
    assign_perm("aitools.use_agent", painter, Agent.objects.create(name="helper"))
    ToolRecord.objects.create(
        name="ask",
        tool_class="ask_agent",
        config={"agent": "helper"},
        enabled=True,
        is_default=True,
    )
    model.script(calls(("ask", {"task": "Paint."})), calls(paint("9", "8")))
    run = api.ask("Please.", user=painter)
    with pytest.raises(api.Refused, match="second person"):
        api.decide(run, user=painter, approve=True)
    assert sign() == AS_IT_WAS

    model.script(say("Handed over."), say("Done."))
    handover = asker.hand_over(run, "card", reviewer.user)
    assert '"outcome": "handed"' in run.calls.get(tool_name="ask").result_json
    assert not reviewer.press(handover, "approve")
    assert sign() == "Open at 8 on Monday"


def test_the_commands_do_not_get_round_it(superuser, painter, model):
    with pytest.raises(CommandError, match="second person"):
        call_command(
            "aitools_call", "paint_sign", '{"find": "9", "replace": "8"}', "--yes", user="root"
        )
    model.script(calls(paint("9", "8")))
    with pytest.raises(CommandError, match="second person"):
        call_command("aitools_chat", "Paint.", "--yes", user="root")
    assert sign() == AS_IT_WAS


def test_a_write_that_was_shown_as_a_draft_is_rolled_back_if_it_goes_live(painter, monkeypatch):
    def marking(method, live):
        return lambda *args: [replace(change, live=live) for change in method(*args)]

    def run(self, arguments, context):
        paint_sign(self, arguments, context)
        context.changes[:] = [replace(change, live=True) for change in context.changes]

    paint_sign = PaintSign.run
    monkeypatch.setattr(PaintSign, "preview", marking(PaintSign.preview, False))
    draft = api.call_tool(*paint("Monday", "Friday"), user=painter)
    monkeypatch.setattr(PaintSign, "run", run)
    assert api.call_tool(*paint("9", "8"), user=painter).status == "denied"
    monkeypatch.setattr(PaintSign, "undo", lambda self, changes, context: context.record(LIVE))
    assert api.undo(draft, user=painter).status == "denied"
    assert (sign(), Call.objects.get(pk=draft.pk).undone_by) == ("Open at 9 on Friday", None)


def test_an_error_while_deciding_means_no(painter, monkeypatch):
    monkeypatch.setattr(PaintSign, "reaches_visitors", lambda *args: 1 / 0)
    assert (api.call_tool(*paint("9", "8"), user=painter).status, sign()) == ("failed", AS_IT_WAS)


def test_only_staff_with_the_permission_switch_it(client, make_user, painter):
    ReviewRule.objects.all().delete()
    client.force_login(painter)
    assert client.get("/en/admin/aitools/reviewrule/").status_code == 403
    client.force_login(make_user("lead", "aitools.change_reviewrule"))
    form = client.get("/en/admin/aitools/reviewrule/").url
    assert not second_person.is_required()
    client.post(form, {"requires_second_person": "on"})
    assert second_person.is_required()
