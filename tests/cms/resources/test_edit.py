import pytest
from cms.test_utils.util.context_managers import override_placeholder_conf
from cms.toolbar.utils import get_object_edit_url

from aitools.cms.compat.versions import slug_of
from tests.cms.site import bodies, states, texts, version, visit

EDIT = {"resource": "About us", "find": "12 people", "replace": "15 people"}


def test_a_draft_holds_the_change_and_the_live_page_is_as_it_was(about, call):
    [change] = call("edit_resource", **EDIT).get_changes()
    assert bodies(about) == ["<h1>About us</h1><p>We are 15&nbsp;people.</p>"] == [change.after]
    assert "12&nbsp;people" in visit("/en/about-us/")
    assert (change.label, change.live) == ("About us (English): Text", False)
    assert change.url == get_object_edit_url(version(about).content, "en")
    call(change.publish["tool"], **change.publish["arguments"])
    assert "15&nbsp;people" in visit("/en/about-us/")


def test_the_other_29_plugins_are_byte_identical(build, call):
    html = [f'<h2 class="a">Heading {number}.</h2>\n<p>R&amp;D&nbsp;x</p>' for number in range(30)]
    page = build.page("Big", *html)
    call("edit_resource", resource="Big", find="Heading 7.", replace="Seven")
    html[7] = html[7].replace("Heading 7.", "Seven")
    assert bodies(page) == html


def test_link_bold_and_embedded_plugin_survive_and_render(build, call):
    page = build.page("Rich", '<p><a href="/x">Teh</a> <strong>best</strong>, see LINK.</p>')
    build.embed_link(texts(page, "published")[0])
    call("edit_resource", resource="Rich", find="Teh best", replace="The best")
    build.publish(page)
    html = visit("/en/rich/")
    assert '<a href="/x">The</a> <strong>best</strong>' in html
    assert "https://example.com/partner" in html


def test_a_guessed_number_is_answered_with_the_rows_that_have_its_like(build, call):
    rows = "<tr><td>Chair</td><td>€1,390</td></tr><tr><td>Course</td><td>€280</td></tr>"
    build.page("Prices", f"<p>Since 1998.</p><table><tbody>{rows}</tbody></table>")
    made = call("edit_resource", resource="Prices", find="€250", replace="€310", expect="failed")
    assert sorted(made.result["similar"]) == ["Chair €1,390", "Course €280"]


def test_a_whole_block_must_keep_its_embedded_plugins(build, call):
    page = build.page("Rich", "<p>See LINK.</p>")
    build.embed_link(texts(page, "published")[0])
    [tag] = call("edit_resource", resource="Rich", content="Gone", expect="failed").result["keep"]
    call("edit_resource", resource="Rich", content=f"<p>{tag}{tag}</p>", expect="failed")
    call("edit_resource", resource="Rich", content=f"<p>Visit {tag}</p>")
    build.publish(page)
    assert "our partner" in visit("/en/rich/")


def test_fields_are_set_and_cleared(about, call):
    values = {"title": "Us", "page_title": "P", "menu_title": "M", "meta_description": "D"}
    call("edit_resource", resource=about.pk, **values)
    assert {name: getattr(version(about).content, name) for name in values} == values
    assert "<title>About us" in visit("/en/about-us/")
    call("edit_resource", resource=about.pk, menu_title="")
    call("edit_resource", resource=about.pk, find="D", replace="Described")
    content = version(about).content
    assert (content.title, content.menu_title, content.meta_description) == ("Us", "", "Described")
    assert states(about) == ["published", "draft"]


def test_blank_arguments_beside_an_edit_clear_nothing(build, call):
    page = build.page("About us", "<p>12 people</p>", meta_description="Kept")
    blanks = dict.fromkeys(["title", "menu_title", "meta_description", "content"], "")
    call("edit_resource", resource="About us", expect="failed", **blanks)
    assert "meta_description stays" in call("edit_resource", **EDIT, **blanks).result["note"]
    assert (bodies(page), version(page).content.meta_description) == (["<p>15 people</p>"], "Kept")


