import pytest
from cms.api import add_plugin
from djangocms_text.models import Text

from aitools.calls.approval import Decision
from aitools.cms.text.markup import readable
from aitools.runs.lifecycle import decide_run
from tests.cms.site import bodies, slot, states, version

PHONE = {"find": "555-0100", "replace": "555-0199"}


@pytest.fixture
def contact(build):
    body = '<p><a href="tel:555-0100" class="555-0100">555‑<b>0100</b></a></p>'
    page = build.page("Call 555-0100", body, slug="contact", meta_description="On 555-0100")
    return build.translation(page, "de", "Kontakt", "<p>555-0100</p>")


def test_it_covers_titles_texts_links_chunks_and_languages(build, about, contact, call, take_back):
    footer = build.chunk("Footer", "<p>555-0100</p>")
    made = call("replace_text", **PHONE)
    assert made.result["replaced"] == 6
    assert bodies(contact) == ['<p><a href="tel:555-0199" class="555-0100">555‑<b>0199</b></a></p>']
    assert bodies(contact, language="de") == bodies(footer) == ["<p>555-0199</p>"]
    content = version(contact).content
    assert (content.title, content.meta_description) == ("Call 555-0199", "On 555-0199")
    assert states(about) == ["published"]
    assert take_back(made) is None
    assert states(contact) == states(footer) == ["published", "archived"]


def test_a_phone_number_changes_in_links_that_spell_it_otherwise(build, about, call):
    page = build.page("Page", '<p><a href="tel:+49-30-555100">Call us</a></p>')
    link = {"external_link": "tel:+4930555100"}
    add_plugin(slot(about, "published"), "LinkPlugin", "en", name="Call", link=link)
    result = call("replace_text", find="030 555 100", replace="030 555 200").result
    assert bodies(page) == ['<p><a href="tel:+4930555200">Call us</a></p>']
    assert [each["in"] for each in result["skipped"]] == ["About us (English)"]


@pytest.mark.parametrize(
    "stored",
    [
        "M&ouml;bel",
        "M&#246;bel",
        "Mo\u0308bel",
        "Mö&shy;bel",
        "<b>M</b>öbel",
        'Mö<a href="/"><i>bel</i></a>',
    ],
)
def test_a_word_is_found_however_an_import_stored_it(stored, build, call):
    page = build.page("Page", "x")
    Text.objects.update(body=f"<p>Gute {stored}</p>")
    call("replace_text", find="Möbel", replace="Stühle")
    assert readable(bodies(page)[0]) == "Gute Stühle"


def test_it_can_be_limited_to_a_subtree_or_a_language(build, about, contact, call):
    team, footer = build.page("Team", "555-0100", parent=about), build.chunk("Footer", "555-0100")
    assert call("replace_text", **PHONE, parent="About us").result["replaced"] == 1
    assert call("replace_text", **PHONE, language="de").result["replaced"] == 1
    assert (bodies(team), states(contact), states(footer)) == (["555-0199"], *[["published"]] * 2)


def test_case_counts_unless_told_otherwise(build, call):
    page = build.page("Page", "<p>acme, Acme and Ac\xadme</p>")
    assert call("replace_text", find="Acme", replace="Apex").result["replaced"] == 2
    call("replace_text", find="ACME", replace="Apex", ignore_case=True)
    assert bodies(page) == ["<p>Apex, Apex and Apex</p>"]


def test_the_replacement_stays_text(build, call):
    page = build.page("Page", '<p class="strong"><strong>strong</strong></p>')
    call("replace_text", find="strong", replace="</p><img src=x>")
    assert bodies(page) == ['<p class="strong"><strong>&lt;/p&gt;&lt;img src=x&gt;</strong></p>']


def test_single_matches_can_be_unticked(build, editor, propose, approve):
    page, other = build.page("Page", "<p>cat, cat, cat</p>"), build.page("Other", "<p>cat</p>")
    run = propose(("replace_text", {"find": "cat", "replace": "dog"}))
    waiting = run.calls.get()
    keys = [change.key for change in waiting.get_preview()]
    decision = Decision(call_id=waiting.pk, approve=True, unticked=[keys[1], keys[3]])
    decide_run(run, user=editor, decisions=[decision])
    approve(run)
    assert (bodies(page), states(other)) == (["<p>dog, cat, dog</p>"], ["published"])


def test_it_is_all_or_nothing_when_a_colleague_gets_in_between(build, propose, approve):
    first, second = build.page("First", "<p>cat</p>"), build.page("Second", "<p>cat</p>")
    run = propose(("replace_text", {"find": "cat", "replace": "dog"}))
    build.edit(second, "<p>wild cat</p>")
    assert approve(run)[0].status == "conflict"
    assert states(first) == ["published"]


def test_two_replacements_in_one_paragraph_both_apply(build, propose, approve):
    page = build.page("Page", "<p>cat and hen, cat and hen</p>")
    pairs = [{"find": "cat", "replace": "dog"}, {"find": "hen", "replace": "fox"}]
    approve(propose(*(("replace_text", pair) for pair in pairs)))
    assert bodies(page) == ["<p>dog and fox, dog and fox</p>"]


