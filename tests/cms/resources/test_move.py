import pytest
from cms.models import Page

from aitools.cms.compat.versions import VERSIONED_ADDRESSES
from tests.cms.site import visit


def tree():
    assert not any(Page.find_problems())
    return [("-" * (page.depth - 1)) + page.get_title("en") for page in Page.objects.all()]


@pytest.fixture
def pages(build):
    first, second = build.page("A"), build.page("B")
    build.page("A1", parent=first)
    build.page("A2", parent=first)
    return first, second


@pytest.mark.parametrize(
    ("arguments", "expected", "path"),
    [
        ({"resource": "A", "parent": "B"}, ["B", "-A", "--A1", "--A2"], "/en/b/a/a1/"),
        ({"resource": "B", "parent": "A"}, ["A", "-A1", "-A2", "-B"], "/en/a/b/"),
        ({"resource": "B", "before": "A2"}, ["A", "-A1", "-B", "-A2"], "/en/a/b/"),
        ({"resource": "A2", "before": "A1"}, ["A", "-A2", "-A1", "B"], "/en/a/a2/"),
        ({"resource": "A1", "top_level": True}, ["A", "-A2", "B", "A1"], "/en/a1/"),
    ],
)
def test_a_page_moves_and_moves_back(arguments, expected, path, pages, call, take_back):
    before = tree()
    made = call("move_resource", **arguments)
    change = made.get_changes()[0]
    assert (tree(), change.live) == (expected, True)
    assert change.before != change.after
    assert visit(path) != 404
    assert take_back(made) is None
    assert tree() == before
    assert visit("/en/a/a1/") != 404


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ({"resource": "A", "parent": "A1"}, "below itself"),
        ({"resource": "A"}, "Give one"),
        ({"resource": "A2", "parent": "A"}, "already"),
        ({"resource": "A1", "parent": "B"}, "slug"),
    ],
)
def test_an_impossible_move_is_refused(arguments, hint, build, pages, call):
    build.page("Other", slug="a1", parent=pages[1], publish=False)
    assert hint in call("move_resource", expect="failed", **arguments).result["error"]


def test_undo_refuses_when_the_page_has_been_moved_again(pages, call, take_back):
    made = call("move_resource", resource="A1", parent="B")
    call("move_resource", resource="A1", top_level=True)
    assert "moved since" in take_back(made)


def addresses(page):
    return dict(page.urls.values_list("language", "path"))


def test_the_pages_below_follow_in_every_language(build, pages, call, take_back):
    child = pages[0].reload().get_children().first()
    lowest = build.page("Low", parent=child)
    for page, title in zip([*pages, child, lowest], ["Ah", "Be", "Eins", "Tief"], strict=True):
        build.translation(page.reload(), "de", title)
    made = call("move_resource", resource="A", parent="B")
    assert addresses(lowest) == {"en": "b/a/a1/low", "de": "be/ah/eins/tief"}
    assert take_back(made) is None
    assert addresses(lowest) == {"en": "a/a1/low", "de": "ah/eins/tief"}


@pytest.mark.django_cms("5.1")
@pytest.mark.parametrize("offline", ["A", "A1", "Low"])
def test_a_move_does_not_bring_back_what_is_offline(offline, build, pages, call):
    low = build.page("Low", parent=pages[0].reload().get_children().first())
    lowest = build.page("Lowest", parent=low)
    call("unpublish_resource", resources=[offline])
    call("move_resource", resource="A", parent="B")
    assert addresses(low) == addresses(lowest) == {"en": None}


def test_a_move_below_a_draft_says_if_visitors_lose_the_page(build, pages, call, take_back):
    build.page("Archive", publish=False)
    made = call("move_resource", resource="A", parent="Archive")
    warning = made.result.get("warning", "")
    assert (visit("/en/archive/a/") == 404) is ("cannot reach" in warning) is VERSIONED_ADDRESSES
    assert warning in made.get_changes()[0].note
    assert take_back(made) is None
    assert visit("/en/a/a1/") != 404
    assert "warning" not in call("move_resource", resource="A", parent="B").result
