"""Names that are nearly right, and searches that no page matches whole."""

import pytest

from aitools.models import ToolRecord
from tests.cms.site import bodies


def edit(name):
    return "edit_resource", {"resource": name, "find": "12", "replace": "15"}


@pytest.mark.parametrize("name", ["Abuot us", "bout us", "the about page"])
def test_one_close_title_is_taken_where_a_card_shows_it(propose, approve, about, name):
    run = propose(edit(name))
    assert run.calls.get().preview[0]["label"].startswith("About us (English)")
    approve(run)
    assert "15" in bodies(about)[0]


def test_without_a_card_the_candidates_are_returned(call, about):
    tool, arguments = edit("Abuot us")
    assert call(tool, **arguments, expect="failed").result["similar"] == ["About us"]
    read = call("get_resource_detail", resources=["Abuot us"], expect="failed")
    assert read.result["similar"] == ["About us"]


@pytest.mark.parametrize(
    ("name", "titles"), [("About", ["About us", "About oak"]), ("Prices 2025", ["Prices 2026"])]
)
def test_a_doubtful_name_is_not_guessed(propose, build, name, titles):
    for title in titles:
        build.page(title, "<p>12</p>")
    first = propose(edit(name), edit(titles[0])).calls.earliest("pk")
    assert (first.status, set(first.result["similar"])) == ("failed", set(titles))


def test_a_page_that_the_step_creates_is_not_taken_for_another(propose, build):
    build.page("Kitchen tops", "<p>12</p>")
    create = ("create_resource", {"resources": [{"title": "Kitchen tips", "content": "12"}]})
    assert propose(create, edit("Kitchen tips")).calls.count() == 1


def test_a_page_given_as_a_chunk_is_answered_with_the_call_to_make(call, about):
    ToolRecord.objects.filter(name="edit_chunk").update(is_default=True)
    failed = call("edit_chunk", name="About us", find="12", replace="15", expect="failed")
    assert "edit_resource" in failed.result["error"]


def test_the_rarest_words_rank_partial_matches(call, build):
    build.page("Team", "<p>When you call, we answer.</p>")
    build.page("Delivery", "<p>When we deliver</p>")
    build.chunk("Hours", "<p>Open on Saturday</p>")
    result = call("get_resources", query="when shut saturday").result
    assert result["partial"] is True
    assert [(row["kind"], row["has_only"]) for row in result["results"]] == [
        ("chunk", ["saturday"]),
        ("page", ["when"]),
        ("page", ["when"]),
    ]
    assert "partial" not in call("get_resources", query="when deliver").result
    assert call("get_resources", query="nowhere else").result["results"] == []