def test_it_lists_what_it_had_to_skip(build, about, contact, make_user, call):
    link = {"external_link": "tel:555-0100"}
    add_plugin(slot(about, "published"), "LinkPlugin", "en", name="Call", link=link)
    build.chunk("Footer", "<p>555-0100</p>")
    rights = ("cms.change_page", "djangocms_text.change_text", "djangocms_alias.view_alias")
    skipped = call("replace_text", user=make_user("user", *rights), **PHONE).result["skipped"]
    reasons = {each["in"]: each["why"] for each in skipped}
    assert "“Link” plugins" in reasons["About us (English)"]
    assert "permission" in reasons["Footer (English)"]


def test_the_publish_option_leaves_pages_that_are_not_live_as_drafts(build, call, set_config):
    live, new = build.page("Live", "cat"), build.page("New", "cat", publish=False)
    set_config("replace_text", publish=True)
    call("replace_text", find="cat", replace="dog")
    assert (bodies(live, "published"), states(new)) == (["dog"], ["draft"])


def test_more_than_500_places_are_refused_with_the_way_to_split(build, call):
    page = build.page("Page", f"<p>{'cat ' * 500}</p>")
    build.chunk("One more", "cat")
    assert (
        "parent" in call("replace_text", find="cat", replace="x", expect="failed").result["error"]
    )
    assert states(page) == ["published"]
    assert call("replace_text", find="cat", replace="x", parent="Page").result["replaced"] == 500


@pytest.mark.parametrize("find", ["", " ", "same", "absent", "<p>We</p>"])
def test_a_replacement_that_changes_nothing_is_an_error(find, about, call):
    call("replace_text", find=find, replace="same", expect="failed")


def test_what_reads_like_the_replacement_already_is_not_doubled(build, call):
    html = '<p>{} and Acme&nbsp;Ltd</p><p><a href="/shop/new/">a</a> <a href="{}">b</a></p>'
    page = build.page("Page", html.format("Acme", "/shop/"))
    assert call("replace_text", find="Acme", replace="Acme Ltd").result["replaced"] == 1
    call("replace_text", find="/shop/", replace="/shop/new/", parent="/", language="all")
    assert bodies(page) == [html.format("Acme Ltd", "/shop/new/")]


def test_other_spellings_of_a_phone_number_are_told_of(build, call):
    build.page("Same", "<p>Call 030&nbsp;23125 100.</p>")
    build.page("Abroad", "<p>Call +49 (0)30 23125-100, or 030 23125 300.</p>")
    build.page("Other", "<p>Call 040 23125 100.</p>")
    result = call("replace_text", find="030 23125 100", replace="030 23125 200").result
    [skipped] = result["skipped"]
    assert (result["replaced"], skipped["in"]) == (1, "Abroad (English)")
    assert "“+49 (0)30 23125-100”" in skipped["why"]
    unspaced = call("replace_text", find="03023125200", replace="03023125400", expect="failed")
    assert "“030 23125 200”" in unspaced.result_json


def test_a_text_in_another_letter_case_is_told_of(about, call):
    made = call("replace_text", find="PEOPLE", replace="makers", expect="failed")
    assert "ignore_case" in made.result["error"]


def test_only_what_is_live_is_offered_for_publishing(build, call):
    live = build.page("Live", "cat")
    build.page("New", "cat", publish=False)
    build.page("Retired", "cat")
    call("unpublish_resource", resources=["Retired"])
    changes = call("replace_text", find="cat", replace="dog").get_changes()
    assert len(changes) == 3
    assert [each.publish["arguments"]["resources"] for each in changes if each.publish] == [
        [live.pk]
    ]


def test_a_word_is_not_an_address(build, call):
    html = '<p><a href="/media/oak-care.pdf">{0}</a>, oak@example.com, www.oak.example, {0}.</p>'
    page = build.page("Care", html.format("oak"))
    result = call("replace_text", find="oak", replace="ash", partial=True).result
    assert (result["replaced"], result["inside_addresses"]) == (2, 2)
    assert bodies(page) == [html.format("ash")]
    call("replace_text", find="/media/oak-care.pdf", replace="/media/ash.pdf")
    assert 'href="/media/ash.pdf"' in bodies(page)[0]


def test_it_tells_of_a_text_that_only_the_live_version_still_has(build, call):
    page, chunk = build.page("Page", "555-0100"), build.chunk("Footer", "555-0100")
    both = build.page("Both", "555-0100")
    build.edit(page, "<p>Rewritten</p>")
    build.edit(chunk, "<p>Rewritten</p>")
    build.edit(both, "<p>Still 555-0100</p>")
    skipped = call("replace_text", **PHONE).result["skipped"]
    assert [each["in"] for each in skipped] == ["Page (English)", "Footer (English)"]
    assert "live version" in skipped[0]["why"]


@pytest.mark.parametrize(
    ("tool", "more"), [("replace_text", {}), ("edit_resource", {"resource": "Old name"})]
)
def test_a_title_stays_one_line(tool, more, build, call):
    page = build.page("Old name")
    call(tool, find="Old", replace=" New\nlong", **more)
    assert version(page).content.title == "New long name"
