import pytest
from cms.models import Page

from aitools.cms.compat.versions import slug_of
from tests.cms.site import bodies, states, version, visit


def created(made):
    return [Page.objects.get(pk=row["id"]) for row in made.result["created"]]


def test_pages_are_created_unpublished_with_all_that_was_given(build, about, call):
    first = {"title": "Team", "content": "One & two\n\nThree", "parent": "About us"}
    first |= {"template": "two slots", "slug": "crew", "meta_description": "Us"}
    made = call("create_resource", resources=[first, {"title": "Jobs", "parent": "team"}])
    team, jobs = created(made)
    content = version(team).content
    assert (content.template, content.meta_description) == ("tests/two_slots.html", "Us")
    assert bodies(team) == ["<p>One &amp; two</p>\n\n<p>Three</p>"]
    assert (team.parent, jobs.parent, states(team)) == (about, team, ["draft"])
    assert visit("/en/about-us/crew/") == 404
    call("publish_resource", resources=["Jobs", "Team"])
    assert "Jobs" in visit("/en/about-us/crew/jobs/")
    assert not any(Page.find_problems())


def test_slugs_are_valid_and_free_among_drafts_too(build, about, call):
    build.page("News", publish=False)
    titles = ["About us", "News", "News", "日本", "Größe / Maß?"]
    pages = created(call("create_resource", resources=[{"title": each} for each in titles]))
    slugs = [slug_of(version(page).content) for page in pages]
    assert slugs == ["about-us-2", "news-2", "news-3", "riben", "grosse-mass"]
    call("publish_resource", resources=[page.pk for page in pages])


def test_children_of_the_home_page_share_their_addresses_with_root_pages(build, about, call):
    build.page("Home").set_as_homepage()
    made = call("create_resource", resources=[{"title": "About us", "parent": "/"}])
    assert made.result["created"][0]["path"] == "/about-us-2/"


def test_in_another_language(call):
    [page] = created(call("create_resource", resources=[{"title": "Neu"}], language="de"))
    assert (states(page, "de"), states(page, "en")) == (["draft"], [])


@pytest.mark.parametrize(
    ("bad", "hint"),
    [
        ({"parent": "Nowhere"}, "no page"),
        ({"template": "missing.html"}, "tests/page.html"),
        ({"slug": "about-us"}, "slug"),
        ({"slug": "a b/?c"}, "slug"),
        ({"title": " "}, "empty"),
        ({"title": "x" * 256}, "255"),
        ({"content": '<cms-plugin id="1"></cms-plugin>'}, "cms-plugin"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_one_bad_item_creates_nothing(bad, hint, about, call):
    items = [{"title": "Good"}, {"title": "Bad", **bad}]
    assert hint in call("create_resource", resources=items, expect="failed").result_json
    assert Page.objects.count() == 1


def test_a_batch_above_fifty_is_refused_with_the_way_to_split_it(call):
    made = call("create_resource", resources=[{"title": "x"}] * 51, expect="failed")
    assert "calls of at most 50" in made.result["error"]


def test_the_card_shows_the_page_and_nothing_exists_before_approval(propose, approve):
    run = propose(("create_resource", {"resources": [{"title": "A<b>", "content": "<p>Hi</p>"}]}))
    [change] = run.calls.get().get_preview()
    assert "A&lt;b&gt;" in change.after
    assert change.after.endswith("<p>Hi</p>")
    assert not Page.objects.exists()
    assert approve(run)[0].get_changes()[0].after == change.after