@pytest.mark.parametrize(
    ("target", "find", "replace", "expected"),
    [
        ("tel:+4930555100", "030 555 100", "030 555 200", "tel:+4930555200"),
        ("mailto:a@example.com", "a@example.com", "b@example.com", "mailto:b@example.com"),
        ("mailto:sales@example.com", "sales", "support", "mailto:sales@example.com"),
        ("/prices/", "prices", "rates", "/prices/"),
    ],
)
def test_a_link_follows_only_a_changed_number_or_address(
    target, find, replace, expected, build, call
):
    page = build.page("Page", f'<p><a href="{target}">{find}</a></p>')
    call("edit_resource", resource="Page", find=find, replace=replace)
    assert bodies(page) == [f'<p><a href="{expected}">{replace}</a></p>']


@pytest.mark.parametrize(
    ("find", "hint"),
    [
        ("Saturday", "chunk “Hours”"),
        ("Berlin", "chunk “Footer”"),
        ("Personen", "language “de”"),
        ("Unused", "not there"),
    ],
)
def test_a_text_that_is_somewhere_else_is_pointed_to(find, hint, build, about, call):
    build.place(build.chunk("Hours", "<p>Saturday</p>"), about)
    build.chunk("Footer", "<p>Berlin</p>", static_code="footer")
    build.chunk("Other", "<p>Unused</p>")
    build.translation(about, "de", "Über uns", "<p>12 Personen</p>")
    made = call("edit_resource", resource="About us", find=find, replace="x", expect="failed")
    assert hint in made.result["error"]


def test_blocks_are_replaced_and_added(build, call):
    page = build.page("Two", "<p>same</p>", "<p>same</p>", template="tests/two_slots.html")
    failed = call("edit_resource", resource="Two", find="same", replace="x", expect="failed")
    assert [each["block"] for each in failed.result["candidates"]] == ["content:1", "content:2"]
    assert call("edit_resource", resource="Two", content="x", expect="failed").result["blocks"]
    call("edit_resource", resource="Two", find="same", replace="first", block="content:1")
    call("edit_resource", resource="Two", content="<p>second</p>", block="content:2")
    call("edit_resource", resource="Two", append="aside", slot="sidebar")
    assert bodies(page) == ["<p>first</p>", "<p>second</p>", "<p>aside</p>"]
    assert texts(page)[2].placeholder.slot == "sidebar"


@pytest.mark.parametrize("limit", [{"plugins": ["LinkPlugin"]}, {"limits": {"global": 1}}])
def test_a_slots_configuration_is_respected(limit, about, call):
    with override_placeholder_conf({"content": limit}):
        call("edit_resource", resource="About us", append="More", expect="failed")


def test_another_language_is_left_alone(build, about, call):
    build.translation(about, "de", "Über uns", "<p>12 people</p>")
    call("edit_resource", **EDIT, language="de")
    assert (bodies(about, language="de"), states(about)) == (["<p>15 people</p>"], ["published"])


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ({}, "Nothing to change"),
        ({"content": ""}, "Nothing to change"),
        ({"content": " "}, "empty"),
        ({"content": "<script>x</script>"}, "empty"),
        ({"find": "12"}, "both"),
        ({"replace": "12"}, "both"),
        ({"find": "12", "replace": "12"}, "already"),
        ({"find": "twelve people", "replace": "x"}, "We are 12 people."),
        ({"find": "12", "replace": "x", "content": "y"}, "either"),
        ({"content": "x", "block": "content:9"}, "content:1"),
        ({"append": "x", "slot": "nowhere"}, "content"),
        ({"content": "x", "slot": "nowhere"}, "no such slot"),
        ({"find": "12", "replace": "<b>15"}, "same tags"),
        ({"find": "<h1>About", "replace": "All about"}, "same tags"),
        ({"slug": "Our Team"}, "our-team"),
        ({"title": "New", "slug": "contact"}, "slug"),
        ({"meta_description": "x" * 321}, "320"),
    ],
)
def test_bad_input_says_what_to_correct_and_writes_nothing(arguments, hint, build, about, call):
    build.page("Contact", publish=False)
    made = call("edit_resource", resource="About us", expect="failed", **arguments)
    assert hint in made.result_json
    assert states(about) == ["published"]


