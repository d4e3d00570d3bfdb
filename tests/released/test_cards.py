"""Cards that waited under version 1 can still be approved."""

import pytest

from aitools import api
from aitools.testing import say
from tests.released.make_data import ASH, FOUR, OAK
from tests.released.reading import blocks, content

pytestmark = pytest.mark.django_cms("5.1")


@pytest.fixture
def approve(stored_call, editor, model, committing):
    def decide(case, expect=("succeeded",)):
        model.script(say("Done."))
        with committing():
            run = api.decide(stored_call(case).run, user=editor, approve=True)
        call = stored_call(case)
        assert call.status in expect, call.result
        assert run.status == "completed"
        return call

    return decide


BLOCKS = {
    "Card edits": [OAK, "<p>Ash is pale.</p>"],
    "Card changes link": [OAK, ASH, "Wood at https://example.com/timber"],
    "Card changes alias": [OAK, ASH, "Notice"],
    "Card removes link": [OAK, ASH],
    "Card removes alias": [OAK, ASH],
}


@pytest.mark.parametrize("case", BLOCKS)
def test_it_goes_to_a_draft_and_can_be_undone(case, approve, editor):
    live = blocks(case)
    call = approve(case)
    assert blocks(case, "draft") == BLOCKS[case]
    assert blocks(case, "published") == live
    assert api.undo(call, user=editor).status == "succeeded"
    assert blocks(case) == live


def test_a_field_is_written_with_the_text(approve):
    approve("Card edits")
    assert content("Card edits", "draft").menu_title == "Short"


def test_a_text_that_has_changed_since_is_a_conflict(approve, editor):
    edit = {"resource": "Card edits", "find": "Ash", "replace": "Lime"}
    api.call_tool("edit_resource", edit, user=editor)
    approve("Card edits", expect=["conflict"])
    assert blocks("Card edits") == [OAK, "<p>Lime is light.</p>"]


def test_a_replacement(approve):
    approve("Card replaces")
    assert blocks("Card replaces one") == ["<p>Maple here.</p>", "<p>Maple there.</p>"]
    assert content("Card replaces two").meta_description == "All Maple."
    assert blocks("Card replaces chunk") == ["<p>Maple in stock.</p>"]


def test_a_publish(approve):
    approve("Card publishes")
    assert blocks("Card publishes", "published") == ["<p>Elm is rare.</p>", ASH]


def test_a_create(approve):
    assert content("Card creates") is None
    approve("Card creates")
    assert blocks("Card creates", "draft") == [OAK]


@pytest.mark.parametrize("state", ["published", "draft"])
@pytest.mark.parametrize(
    ("verb", "second"), [("removes", []), ("edits", ["<p>Second shelf in elm.</p>"])]
)
def test_between_gaps_it_is_the_block_on_the_card_or_a_conflict(verb, second, state, approve):
    case = f"Card {verb} between {state} gaps"
    call = approve(case, expect=["succeeded", "conflict"])
    assert "Second shelf" in str(call.preview)
    if call.status == "succeeded":
        assert blocks(case, "draft") == [FOUR[0], *second, *FOUR[2:]]
    else:
        assert blocks(case) == FOUR
        assert bool(content(case, "draft")) == (state == "draft")
