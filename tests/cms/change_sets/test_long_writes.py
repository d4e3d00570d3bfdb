from datetime import timedelta

import pytest
from django.utils import timezone

from aitools.api import Refused
from aitools.calls.sync import sync_records
from aitools.cms.change_sets import long_writes
from aitools.models import Run
from aitools.runs.execution import execute_run
from tests.cluster.processes import wait_for
from tests.cms.site import states


@pytest.fixture
def large(start, services, configure, monkeypatch):
    """Its runner does nothing until the test calls `work`."""
    sync_records()
    change_set = start("rewrite", parent="Services")
    monkeypatch.setattr(long_writes, "MAX_IN_A_REQUEST", 2)
    configure(RUNNER="builtins.id")
    return change_set


def work(change_set):
    assert long_writes.is_at_work(change_set)
    execute_run(Run.objects.get(source=Run.BACKGROUND).pk)
    assert not long_writes.is_at_work(change_set)
    change_set.refresh_from_db()
    return change_set


def test_a_large_set_is_published_and_undone_by_the_runner(large, reviewer, services):
    assert not long_writes.apply(large, user=reviewer, publish=True)
    assert states(services[0]) == ["published"]
    with pytest.raises(Refused, match="Wait for that to end"):
        long_writes.undo(large, user=reviewer)
    assert (work(large).state, large.applier) == ("published", reviewer)
    assert not long_writes.undo(large, user=reviewer)
    assert work(large).state == "undone"


@pytest.mark.django_db(transaction=True)
def test_the_thread_runner_publishes_it(large, reviewer, services, configure):
    configure(RUNNER="thread")
    assert not long_writes.apply(large, user=reviewer, publish=True)
    wait_for(lambda: not Run.objects.filter(source=Run.BACKGROUND).exists(), "the release", 60)
    assert not long_writes.is_at_work(large)
    assert [states(page) for page in services] == [["unpublished", "published"]] * 3


def test_a_refusal_is_left_as_the_sets_notice(large, reviewer, services, build):
    long_writes.apply(large, user=reviewer, publish=True)
    build.edit(services[1], "<p>Other.</p>")
    assert "has been changed since" in work(large).notice and large.state == "ready"


def test_what_is_quick_to_check_is_refused_at_once(large, reviewer, make_user):
    outsider = make_user("otto")
    for cause, options in {
        "may not use": {"user": outsider},
        "has passed": {"user": reviewer, "at": timezone.now()},
        "Look again": {"user": reviewer, "publish": True, "seal": ""},
    }.items():
        with pytest.raises(Refused, match=cause):
            long_writes.apply(large, **options)
    with pytest.raises(Refused, match="may not use"):
        long_writes.undo(large, user=outsider)
    assert not long_writes.is_at_work(large)


def test_after_a_crash_it_says_so_and_can_be_asked_for_again(large, reviewer):
    long_writes.apply(large, user=reviewer)
    long_ago = timezone.now() - timedelta(minutes=1)
    Run.objects.filter(source=Run.BACKGROUND).update(status="running", heartbeat_at=long_ago)
    assert not long_writes.is_at_work(large) and "The server stopped" in large.notice
    long_writes.apply(large, user=reviewer)
    assert (work(large).state, large.notice) == ("applied", "")