def test_the_card_shows_what_the_sanitiser_will_leave(about, propose, approve):
    content = '<p onclick="x()">Hi</p><script>x()</script>'
    run = propose(("edit_resource", {"resource": "About us", "content": content}))
    [change] = run.calls.get().get_preview()
    assert "<script>, onclick" in change.note
    assert states(about) == ["published"]
    assert "<script>" in approve(run)[0].result["note"]
    assert bodies(about) == [change.after] == ["<p>Hi</p>"]


def test_a_colleague_saves_between_preview_and_approval(build, about, propose, approve):
    run = propose(("edit_resource", EDIT))
    build.edit(about, "<p>We were 12 people.</p>")
    assert approve(run)[0].status == "conflict"
    assert bodies(about) == ["<p>We were 12 people.</p>"]


def test_ten_edits_of_one_card_apply_and_only_the_same_words_conflict(build, propose, approve):
    words = [f"word{letter}" for letter in "abcdefghij"]
    page = build.page(
        "Typos", f"<p>{' '.join(words[:6])} LINK</p>", f"<p>{' '.join(words[6:])}</p>"
    )
    build.embed_link(texts(page, "published")[0])
    fixes = [{"resource": "Typos", "find": word, "replace": f"fix{word[-1]}"} for word in words]
    run = propose(*(("edit_resource", fix) for fix in [*fixes, {**fixes[0], "replace": "other"}]))
    assert [made.status for made in approve(run)] == ["succeeded"] * 10 + ["conflict"]
    assert states(page) == ["published", "draft"]
    assert "word" not in "".join(bodies(page))


def test_a_slot_limits_the_edit_to_its_own_blocks(build, call):
    page = build.page("Two", "<p>main</p>", template="tests/two_slots.html")
    call("edit_resource", resource="Two", content="aside", slot="Sidebar")
    assert bodies(page) == ["<p>main</p>", "<p>aside</p>"]
    call("edit_resource", resource="Two", content="main", block="sidebar")
    call("edit_resource", resource="Two", find="main", replace="first", slot="content")
    call("edit_resource", resource="Two", append="last", block="sidebar:1")
    assert bodies(page) == ["<p>first</p>", "<p>main</p>", "<p>last</p>"]
    wrong = {"find": "first", "replace": "x", "slot": "sidebar", "expect": "failed"}
    assert "block content:1" in call("edit_resource", resource="Two", **wrong).result["error"]


@pytest.mark.parametrize(
    ("find", "replace", "expected"),
    [
        ("12 people", "<p>15 people</p>", "<h2>Team</h2><p>We are 15 people now.</p>"),
        ("<p>12 people</p>", "<p>15 people</p>", "<h2>Team</h2><p>We are 15 people now.</p>"),
        ("12", "**15**", "<h2>Team</h2><p>We are <strong>15</strong> people now.</p>"),
        ("Team", "<h2>Crew</h2>", "<h2>Crew</h2><p>We are 12 people now.</p>"),
        ("We are 12 people now.", "<p>A</p><p>B</p>", "<h2>Team</h2><p>A</p><p>B</p>"),
        ("people now", "people</p><p>Now", "<h2>Team</h2><p>We are 12 people</p><p>Now.</p>"),
    ],
)
def test_markup_in_a_replacement_leaves_the_paragraphs_whole(find, replace, expected, build, call):
    page = build.page("Page", "<h2>Team</h2><p>We are 12 people now.</p>")
    call("edit_resource", resource="Page", find=find, replace=replace)
    assert bodies(page) == [expected]


def test_a_deleted_table_row_leaves_no_empty_one(build, call):
    rows = "<tr><td>Chair</td><td>390</td></tr>", "<tr><td>Course</td><td>280</td></tr>"
    page = build.page("Page", f"<table><tbody>{''.join(rows)}</tbody></table>")
    call("edit_resource", resource="Page", find="Course 280", replace="")
    call("edit_resource", resource="Page", find="390", replace="")
    assert bodies(page) == ["<table><tbody><tr><td>Chair</td><td></td></tr></tbody></table>"]


def test_a_title_is_one_line_and_a_slug_has_no_slashes(about, call):
    call("edit_resource", resource="About us", title="Our\nteam\n", slug="/team/")
    assert (version(about).content.title, slug_of(version(about).content)) == ("Our team", "team")
