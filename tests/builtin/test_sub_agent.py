import pytest
from guardian.shortcuts import assign_perm, remove_perm

from aitools.api import ask, call_tool, decide
from aitools.models import Agent, ToolRecord
from aitools.runs.lifecycle import correct_call
from aitools.testing import calls, say
from tests.runs.wire import results, tool_names
from tests.sign_tools import READ, paint, sign


def hand_to(name):
    return calls((f"ask_{name}", {"task": f"A task for {name}."}))


@pytest.fixture(autouse=True)
def agents(painter):
    """Four agents that can each call any other. Only b has the sign's tools."""
    ToolRecord.objects.update(is_default=False)
    for name in "abcd":
        assign_perm("aitools.use_agent", painter, Agent.objects.create(name=name, prompt=name))
        ToolRecord.objects.create(
            name=f"ask_{name}",
            tool_class="ask_agent",
            config={"agent": name},
            enabled=True,
            is_default=True,
        )
    Agent.objects.get(name="b").tools.set(ToolRecord.objects.filter(name__endswith="_sign"))


def test_its_write_waits_for_the_user_and_its_answer_is_the_result(painter, model):
    model.script(hand_to("b"), calls(READ, paint("9", "8")), say("Painted."), say("All done."))
    run = ask("A private remark.", user=painter, agent="a")
    write = run.calls.get(status="waiting")
    assert (run.status, write.agent_name, sign()) == ("waiting", "b", "Open at 9 on Monday")
    correct_call(write, paint("9", "7")[1], user=painter)
    run = decide(run, user=painter, approve=True)
    assert (run.text, run.steps, sign()) == ("All done.", 4, "Open at 7 on Monday")
    assert "private" not in str(model.requests[1])
    assert results(model.requests[-1]) == [
        {"answer": "Painted.", "writes": [{"tool": "paint_sign", "outcome": "succeeded"}]}
    ]
    model.script(say("Bye."))
    ask("Thanks.", user=painter, conversation=run.conversation)
    assert len(results(model.requests[-1])) == 1


def test_the_budget_is_shared(painter, model):
    Agent.objects.filter(name="a").update(max_steps=3)
    model.script(hand_to("b"), calls(READ), calls(READ))
    run = ask("Go.", user=painter, agent="a")
    assert "all its 3 steps" in run.error
    assert run.calls.get(tool_name="ask_b").status == "cancelled"


@pytest.mark.parametrize(("chain", "why"), [("ba", "already at work"), ("bcd", "2 levels")])
def test_cycles_and_depth(painter, model, chain, why):
    model.script(*map(hand_to, chain))
    model.respond_with(lambda body: say("Did it myself."))
    run = ask("Go.", user=painter, agent="a")
    assert run.status == "completed"
    assert why in run.calls.get(status="failed").result["error"]


def test_the_user_must_be_allowed_to_use_it(painter, model):
    remove_perm("aitools.use_agent", painter, Agent.objects.get(name="b"))
    model.script(hand_to("b"), say("I may not."))
    assert ask("Go.", user=painter, agent="a").calls.get().status == "denied"
    assert "ask_b" not in tool_names(model.requests[0])


def test_disabling_it_while_its_write_waits_writes_nothing(painter, model):
    model.script(hand_to("b"), calls(paint("9", "8")), say("It could not."))
    run = ask("Go.", user=painter, agent="a")
    Agent.objects.filter(name="b").update(enabled=False)
    run = decide(run, user=painter, approve=True)
    assert (run.status, sign()) == ("completed", "Open at 9 on Monday")
    assert set(run.calls.values_list("status", flat=True)) == {"denied"}


def test_it_follows_a_rename_and_needs_a_chat(painter):
    agent = Agent.objects.get(name="b")
    agent.name = "Painter"
    agent.save()
    assert ToolRecord.objects.get(name="ask_b").config == {"agent": "Painter"}
    assert "another agent" in call_tool("ask_b", {"task": "Go."}, user=painter).result["error"]
