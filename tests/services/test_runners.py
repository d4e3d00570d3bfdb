"""Each runner in its real process, with a write that is approved and with a worker that dies."""

import threading

import pytest

from aitools.testing import calls, say
from aitools.testing.scripted_steps import hold
from tests.cluster.editor import Editor
from tests.cluster.processes import wait_for
from tests.cms.change_sets.answers import answering, asked, texts_in

pytestmark = pytest.mark.timeout(900)
IN_ITS_TRANSACTION = """
    SELECT 1 FROM pg_locks JOIN pg_class ON pg_class.oid = relation
    WHERE relname = 'cluster_entry' AND mode = 'RowExclusiveLock'
"""


@pytest.fixture(scope="module", params=["thread", "celery", "tasks"])
def site(deploy, request):
    with deploy(RUNNER=request.param, HEARTBEAT_TIMEOUT=8, CHANGE_SET_REQUESTS=2) as site:
        site.port = site.gunicorn()
        if request.param == "celery":
            site.celery_worker()
        elif request.param == "tasks":
            site.tasks_worker()
        site.wait_until_ready()
        yield site


def approved(site, editor):
    turn = editor.follow(site.port, editor.send(site.port, "Write it."))
    assert turn.status == "waiting"
    editor.decide(site.port, turn)
    return turn


def crash_the_worker(site):
    worker = site.processes[-1]
    worker.stop()
    worker.start()
    worker.wait_until_ready()


def state_of(site, turn):
    return site.query(
        "SELECT run.status, call.status FROM aitools_run run"
        " JOIN aitools_call call ON run_id = run.id WHERE run.id = %s",
        turn.id,
    )


def test_a_database_write_that_is_cut_off_is_rolled_back_and_made_once(site, model):
    editor = Editor("editor0", site.port)
    model.script(calls(("add_entry", {"key": "once", "seconds": 5})), say("It is written."))
    turn = approved(site, editor)
    wait_for(lambda: site.query(IN_ITS_TRANSACTION), "the write")
    crash_the_worker(site)
    assert site.entries() == []
    assert "It is written." in editor.follow(site.port, turn).text
    assert state_of(site, turn) == [("completed", "succeeded")]
    assert site.entries() == ["once"]


def test_an_outside_effect_that_is_cut_off_is_of_unknown_outcome_and_not_repeated(site, model):
    editor = Editor("editor1", site.port)
    model.script(calls(("send_letter", {"key": "maybe", "seconds": 600})))
    turn = approved(site, editor)
    wait_for(site.letters, "the letter")
    crash_the_worker(site)
    # No browser follows this run.
    stale = "SELECT 1 FROM aitools_run WHERE id = %s AND heartbeat_at < now() - interval '8 s'"
    wait_for(lambda: site.query(stale, turn.id), "the heartbeat to be missed")
    site.manage("aitools_recover")
    assert state_of(site, turn) == [("failed", "unknown")]
    assert "The server stopped" in editor.follow(site.port, turn).text
    assert site.letters() == ["maybe"]


def test_a_change_set_goes_on_after_a_crash_and_asks_only_for_what_was_in_flight(site, model):
    def respond(request):
        if "response_format" not in request:
            return say("It has begun.")
        if "Chairs" in texts_in(request).values() and not held:
            held.extend(texts_in(request).values())
            return hold("", threading.Event())
        return answering()(request)

    def ready():
        return len(site.query("SELECT 1 FROM aitools_cms_changeitem WHERE state = 'ready'"))

    held = []
    arguments = {"task": "rewrite", "instruction": "Louder.", "parent": "Furniture"}
    model.script(calls(("start_change_set", {**arguments, "language": "en"})))
    model.respond_with(respond)
    approved(site, Editor("editor2", site.port))
    wait_for(lambda: ready() == 3, "the other items")
    crash_the_worker(site)
    model.requests.clear()
    alive = "SELECT 1 FROM aitools_run WHERE heartbeat_at > now() - interval '8 s'"
    wait_for(lambda: not site.query(alive), "the heartbeat to be missed")
    site.manage("aitools_recover")
    wait_for(lambda: ready() == 4, "the last item")
    assert asked(model) == held
