"""A page's address, which django CMS 5.1 keeps in each version and 5.0 once for all of them."""

import pytest
from cms.utils.permissions import get_current_user

from aitools.cms.compat import versions
from tests.cms.site import EDIT, states, version, visit


@pytest.fixture
def team(build, about):
    return build.page("Team", parent=about)


def test_slugs_and_paths_are_read_alike(build, about, team):
    draft = build.page("Soon", parent=about, publish=False)
    fixed = build.page("Jobs", parent=about, overwrite_url="work/here")
    contents = [version(team, "published"), version(draft), version(fixed, "published")]
    contents = [each.content for each in contents]
    assert list(map(versions.slug_of, contents)) == ["team", "soon", "jobs"]
    assert list(map(versions.overwrite_url_of, contents)) == ["", "", "work/here"]
    paths = [versions.live_path(page, "en") for page in (team, draft, fixed)]
    assert paths == ["about-us/team", None, "work/here"]
    assert {url.page for url in versions.live_urls()} == {about, team, fixed}


def test_the_earlier_user_is_back_after_an_error(editor):
    earlier = get_current_user()
    with pytest.raises(ValueError), versions.acting_as(editor):
        raise ValueError
    assert get_current_user() is earlier is not editor


def test_the_card_says_when_a_new_slug_reaches_visitors(about, team, propose, approve, take_back):
    visit("/en/about-us/team/")
    run = propose(("edit_resource", {"resource": "About us", "slug": "us", "title": "Us"}))
    shown = {change.after: change for change in run.calls.get().get_preview()}
    assert visit("/en/us/") == 404
    [made] = approve(run)
    fields = [each for each in made.get_changes() if each.undo_data["kind"] != "redirects"]
    assert [each.live for each in fields] == [each.live for each in shown.values()]
    has_moved = visit("/en/us/team/") != 404
    assert has_moved is not versions.VERSIONED_ADDRESSES
    assert (visit("/en/about-us/team/") == 301) is has_moved
    assert (shown["us"].live, shown["Us"].live) == (has_moved, False)
    for words in ("at once", "/about-us/", "pages below"):
        assert (words in shown["us"].note) is (words in made.result.get("note", "")) is has_moved
    assert take_back(made) is None
    assert (visit("/en/us/"), states(about)) == (404, ["published", "archived"])
    assert 'href="/en/about-us/"' in visit("/en/about-us/team/")


def test_only_who_may_publish_changes_a_live_address(build, about, make_user, call):
    writer = make_user("writer", *EDIT)
    build.page("Soon", publish=False)
    [change] = call("edit_resource", user=writer, resource="Soon", slug="later").get_changes()
    assert change.live is False
    made = call("edit_resource", user=writer, expect=None, resource="About us", slug="us")
    assert made.status == ("succeeded" if versions.VERSIONED_ADDRESSES else "denied")
    assert visit("/en/about-us/") != 404


@pytest.mark.django_cms("5.0")
def test_a_drafts_slug_is_live_if_a_page_below_it_is(build, call):
    build.page("Child", parent=build.page("Soon", publish=False))
    change, redirects = call("edit_resource", resource="Soon", slug="later").get_changes()
    assert "/en/soon/child/" in redirects.after
    assert change.live and "pages below" in change.note
    assert visit("/en/later/child/") != 404


@pytest.mark.django_cms("5.0")
def test_a_new_slug_may_not_put_a_page_below_at_anothers_address(build, about, team, call):
    build.page("Squatter", overwrite_url="us/team")
    made = call("edit_resource", expect="failed", resource="About us", slug="us")
    assert "address of another" in made.result["error"]
    assert visit("/en/about-us/team/") != 404


def test_the_card_says_whether_unpublishing_hides_the_pages_below(about, team, call):
    [change] = call("unpublish_resource", resources=["About us"]).get_changes()
    assert ("pages below" in change.note) is (visit("/en/about-us/team/") == 404)
