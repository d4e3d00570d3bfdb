import asyncio
import datetime
from decimal import Decimal

import pytest
from django.db import connection
from pydantic import BaseModel

from aitools import Change, Tool
from aitools.api import call_tool, undo
from aitools.models import Agent, Call, ToolRecord
from aitools.testing import registered
from tests.sign_tools import PaintSign, paint, sign


def reader(run, **attributes):
    attributes = {"name": "sample", "read_only": True, "run": run, **attributes}
    return registered(type("Sample", (Tool,), attributes))


def test_a_call_is_recorded(painter):
    call = Call.objects.get(pk=call_tool(*paint("9", "8"), user=painter).pk)
    assert (call.user_name, call.tool_name, call.arguments) == ("painter", *paint("9", "8"))
    assert (call.decision, call.status) == ("approved", "succeeded")
    assert [(c.before, c.after) for c in call.get_changes()] == [("Open at 9 on Monday", sign())]


def test_a_crash_rolls_back_and_tells_only_a_reference(painter, caplog):
    call = call_tool(*paint("9", "crash"), user=painter)
    assert (call.status, call.changes, sign()) == ("failed", [], "Open at 9 on Monday")
    assert "hunter2" not in call.result_json
    assert call.result["error"].rstrip(".").split()[-1] in caplog.text
    assert Call.objects.count() == 1


@pytest.mark.parametrize(("option", "times"), [({}, 1), ({"clear_cache": False}, 0)])
def test_caches_are_cleared_after_commit(
    painter, django_capture_on_commit_callbacks, option, times
):
    ToolRecord.objects.filter(name="paint_sign").update(config=option)
    with django_capture_on_commit_callbacks(execute=True):
        call_tool(*paint("9", "crash"), user=painter)
        call_tool(*paint("9", "8"), user=painter)
        assert PaintSign.cleared == []
    assert len(PaintSign.cleared) == times


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("attributes", "seen"),
    [
        ({}, [False, []]),
        ({"read_only": False}, [True, ["started"]]),
        ({"read_only": False, "atomic": False}, [False, ["started"]]),
    ],
)
def test_only_a_database_write_runs_in_a_transaction(superuser, attributes, seen):
    def run(self, arguments, context):
        return [connection.in_atomic_block, list(Call.objects.values_list("status", flat=True))]

    with reader(run, **attributes):
        assert call_tool("sample", {}, user=superuser).result == seen


def test_an_outside_effect_before_a_failure_is_logged(superuser):
    def run(self, arguments, context):
        context.record(Change(label="First letter", after="sent"))
        raise OSError

    with reader(run, read_only=False, atomic=False):
        call = call_tool("sample", {}, user=superuser)
    assert (call.status, Call.objects.get().changes[0]["label"]) == ("failed", "First letter")


def test_async_tools_run_and_time_out(painter, configure):
    async def run(self, arguments, context):
        await asyncio.sleep(arguments["seconds"])
        return "awake"

    with reader(run, parameters={"type": "object", "properties": {"seconds": {}}}):
        assert call_tool("sample", {"seconds": 0}, user=painter).result == "awake"
        configure(TOOL_TIMEOUT=0.05)
        assert "too long" in call_tool("sample", {"seconds": 60}, user=painter).result["error"]


def test_a_pydantic_schema_with_references(painter):
    class Line(BaseModel):
        count: int

    class Order(BaseModel):
        lines: list[Line]

    with reader(lambda self, arguments, context: 1, parameters=Order.model_json_schema()):
        assert call_tool("sample", {"lines": [{"count": 1}]}, user=painter).result == 1
        wrong = call_tool("sample", {"lines": [{"count": "x"}]}, user=painter)
    assert list(wrong.result["fields"]) == ["lines.0.count"]


def test_results_are_json_capped_and_free_of_secrets(painter, configure):
    configure(MAX_RESULT_SIZE=100, SECRETS={"key": {"VALUE": "open-sesame", "HOSTS": []}})
    results = iter([[Decimal("1.50"), datetime.date(2026, 1, 2)], "x" * 500, "open-sesame", {1}])
    with reader(lambda self, arguments, context: next(results)):
        typed, long, secret, not_json = (call_tool("sample", {}, user=painter) for _ in range(4))
    assert typed.result == ["1.50", "2026-01-02"]
    assert (len(long.result["start"]), "of 502" in long.result["truncated"]) == (100, True)
    assert (secret.result, not_json.status) == ("[secret]", "failed")


def test_access_fails_closed(painter, superuser):
    def broken(self, user):
        raise RuntimeError

    def run(self, arguments, context):
        return 1

    with reader(run, has_permission=broken):
        assert call_tool("sample", {}, user=superuser).status == "denied"
    with reader(run, read_only=False):
        assert call_tool("sample", {}, user=painter).status == "denied"
        assert call_tool("sample", {}, user=superuser).status == "succeeded"
    assert call_tool("read_sign", {}, user=None).status == "denied"


@pytest.mark.parametrize(
    "variable", [("AITOOLS_ENABLED", "0"), ("AITOOLS_DISABLED_TOOLS", "other, read_sign")]
)
def test_kill_switches_in_the_environment(painter, configure, monkeypatch, variable):
    monkeypatch.setenv(*variable)
    configure(ENABLED=True)
    assert call_tool("read_sign", {}, user=painter).status == "denied"


def test_argument_rules_are_enforced(painter, superuser):
    agent = Agent.objects.create(name="Strict")
    rules = {"find": {"fixed": "9"}, "replace": {"allowed": ["7", "8"]}}
    agent.attachments.create(tool=ToolRecord.objects.get(name="paint_sign"), rules=rules)
    assert call_tool(*paint("9", "6"), user=superuser, agent=agent).status == "failed"
    call_tool(*paint("Monday", "7"), user=superuser, agent="Strict")
    assert sign() == "Open at 7 on Monday"


def test_undo_is_checked_logged_and_once(painter, make_user):
    call = call_tool(*paint("9", "8"), user=painter)
    later = call_tool(*paint("8", "7"), user=painter)
    assert undo(call, user=painter).status == "conflict"
    assert undo(later, user=make_user("other", "testapp.change_brand")).status == "denied"
    assert [undo(each, user=painter).status for each in (later, call, call)] == [
        "succeeded",
        "succeeded",
        "conflict",
    ]
    assert (sign(), Call.objects.filter(source="undo").count()) == ("Open at 9 on Monday", 5)
