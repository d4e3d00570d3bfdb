"""Two web servers, one WSGI and one ASGI, and two Celery workers, under ATOMIC_REQUESTS."""

import json
import threading

import pytest

from aitools.testing import calls, say
from aitools.testing.scripted_steps import hold
from tests.cluster.editor import Editor
from tests.cluster.processes import wait_for

pytestmark = pytest.mark.timeout(900)
EDIT = {"resource": "About us", "find": "12 people", "replace": "15 people"}
ABOUT_US = "/en/about-us/"


@pytest.fixture(scope="module")
def site(deploy):
    site = deploy(database={"ATOMIC_REQUESTS": True})
    site.settings["CMS_PERMISSION"] = True
    site.first, site.second = site.gunicorn(), site.uvicorn()
    # One run at a time each, and none held in reserve: while one is busy, the other must work.
    site.settings |= {"CELERY_WORKER_PREFETCH_MULTIPLIER": 1, "CELERY_TASK_ACKS_LATE": True}
    site.workers = [site.celery_worker("threads", 1), site.celery_worker("prefork", 1)]
    site.wait_until_ready()
    return site


def grant_pages(site, name):
    site.python(
        "from cms.models import GlobalPagePermission; from django.contrib.auth.models import User;"
        f"user = User.objects.get(username={name!r});"
        "GlobalPagePermission.objects.create(user=user, can_change=True, can_view=True)"
    )
    return Editor(name, site.first)


def calls_of(site, turn):
    rows = site.query("SELECT status, result_json FROM aitools_call WHERE run_id = %s", turn.id)
    return [(status, json.loads(result)) for status, result in rows]


def offered(request):
    return {tool["function"]["name"] for tool in request["tools"]}


def texts_with(site, words):
    return len(site.query("SELECT 1 FROM djangocms_text_text WHERE body LIKE %s", f"%{words}%"))


def test_a_chat_begun_on_one_server_and_worker_is_approved_on_the_others(site, model):
    editor, colleague = grant_pages(site, "editor0"), Editor("editor1", site.second)
    releases = [threading.Event(), threading.Event()]
    model.script(hold("One", releases[0]), calls(("edit_resource", EDIT)))
    model.script(hold("Two", releases[1]), say("It now says 15."))

    def occupy_a_worker():
        asked = len(model.requests)
        turn = colleague.send(site.second, "Keep a worker busy.")
        wait_for(lambda: len(model.requests) > asked, "the model to be asked")
        return turn

    def tasks_done():
        return [worker.output().count("succeeded in") for worker in site.workers]

    busy = occupy_a_worker()
    turn = editor.follow(site.first, editor.send(site.first, "Change 12 people to 15."))
    assert turn.status == "waiting" and texts_with(site, "15 people") == 0
    wait_for(lambda: sum(tasks_done()) == 1, "the first job")
    proposer = tasks_done().index(1)

    # The worker that made the card is the only free one, so it gets the next long answer.
    still_busy = occupy_a_worker()
    releases[0].set()
    colleague.follow(site.first, busy)
    editor.decide(site.second, turn)
    assert "It now says 15." in editor.follow(site.second, turn).text
    wait_for(lambda: sum(tasks_done()) == 3, "the second job")
    assert tasks_done()[proposer] == 1
    releases[1].set()
    colleague.follow(site.first, still_busy)

    assert [status for status, _ in calls_of(site, turn)] == ["succeeded"]
    assert texts_with(site, "15 people") == 1
    visitor = Editor("nobody", site.first)
    assert all("12 people" in visitor.request(port, ABOUT_US) for port in (site.first, site.second))


def test_an_answer_is_followed_from_one_server_to_the_other_and_stopped(site, model):
    editor, release = Editor("editor2", site.first), threading.Event()
    model.script(hold("So far", release, " and no further"))
    turn = editor.send(site.first, "Talk.")
    wait_for(lambda: editor.poll(site.second, turn) and "So far" in turn.live_texts, "the text")
    editor.stop(site.second, turn)
    release.set()
    editor.follow(site.first, turn)
    assert turn.status == "cancelled"
    assert "So far" in turn.text and "no further" not in turn.text


def test_a_tool_that_another_process_disables_is_refused_and_no_longer_offered(site, model):
    editor = Editor("editor3", site.first)
    model.script(calls(("send_letter", {"key": "late"})), say("I could not."))
    turn = editor.follow(site.first, editor.send(site.first, "Send it."))
    site.python(
        "from aitools.models import ToolRecord;"
        "record = ToolRecord.objects.get(name='send_letter'); record.enabled = False; record.save()"
    )
    editor.decide(site.second, turn)
    editor.follow(site.second, turn)
    assert calls_of(site, turn) == [("denied", {"error": "It is disabled."})]
    assert site.letters() == []
    assert offered(model.requests[0]) - offered(model.requests[1]) == {"send_letter"}


def test_a_page_grant_that_is_revoked_elsewhere_is_not_read_from_the_cache(site, model):
    editor = grant_pages(site, "editor4")
    edit = {"resource": "About us", "title": "Who we are"}
    model.script(calls(("edit_resource", edit)), say("I could not."))
    editor.request(site.first, "/en/admin/cms/pagecontent/")
    turn = editor.follow(site.first, editor.send(site.first, "Rename it."))
    assert turn.status == "waiting"
    # By SQL, so that no signal clears what django CMS has cached.
    site.query("UPDATE cms_globalpagepermission SET can_change = false")
    editor.decide(site.second, turn)
    editor.follow(site.second, turn)
    assert [status for status, _ in calls_of(site, turn)] == ["denied"]
    assert not site.query("SELECT 1 FROM cms_pagecontent WHERE title = 'Who we are'")


def test_a_grant_that_is_revoked_in_the_middle_of_a_job_stops_its_next_call(site, model):
    editor = Editor("editor5", site.first)

    def revoke_and_read_again(request):
        user = "SELECT id FROM auth_user WHERE username = 'editor5'"
        site.query(f"DELETE FROM auth_user_groups WHERE user_id = ({user})")
        return calls(("read_filler", {"size": 2}))

    model.script(calls(("read_filler", {"size": 1})), revoke_and_read_again, say("I could not."))
    turn = editor.send(site.first, "Read twice.")
    ended = "SELECT 1 FROM aitools_run WHERE id = %s AND status IN ('completed', 'failed')"
    wait_for(lambda: site.query(ended, turn.id), "the run")
    assert sorted(status for status, _ in calls_of(site, turn)) == ["denied", "succeeded"]
