"""Two writers at once on PostgreSQL. One is held at a chosen point until the other has begun."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from cms.api import add_plugin
from cms.signals import post_placeholder_operation
from django.db import connection
from django.test import Client
from django.urls import reverse
from djangocms_versioning.signals import pre_version_operation

from aitools import api
from aitools.calls.sync import sync_records
from tests.cms.site import bodies, slot, states, texts
from tests.pluginapp.models import Notice

pytestmark = [pytest.mark.postgresql, pytest.mark.django_db(transaction=True)]


@pytest.fixture
def editor(make_user):
    sync_records()
    return make_user("editor", is_superuser=True)


def race(first, signal, second):
    """Runs `first` up to its first signal, starts `second`, and goes on once that waits or ends."""
    held, released = threading.Event(), threading.Event()

    def hold(**kwargs):
        if not held.is_set():
            held.set()
            assert released.wait(30)

    def in_thread(job):
        try:
            return job()
        finally:
            connection.close()

    with connected(signal, hold), ThreadPoolExecutor() as pool:
        one = pool.submit(in_thread, first)
        assert held.wait(30)
        other = pool.submit(in_thread, second)
        while not (other.done() or someone_waits()):
            time.sleep(0.02)
        released.set()
        return one.result(), other.result()


@contextmanager
def connected(signal, receiver):
    signal.connect(receiver)
    try:
        yield
    finally:
        signal.disconnect(receiver)


def someone_waits():
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity"
            " WHERE datname = current_database() AND wait_event_type = 'Lock'"
        )
        return cursor.fetchone()


def approving(run, editor):
    return lambda: api.decide(run, user=editor, approve=True).calls.get().status


def test_publish_against_an_edit_in_the_admin(build, editor, propose):
    page, client = build.page("Page", publish=False), Client()
    notice = add_plugin(slot(page), "NoticePlugin", "en", headline="Shown")
    run = propose(("publish_resource", {"resources": ["Page"]}))
    client.force_login(build.author)
    url = reverse("admin:cms_placeholder_edit_plugin", args=[notice.pk]) + "?cms_path=/en/"
    published, edited = race(
        approving(run, editor),
        pre_version_operation,
        lambda: client.post(url, {"headline": "Unseen", "guests": 1}).status_code,
    )
    assert (published, edited, Notice.objects.get().headline) == ("succeeded", 403, "Shown")


def test_publish_against_an_edit_that_takes_no_lock(build, editor, propose):
    page = build.page("Page", "<p>Shown</p>", publish=False)
    run = propose(("publish_resource", {"resources": ["Page"]}))
    published, _ = race(
        approving(run, editor), pre_version_operation, lambda: build.edit(page, "<p>Unseen</p>")
    )
    assert (published, states(page), len(texts(page))) == ("conflict", ["draft"], 1)


@pytest.mark.parametrize("first", ["publish", "undo"])
def test_publish_against_undo(first, build, editor, propose):
    page = build.page("Page", "<p>cat and hen</p>")
    api.call_tool("replace_text", {"find": "hen", "replace": "fox"}, user=editor)
    made = api.call_tool("replace_text", {"find": "cat", "replace": "dog"}, user=editor)
    publish = approving(propose(("publish_resource", {"resources": ["Page"]})), editor)

    def undo():
        return api.undo(made, user=editor).status

    if first == "publish":
        assert race(publish, pre_version_operation, undo) == ("succeeded", "succeeded")
        assert bodies(page, "published") == ["<p>dog and fox</p>"]
    else:
        assert race(undo, post_placeholder_operation, publish) == ("succeeded", "conflict")
        assert bodies(page, "published") == ["<p>cat and hen</p>"]
    assert bodies(page) == ["<p>cat and fox</p>"]


def test_undo_against_a_replacement_on_the_same_pages(build, editor):
    pages = [build.page(f"Page {n}", "<p>cat</p>", "<p>hen</p>") for n in range(3)]
    api.call_tool("replace_text", {"find": "hen", "replace": "owl"}, user=editor)
    made = api.call_tool("replace_text", {"find": "cat", "replace": "dog"}, user=editor)
    outcome = race(
        lambda: api.undo(made, user=editor).status,
        post_placeholder_operation,
        lambda: (
            api.call_tool("replace_text", {"find": "owl", "replace": "fox"}, user=editor).status
        ),
    )
    assert outcome == ("succeeded", "succeeded")
    assert [bodies(page) for page in pages] == [["<p>cat</p>", "<p>fox</p>"]] * 3
