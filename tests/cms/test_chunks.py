import pytest
from cms.toolbar.utils import get_object_edit_url
from djangocms_alias.models import Alias, Category

from tests.cms.site import bodies, states, version, visit


def test_a_chunk_is_read_by_name_or_code_with_where_it_is_used(build, about, call):
    footer = build.chunk("Bottom", "<p>live</p>", static_code="footer")
    build.place(footer, about)
    build.place(footer, build.chunk("Bottom wrapper"))
    build.edit(footer, "<p>draft</p>")
    for query in ("bottom", "FOOTER", "draft"):
        [chunk] = call("get_chunks", query=query).result["results"]
        assert chunk["blocks"] == [
            {"block": "footer:1", "type": "TextPlugin", "html": "<p>draft</p>"}
        ]
    assert chunk["used_in"] == {
        "templates": ["tests/page.html", "tests/two_slots.html"],
        "pages": ["About us (English)"],
        "chunks": ["Bottom wrapper (English)"],
    }
    assert [row["text"] for row in call("get_chunks").result["results"]] == ["draft", ""]
    assert len(call("get_chunks", offset=1).result["results"]) == 1
    assert call("get_chunks", language="de").result["results"] == []


def test_a_long_chunk_is_read_in_parts(build, call):
    build.chunk("Long", f"<p>{'word ' * 4000}end</p>")
    [last] = call("get_chunks", query="Long", part=3).result["results"]
    assert last["blocks"][-1]["html"].endswith("end</p>")


def test_reading_needs_a_right_on_aliases(make_user, call):
    call("get_chunks", user=make_user("nobody"), expect="denied")
    call("get_chunks", user=make_user("viewer", "djangocms_alias.view_alias"))


def test_an_edit_goes_to_a_draft(build, about, call):
    footer = build.chunk("Footer", "<p>Call 123</p>", static_code="footer")
    made = call("edit_chunk", name="footer", find="123", replace="456", append="Bye")
    assert made.result["used_in"]["templates"]
    call("edit_chunk", name="footer", content="Ciao", block="footer:2", language="en")
    assert bodies(footer) == ["<p>Call 456</p>", "<p>Ciao</p>"]
    assert "Call 123" in visit("/en/about-us/")
    assert call("edit_chunk", name="x", content="y", expect="failed").result["similar"] == [
        "Footer"
    ]


def test_a_new_chunk_is_a_draft_in_its_category(build, call):
    build.chunk("Other")
    offers = Category.objects.create(name="Offers")
    call("create_chunk", chunks=[{"name": "Sale", "content": "Half price", "category": "offers"}])
    sale = offers.aliases.get()
    assert (states(sale), bodies(sale)) == (["draft"], ["<p>Half price</p>"])


@pytest.mark.parametrize("seen", ["never", "logged in", "in edit mode"])
def test_creating_fills_the_empty_static_alias(seen, build, about, call, client, take_back):
    client.force_login(build.author)
    if seen == "logged in":
        client.get("/en/about-us/")
    elif seen == "in edit mode":
        build.edit(about)
        client.get(get_object_edit_url(version(about).content, "en"))
    assert Alias.objects.count() == (seen != "never")
    chunks = [{"name": "Footer", "content": "Bottom line"}]
    assert take_back(call("create_chunk", chunks=chunks)) is None
    call("create_chunk", chunks=chunks)
    call("publish_chunk", names=["footer"])
    assert Alias.objects.count() == 1
    assert "Bottom line" in visit("/en/about-us/")


def test_the_same_name_in_another_language_is_a_translation(build, call):
    footer = build.chunk("Footer", "<p>Hello</p>", static_code="footer")
    call("create_chunk", chunks=[{"name": "Footer", "content": "Hallo"}], language="de")
    assert (bodies(footer, language="de"), states(footer)) == (["<p>Hallo</p>"], ["published"])


@pytest.mark.parametrize(
    ("bad", "hint"),
    [
        ({"name": "BANNER"}, "There is a chunk"),
        ({"name": "good"}, "twice"),
        ({"name": "x" * 121}, "120"),
        ({"name": "New", "category": "Nowhere"}, "General"),
    ],
)
def test_one_bad_item_creates_nothing(bad, hint, build, call):
    build.chunk("Banner", "<p>x</p>")
    chunks = [{"name": "Good", "content": "x"}, {"content": "x", **bad}]
    assert hint in call("create_chunk", chunks=chunks, expect="failed").result_json
    assert Alias.objects.count() == 1


def test_a_search_goes_on_to_the_other_languages_unless_one_is_given(build, call):
    build.chunk("Zeiten", "<p>Samstag</p>", language="de")
    [row] = call("get_chunks", query="Samstag").result["results"]
    assert (row["name"], row["language"]) == ("Zeiten", "de")
    assert call("get_chunks", query="Samstag", language="en").result["results"] == []


def test_a_chunk_that_is_named_beside_a_page_is_placed_on_it(build, about, call, superuser):
    build.chunk("Banner", "<p>Summer sale</p>")
    call("add_plugin", user=superuser, resource="About us", chunk="Banner", type="chunk")
    build.publish(about)
    assert "Summer sale" in visit("/en/about-us/")
