import pytest
from cms.api import add_plugin
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.cms.site import slot, texts, version


def titles(made):
    return [row["title"] for row in made.result["results"]]


def test_search_covers_titles_descriptions_and_body(build, about, call):
    build.page("Prices", meta_description="What our people cost")
    build.page("Öl & People", publish=False)
    build.page("Contact", "<p>Write to us</p>")
    assert titles(call("get_resources", query="PEOPLE")) == ["About us", "Prices", "Öl & People"]
    assert titles(call("get_resources", query="12 people")) == ["About us"]
    assert titles(call("get_resources", query="öl")) == ["Öl & People"]
    assert titles(call("get_resources", query="%")) == []


def test_search_sees_only_the_current_version(build, about, call):
    build.edit(about, "<p>Shelved</p>", title="Renamed")
    assert titles(call("get_resources", query="people")) == []
    assert titles(call("get_resources")) == ["Renamed"]
    version(about).archive(build.author)
    assert titles(call("get_resources", query="Shelved")) == []
    assert call("get_resources").result["results"][0]["url"] == "/en/about-us/"


def test_by_parent_and_language(build, about, call):
    build.translation(build.page("Team", parent=about), "de", "Mannschaft")
    assert titles(call("get_resources", parent="About us")) == ["Team"]
    assert titles(call("get_resources", language="de")) == ["Mannschaft"]


def test_excluded_subtrees_are_left_out(build, about, call, set_config):
    build.page("Team", parent=about)
    build.page("Contact")
    for tool in ("get_resources", "get_resource_detail"):
        set_config(tool, exclude=[about.pk])
    assert titles(call("get_resources")) == ["Contact"]
    call("get_resource_detail", resources=["Team"], expect="failed")


def test_lists_are_paged_in_a_fixed_number_of_queries(build, about, call):
    call("get_resources")
    with CaptureQueriesContext(connection) as few:
        call("get_resources", query="u")
    for number in range(22):
        build.page(f"Number {number}", publish=False)
    with CaptureQueriesContext(connection) as many:
        first = call("get_resources", query="u")
    assert len(many) == len(few)
    rest = call("get_resources", query="u", offset=first.result["next_offset"])
    assert (len(set(titles(first) + titles(rest))), "more" in rest.result) == (23, False)


def test_detail_has_fields_slots_plugins_and_links(build, call):
    page = build.page("Two", "<p>See LINK</p>", template="tests/two_slots.html", page_title="T")
    build.embed_link(texts(page, "published")[0])
    add_plugin(slot(page, "published"), "TextPlugin", "de", body="never shown")
    made = call("get_resource_detail", resources=["Two"])
    [detail] = made.result["results"]
    assert (detail["page_title"], detail["url"]) == ("T", "/en/two/")
    assert detail["slots"] == ["content", "sidebar"]
    text, link = detail["blocks"]
    assert text["html"] == '<p>See <cms-plugin type="LinkPlugin" id="1"></cms-plugin></p>'
    assert (link["inside"], link["fields"]["name"]) == ("content:1", "our partner")
    assert made.targets == [f"cms.page:{page.pk}"]


def test_detail_gives_the_draft_or_the_live_version(build, about, call):
    build.edit(about, title="Draft")
    build.page("New", publish=False)
    assert titles(call("get_resource_detail", resources=[about.pk, "New"])) == ["Draft", "New"]
    assert titles(call("get_resource_detail", resources=[about.pk], live=True)) == ["About us"]
    call("get_resource_detail", resources=["New"], live=True, expect="failed")


def test_a_long_page_is_read_in_parts_and_nothing_is_lost(build, call):
    body = "".join(f'<p class="a">Sentence "{number}"</p>' for number in range(1500))
    build.page("Long", body)
    html, part = "", 1
    while part:
        [detail] = call("get_resource_detail", resources=["Long"], part=part).result["results"]
        html += "".join(block["html"] for block in detail["blocks"])
        part = detail.get("next_part")
    assert html == body
    result = call("get_resource_detail", resources=["Long"] * 4).result
    assert len(result["results"]) + len(result["ask_again_for"]) == 4
    call("get_resource_detail", resources=["Long"], part=99, expect="failed")


def test_a_search_goes_on_to_the_other_languages_unless_one_is_given(build, about, call):
    build.translation(about, "de", "Über uns", "<p>Stühle</p>")
    [row] = call("get_resources", query="STÜHLE").result["results"]
    assert (row["title"], row["url"]) == ("Über uns", "/de/uber-uns/")
    assert call("get_resources", query="Stühle", language="en").result["results"] == []


@pytest.mark.parametrize("word", ["table", "strong", "class", "amp"])
def test_a_search_does_not_match_markup(word, build, call):
    build.page("Markup", '<table class="a"><tr><td><strong>R&amp;D</strong></td></tr></table>')
    build.page("Words", "<p>A <b>strong</b> first-class table lamp</p>")
    assert [row["title"] for row in call("get_resources", query=word).result["results"]] == [
        "Words"
    ]


def test_a_slash_as_parent_is_the_top_level(build, about, call):
    build.page("Team", parent=about)
    build.translation(about, "de", "Über uns")
    call("create_resource", resources=[{"title": "New", "parent": "/"}])
    rows = call("get_resources", parent="/", query="*", language="all").result["results"]
    assert [row["title"] for row in rows] == ["Über uns", "About us", "New"]
    assert call("move_resource", resource="Team", parent="/").result["path"] == "/team"
