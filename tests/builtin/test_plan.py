import pytest

from aitools.api import ask, call_tool
from aitools.testing import calls, say
from tests.builtin.enabling import enable


@pytest.fixture
def user(make_user):
    enable("update_plan", is_default=True)
    return make_user("editor", "aitools.use_chat")


def test_a_plan_needs_no_approval(model, user):
    steps = [{"text": "Read", "status": "done"}, {"text": "Edit", "status": "doing"}]
    model.script(calls(("update_plan", {"steps": steps})), say("On it."))
    run = ask("Do a long job.", user=user)
    assert run.status == "completed"
    assert run.calls.get().result == {"done": 1, "total": 2, "next": "Edit"}


def test_an_unknown_status_is_named(user):
    call = call_tool("update_plan", {"steps": [{"text": "Read", "status": "soon"}]}, user=user)
    assert call.status == "failed"
    assert "steps.0.status" in call.result_json
