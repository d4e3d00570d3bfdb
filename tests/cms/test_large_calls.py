"""A large approved call is written in parts on SQLite, and in one piece everywhere else."""

import pytest
from cms.signals import post_placeholder_operation
from django.db import connection

from aitools import api
from aitools.calls import parts
from aitools.calls.undo import can_undo, undo_calls
from aitools.cms.limits import MAX_BATCH
from tests.cms.site import bodies, states

IN_PARTS = connection.vendor == "sqlite"
CATS = {"find": "cat", "replace": "dog"}


@pytest.fixture
def pages(build, monkeypatch):
    """Four, of which each is a part of its own."""
    monkeypatch.setattr(parts, "MAX_TARGETS_AT_ONCE", 3)
    monkeypatch.setattr(parts, "PART_SECONDS", 0)
    return [build.page(f"Page {number}", "<p>cat</p>") for number in range(4)]


@pytest.fixture
def failing_once():
    """failing_once(3) makes the third write of a plugin from now on raise an error."""
    left = []

    def fail(**kwargs):
        if left and left.pop():
            raise RuntimeError

    post_placeholder_operation.connect(fail)
    yield lambda number: left.extend([True, *[False] * (number - 1)])
    post_placeholder_operation.disconnect(fail)


def drafts(pages):
    return sum("draft" in states(page) for page in pages)


def test_a_failure_part_way_is_told_and_can_be_undone(
    pages, propose, approve, take_back, failing_once
):
    run = propose(("replace_text", CATS))
    assert ("written in parts" in str(run.calls.get().preview)) == IN_PARTS
    failing_once(3)
    [made] = approve(run)
    assert (made.status, drafts(pages), len(made.changes)) == ("failed", 2 * IN_PARTS, 2 * IN_PARTS)
    assert ("after 2 of 4" in made.result["error"], can_undo(made)) == (IN_PARTS, IN_PARTS)
    take_back(made)
    assert drafts(pages) == 0


def test_call_tool_is_always_all_or_nothing(pages, call, failing_once):
    failing_once(3)
    call("replace_text", **CATS, expect="failed")
    assert drafts(pages) == 0


def test_a_colleagues_edit_before_the_approval_stops_all_of_it(pages, build, propose, approve):
    run = propose(("replace_text", CATS))
    build.edit(pages[-1], "<p>wild cat</p>")
    assert (approve(run)[0].status, drafts(pages)) == ("conflict", 1)


def test_an_undo_that_stopped_part_way_can_be_finished(
    pages, editor, propose, approve, failing_once
):
    run = propose(("replace_text", CATS))
    [made] = approve(run)
    failing_once(2)
    [stopped] = undo_calls([made], editor, run=run)
    assert (stopped.status, drafts(pages)) == ("failed", 4 - IN_PARTS)
    assert (api.undo(made, user=editor).status, drafts(pages)) == ("succeeded", 0)


def test_all_that_a_replacement_has_changed_can_be_published_at_once(build, call):
    pages = [build.page(f"Page {n}", "<p>cat</p>", publish=False) for n in range(MAX_BATCH + 1)]
    result = call("publish_resource", resources=[page.pk for page in pages]).result
    assert (result["more_published"], bodies(pages[-1], "published")) == (1, ["<p>cat</p>"])
