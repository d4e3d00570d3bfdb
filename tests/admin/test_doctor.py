from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from aitools import doctor
from aitools.doctor import examine
from aitools.models import Agent, Run, ToolRecord
from aitools.testing import calls, fail, say
from tests.admin.conftest import text_of, url

pytestmark = pytest.mark.django_db
STATUS = "toolrecord_status"


@pytest.fixture
def working_model(model, monkeypatch):
    monkeypatch.setattr(doctor.secrets, "randbelow", lambda limit: 23456)
    model.script(calls(("get_code", {})), say("It is 123456."))
    return model


def report(*arguments, fails=False):
    out = StringIO()
    if fails:
        with pytest.raises(CommandError):
            call_command("aitools_doctor", *arguments, stdout=out)
    else:
        call_command("aitools_doctor", *arguments, stdout=out)
    return " ".join(out.getvalue().split())


def test_a_round_trip_carries_a_call_and_its_result(working_model):
    assert "it called a tool and used the result" in report()
    first, second = map(str, working_model.requests)
    assert "123456" not in first and "123456" in second


def test_a_model_that_calls_no_tool_is_an_error(model):
    model.script(say("I cannot."))
    assert "calls no tool" in report(fails=True)


def test_a_model_that_ignores_the_result_is_a_warning(model):
    model.script(calls(("get_code", {})), say("It is 7."))
    assert "did not use the result" in report()


def test_a_missing_provider_is_an_error_also_for_an_agent(model):
    Agent.objects.create(name="Helper", provider="retired")
    assert "error retired: There is no model provider" in report("--offline", fails=True)
    assert not model.requests


def test_a_fault_that_agents_share_is_told_once():
    Agent.objects.create(name="Helper", temperature=0.5)
    assert report("--offline", fails=True).count("There is no model provider") == 1


def test_what_leaves_chat_working_is_a_warning(model, shelf, configure):
    configure(ENABLED=False)
    ToolRecord.objects.create(name="unset", tool_class="shelf", enabled=True)
    Run.objects.create(heartbeat_at=timezone.now() - timedelta(hours=1))
    text = report("--offline")
    assert "warning unset: Its configuration is incomplete. table: This is required." in text
    assert "warning The master switch is off" in text
    assert "warning Runs that no worker is attending to: 1." in text
    assert "warning Each process has its own cache" in text


def test_sqlite_without_its_options_is_a_warning(model, configure, monkeypatch):
    configure(RUNNER="thread")
    assert "SQLite" not in report("--offline")
    monkeypatch.setitem(connection.settings_dict, "OPTIONS", {})
    assert ("find SQLite locked" in report("--offline")) == (connection.vendor == "sqlite")


def test_an_option_that_the_model_refuses_is_found(working_model):
    Agent.objects.create(name="Helper", temperature=0.5)
    working_model.script(fail(400, "Unsupported parameter: temperature"))
    assert "temperature 0.5: " in report(fails=True).partition(" error ")[2]
    assert [request.get("temperature") for request in working_model.requests] == [None, None, 0.5]


def lose(run_id):
    """A runner whose workers are down."""


def test_a_runner_with_workers_is_given_a_job(working_model, configure):
    configure(RUNNER="aitools.runs.execution.execute_run")
    assert "ok A worker took up a test job" in report()
    assert not Run.objects.exists()


def test_a_runner_without_workers_is_an_error(working_model, configure, monkeypatch):
    configure(RUNNER=f"{__name__}.lose")
    monkeypatch.setattr(doctor, "WORKER_SECONDS", 0)
    assert "error No worker took up a test job" in report(fails=True)
    assert not Run.objects.exists()


def test_a_failing_cache_is_an_error_without_its_text(model, monkeypatch):
    def refuse(*args):
        raise ConnectionError("password")

    monkeypatch.setattr(doctor.LocMemCache, "set", refuse)
    text = report("--offline", fails=True)
    assert "Cache error It raised ConnectionError." in text
    assert "password" not in text


def test_the_page_asks_the_model_only_on_a_click(root, working_model):
    assert "its settings are complete" in text_of(root.get(url(STATUS)))
    assert not working_model.requests
    assert "used the result" in text_of(root.post(url(STATUS)))


def test_the_page_needs_its_permissions(client, log_in):
    log_in()
    assert client.get(url(STATUS)).status_code == 403
    log_in("aitools.view_toolrecord", name="viewer")
    assert client.get(url(STATUS)).status_code == 200
    assert client.post(url(STATUS)).status_code == 403


@pytest.mark.parametrize(("arguments", "level"), [("", "ok"), ("--max-requests 100", "warning")])
def test_it_says_that_recycling_cuts_off_answers(db, configure, monkeypatch, arguments, level):
    configure(RUNNER="thread")
    monkeypatch.setenv("GUNICORN_CMD_ARGS", arguments)
    findings = examine(round_trip=False)["Runner"]
    assert [each.level for each in findings if "--max-requests" in each.text] == [level]
