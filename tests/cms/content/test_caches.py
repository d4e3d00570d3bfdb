"""Each test warms the caches as an anonymous visitor, for whom alone the CMS keeps them."""

import pytest
from cms.api import add_plugin
from django.core.cache import cache

from aitools.cms.compat.versions import VERSIONED_ADDRESSES
from tests.cms.site import slot, visit

WORDS = {"find": "old words", "replace": "new words"}
PATH = "/en/about-us/"


@pytest.fixture(params=["static", "placed", "nested", "nested in static"])
def chunk(request, build, about):
    code = "footer" if request.param == "static" else None
    inner = outer = build.chunk("Inner", "<p>old words</p>", static_code=code)
    if "nested" in request.param:
        outer = build.chunk("Outer", static_code="footer" if "static" in request.param else None)
        build.place(inner, outer)
    if "static" not in request.param:
        build.place(outer, about)
    assert "old words" in visit(PATH)
    return inner


def test_a_chunk_is_fresh_once_it_is_published_by_tool(chunk, call, take_back):
    cache.set("unrelated", 1)
    call("edit_chunk", name="Inner", **WORDS)
    assert "old words" in visit(PATH)
    published = call("publish_chunk", names=["Inner"])
    assert "new words" in visit(PATH)
    assert take_back(published) is None
    assert "old words" in visit(PATH)
    assert cache.get("unrelated") == 1


@pytest.mark.parametrize("clear_cache", [True, False])
def test_a_later_publish_by_hand_follows_the_option(
    chunk, clear_cache, build, call, set_config, committing
):
    set_config("edit_chunk", clear_cache=clear_cache)
    call("edit_chunk", name="Inner", **WORDS)
    with committing():
        build.publish(chunk)
    assert ("new words" in visit(PATH)) is clear_cache


@pytest.mark.parametrize("clear_cache", [True, False])
@pytest.mark.parametrize(
    ("tool", "config", "arguments"),
    [
        ("edit_chunk", {"publish": True}, {"name": "footer", **WORDS}),
        ("replace_text", {"publish": True}, WORDS),
        ("publish_chunk", {}, {"names": ["footer"]}),
        ("unpublish_chunk", {}, {"names": ["footer"]}),
    ],
)
def test_a_live_write_clears_only_with_the_option_on(
    tool, config, arguments, clear_cache, build, about, call, set_config
):
    footer = build.chunk("Footer", "<p>old words</p>", static_code="footer")
    if tool == "publish_chunk":
        build.edit(footer, "<p>new words</p>")
    assert "old words" in visit(PATH)
    set_config(tool, clear_cache=clear_cache, **config)
    call(tool, **arguments)
    assert ("old words" not in visit(PATH)) is clear_cache


def test_a_published_page_is_fresh_and_so_is_the_menu(build, about, call, set_config):
    build.page("Contact")
    assert "12&nbsp;people" in visit(PATH)
    assert "About us" in visit("/en/contact/")
    set_config("edit_resource", publish=True)
    call("edit_resource", resource="About us", find="12", replace="15", menu_title="Who we are")
    assert "15&nbsp;people" in visit(PATH)
    assert "Who we are" in visit("/en/contact/")


@pytest.fixture(params=["text", "link plugin", "chunk"])
def linked(request, build):
    """A page below Team, and a warm page that links to it."""
    team = build.page("Team", in_navigation=False)
    target = f"cms.page:{build.page('Jobs', parent=team, in_navigation=False).pk}"
    text = f'<p><a data-cms-href="{target}" href="#">Jobs</a></p>'
    page = build.page("Links", *[text] * (request.param == "text"))
    if request.param == "chunk":
        build.place(build.chunk("Teaser", text), page)
    elif request.param == "link plugin":
        link = {"internal_link": target}
        add_plugin(slot(page, "published"), "LinkPlugin", "en", name="Jobs", link=link)
    assert 'href="/en/team/jobs/"' in visit("/en/links/")


@pytest.mark.parametrize("clear_cache", [True, False])
def test_links_are_fresh_after_a_move(clear_cache, linked, about, call, set_config):
    set_config("move_resource", clear_cache=clear_cache)
    call("move_resource", resource="Team", parent="About us")
    assert ('href="/en/about-us/team/jobs/"' in visit("/en/links/")) is clear_cache


def test_links_are_fresh_after_a_new_slug_and_its_undo(linked, call, take_back):
    edited = call("edit_resource", resource="Team", slug="crew")
    published = call("publish_resource", resources=["Team"])
    assert 'href="/en/crew/jobs/"' in visit("/en/links/")
    assert take_back(published if VERSIONED_ADDRESSES else edited) is None
    assert 'href="/en/team/jobs/"' in visit("/en/links/")
