"""Undos on the runner, and calls that are written in parts."""

import json
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from aitools.api import ask, decide
from aitools.models import Call, Run
from aitools.runs.execution import execute_run
from aitools.runs.recovery import is_stale, recover_run
from aitools.testing import calls, say
from tests.chat.test_views import CHAT
from tests.sign_tools import paint, sign

QUEUE = []


def enqueue(run_id):
    QUEUE.append(run_id)


@pytest.fixture
def painted(painter, model, client, configure):
    QUEUE.clear()
    configure(RUNNER=f"{__name__}.enqueue")
    client.force_login(painter)
    model.script(calls(paint("9", "8")), say("Done."), calls(paint("Monday", "Friday")))
    return decide(ask("Go.", user=painter), user=painter, approve=True)


@pytest.fixture
def post(client, django_capture_on_commit_callbacks):
    def post(path):
        with django_capture_on_commit_callbacks(execute=True):
            return client.post(path)

    return post


def in_parts(run, **fields):
    return Call.objects.create(
        run=run, status="started", result_json=json.dumps({"done": 40, "total": 400}), **fields
    )


def test_the_panels_undo_is_made_once_by_the_runner_and_leaves_a_card_alone(
    painted, painter, client, post
):
    card = ask("And Friday.", user=painter, conversation=painted.conversation)
    turn = f"{CHAT}turns/{painted.pk}/"
    assert post(f"{turn}undo/").json() == {}
    assert "already being undone" in post(f"{turn}undo/").json()["error"]
    assert sign() == "Open at 8 on Monday"
    [run_id] = QUEUE
    row = in_parts(Run.objects.get(pk=run_id))
    assert "40 of 400" in client.get(turn).json()["live"]
    row.delete()
    execute_run(run_id)
    assert sign() == "Open at 9 on Monday"
    assert '<span class="badge">Undone' in client.get(turn).json()["html"]
    assert card.calls.get().status == "waiting"


def test_the_logs_page_follows_its_undo(painted, superuser, client, post):
    client.force_login(superuser)
    page = f"/en/admin/aitools/call/{painted.calls.get().pk}/"
    post(f"{page}undo/")
    row = in_parts(Run.objects.get(pk=QUEUE[0]))
    response = client.get(f"{page}change/")
    assert ("40 of 400" in response.text, "Undo this call" in response.text) == (True, False)
    assert response["Refresh"] == "2"
    row.delete()
    execute_run(QUEUE[0])
    response = client.get(f"{page}change/")
    assert ("See the undo" in response.text, "Refresh" in response) == (True, False)


def test_an_undo_that_no_worker_takes_says_so_and_can_be_asked_for_again(painted, client, post):
    turn = f"{CHAT}turns/{painted.pk}/"
    post(f"{turn}undo/")
    Run.objects.update(heartbeat_at=timezone.now() - timedelta(hours=1))
    client.get(turn)
    assert "No worker took this up" in client.get(turn).json()["html"]
    post(f"{turn}undo/")
    execute_run(QUEUE[-1])
    assert "No worker" not in client.get(turn).json()["html"]


def test_a_call_that_is_cut_off_between_parts_says_how_far_it_got(painted, client):
    first = painted.calls.get()
    call = in_parts(painted, is_write=True, changes=first.changes)
    first.delete()
    Run.objects.update(status="running")
    assert "40 of 400" in client.get(f"{CHAT}turns/{painted.pk}/").json()["live"]
    Run.objects.update(heartbeat_at=timezone.now() - timedelta(hours=1))
    recover_run(Run.objects.get())
    call.refresh_from_db()
    assert (call.status, call.progress) == ("failed", None)
    assert "after 40 of 400" in call.result["error"]
    assert "Only partly made" in client.get(f"{CHAT}turns/{painted.pk}/").json()["html"]


def test_a_long_transaction_stores_its_own_heartbeat(painted):
    Run.objects.update(status="running", heartbeat_at=timezone.now() - timedelta(hours=1))
    with transaction.atomic():
        painted.keep_alive()
    assert not is_stale(Run.objects.get())
