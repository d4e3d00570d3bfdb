"""Calls that version 1 logged can still be undone."""

import pytest
from cms.models import PageContent
from djangocms_alias.models import AliasContent, Category

from aitools import api
from aitools.cms.models import StoredTemplate
from tests.cms.site import visit
from tests.released.make_data import ASH, FOUR, OAK, TEMPLATE
from tests.released.reading import blocks, content

pytestmark = pytest.mark.django_cms("5.1")

ELM = "<p>Elm is rare.</p>"
TIMBER, WOOD = (f"{name} at https://example.com/timber" for name in ("Timber", "Wood"))


@pytest.fixture
def undo(stored_call, committing):
    def take_back(case, expect=("succeeded",)):
        call = stored_call(case)
        with committing():
            undone = api.undo(call, user=call.user)
        assert undone.status in expect, undone.result
        return undone.status

    return take_back


BLOCKS = {
    "Edited text": ([OAK, "<p>Ash is pale.</p>"], [OAK, ASH]),
    "Edited chunk": ([OAK, "<p>Ash is pale.</p>"], [OAK, ASH]),
    "Rewritten block": ([OAK, ELM], [OAK, ASH]),
    "Appended text": ([OAK, ASH, ELM], [OAK, ASH]),
    "Added link": ([OAK, TIMBER, ASH], [OAK, ASH]),
    "Changed link": ([OAK, ASH, WOOD], [OAK, ASH, TIMBER]),
    "Moved link": ([TIMBER, OAK, ASH], [OAK, ASH, TIMBER]),
    "Removed link": ([OAK, ASH], [OAK, ASH, TIMBER]),
    "Added alias": ([OAK, "Banner", ASH], [OAK, ASH]),
    "Changed alias": ([OAK, ASH, "Notice"], [OAK, ASH, "Banner"]),
    "Moved alias": (["Banner", OAK, ASH], [OAK, ASH, "Banner"]),
    "Removed alias": ([OAK, ASH], [OAK, ASH, "Banner"]),
}


@pytest.mark.parametrize("case", BLOCKS)
def test_the_blocks_come_back_and_the_calls_own_draft_goes(case, undo):
    written, original = BLOCKS[case]
    assert blocks(case, "draft") == written
    undo(case)
    assert blocks(case) == original
    assert content(case, "draft") is None


def test_fields(undo):
    assert content("Edited field").meta_description == "New words."
    undo("Edited field")
    assert not content("Edited field").meta_description
    assert not content("Edited field").menu_title


def test_a_replacement_over_pages_and_a_chunk(undo):
    assert blocks("Replaced chunk") == ["<p>Cedar in stock.</p>"]
    undo("Replaced")
    assert blocks("Replaced one") == [OAK, "<p>Larch and more Larch.</p>"]
    assert content("Replaced one").meta_description == "All Larch."
    assert blocks("Replaced two") == ["<p>We like <strong>Larch</strong>.</p>"]
    assert blocks("Replaced chunk") == ["<p>Larch in stock.</p>"]


def test_a_later_edit_is_not_overwritten(undo, editor):
    edit = {"resource": "Edited text", "find": "pale", "replace": "white"}
    api.call_tool("edit_resource", edit, user=editor)
    undo("Edited text", expect=["conflict"])
    assert blocks("Edited text") == [OAK, "<p>Ash is white.</p>"]


@pytest.mark.parametrize("case", ["Edited between gaps", "Edited into a twin"])
def test_between_gaps_it_is_the_edited_block_or_a_conflict(case, undo):
    written = blocks(case)
    assert written != FOUR
    status = undo(case, expect=["succeeded", "conflict"])
    assert blocks(case) == (FOUR if status == "succeeded" else written)


def test_a_created_page_and_chunk(undo):
    for case in ("Created page", "Created chunk"):
        assert blocks(case) == [OAK]
        undo(case)
    assert not PageContent.admin_manager.filter(title="Created page").exists()
    assert not AliasContent.admin_manager.filter(name="Created chunk").exists()


def test_a_translation(undo):
    assert blocks("Übersetzt") == ["<p>Eiche ist hart.</p>", ASH]
    undo("Translated")
    assert content("Übersetzt") is None
    assert blocks("Translated") == [OAK, ASH]


@pytest.mark.parametrize("case", ["Published page", "Published chunk"])
def test_a_publish(case, undo):
    assert blocks(case, "published") == [ELM, ASH]
    undo(case)
    assert blocks(case, "published") == [OAK, ASH]
    assert blocks(case, "draft") == [ELM, ASH]


@pytest.mark.parametrize("case", ["Unpublished page", "Unpublished chunk"])
def test_an_unpublish(case, undo):
    assert content(case) is None
    undo(case)
    assert blocks(case, "published") == [OAK, ASH]


def test_a_moved_page(undo):
    assert OAK in visit("/en/new-parent/moved-page/")
    undo("Moved page")
    assert OAK in visit("/en/old-parent/moved-page/")
    assert visit("/en/new-parent/moved-page/") == 404


def test_a_category(undo):
    seasons = Category.objects.filter(translations__name="Seasons")
    assert seasons.exists()
    undo("Category")
    assert not seasons.exists()


def test_templates(undo):
    assert "Winter" in StoredTemplate.objects.get(name="Edited").content
    undo("Created template")
    undo("Edited template")
    assert list(StoredTemplate.objects.values_list("name", "content")) == [("Edited", TEMPLATE)]
