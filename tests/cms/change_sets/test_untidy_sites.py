"""What a site that has been in use for years brings to a translation."""

import pytest

from aitools.cms.api import Document
from aitools.cms.change_sets import review
from aitools.cms.compat.versions import VERSIONED_ADDRESSES
from tests.cms.change_sets.answers import asked
from tests.cms.components import button, post
from tests.cms.site import bodies, slot, states, visit


@pytest.fixture
def editor(superuser):
    return superuser


def test_the_home_page_and_what_is_below_it(start, apply, undo, build):
    home = build.page("Home", "<p>Welcome.</p>")
    home.set_as_homepage()
    build.page("Oak", "<p>Hard.</p>", parent=home.reload())
    change_set = apply(start(parent="/"), publish=True)
    assert "WELCOME." in visit("/de/") and "HARD." in visit("/de/oak/")
    undo(change_set)
    assert "published" not in states(home, "de")


def test_a_button_whose_page_was_deleted_does_not_hold_up_its_document(start, apply, build):
    page = build.page("Oak", "<p>Hard.</p>", publish=False)
    button(slot(page), "More", {"internal_link": "cms.page:9999"})
    build.publish(page)
    change_set = apply(start(resources=["Oak"]))
    assert list(change_set.items.values_list("state", "flags")) == [("applied", [])]
    assert "MORE" in [unit.value for unit in Document.load(page, "de").texts()]


def test_posts_and_aliases_are_updated_and_taken_back(start, apply, undo, build, blog, translator):
    owners = post(build, "News", "<p>We moved.</p>"), build.chunk("Footer", "<p>Berlin</p>")
    apply(start(parent="/"), publish=True)
    translator.requests.clear()
    for owner in owners:
        build.edit(owner, "<p>Bonn</p>")
    update = apply(start(check="stale_translations", language=""), publish=True)
    assert asked(translator) == ["Bonn"]
    assert [bodies(each, "published", "de") for each in owners] == [["<p>BONN</p>"]] * 2
    undo(update)
    assert bodies(owners[1], "published", "de") == ["<p>BERLIN</p>"]


def test_a_parent_that_is_published_after_its_children(start, apply, services, editor):
    change_set = start(parent="Services")
    parent, child, _ = apply(change_set).items.all()
    assert "only once" not in str(review.going_live(child, user=editor))
    review.tick(parent, False, user=editor)
    assert ("only once" in str(review.going_live(child, user=editor))) is VERSIONED_ADDRESSES
    apply(change_set, publish=True)
    review.tick(parent, True, user=editor)
    apply(change_set, publish=True)
    assert "MADE OF OAK." in visit("/de/services/kitchens/")


def test_the_reviewer_is_told_what_else_needs_the_language(start, services, build):
    def notes(*resources):
        items = start(resources=list(resources)).items.all()
        return [flag["message"] for item in items for flag in item.flags]

    build.place(build.chunk("Hours", "<p>Nine to five.</p>"), services[1])
    assert notes("Kitchens") == [
        "The alias “Hours” shows only once it is published in this language.",
        "Visitors reach it only once the page above it is published.",
    ]
    assert notes("Kitchens", "Services", "Hours") == []


# In django CMS 5.0 a page is reached below an unpublished one, so that needs no warning.
@pytest.mark.parametrize(("first", "warnings"), [(0, 1), (1, 2 if VERSIONED_ADDRESSES else 1)])
def test_a_card_warns_only_of_what_does_not_go_live_along(
    start, apply, services, build, propose, first, warnings
):
    build.place(build.chunk("Hours", "<p>Nine to five.</p>"), services[1])
    change_set = apply(start(parent="/"))
    pages = [page.pk for page in services[first:2]]
    run = propose(("publish_resource", {"resources": pages, "language": "de"}))
    assert str([each.note for each in run.calls.get().get_preview()]).count("only once") == warnings
    apply(change_set, publish=True)
    assert "NINE TO FIVE." in visit("/de/services/kitchens/")
