"""The promises hold for imported markup, a site's own fields and words outside the blocks."""

from datetime import UTC, datetime

import pytest
from cms.api import add_plugin
from django import forms
from django.db.models import TextField, Value
from djangocms_stories.models import PostContent

from aitools.cms.api import Document
from aitools.cms.content.plugin_fields import role_of
from tests.cms import components
from tests.cms.site import bodies, slot, states, texts, version
from tests.pluginapp.models import Notice, Product, Teaser

FRAMED = '<p>Teh map</p><iframe src="/map"></iframe>'
IMPORTED = Value(FRAMED, TextField())
PAGE = {"resource": "Page"}


@pytest.fixture
def editor(make_user):
    return make_user("editor", is_superuser=True)


def test_a_frame_in_a_plugins_field_stays_or_its_loss_is_shown_and_undone(build, call, take_back):
    page = build.page("Page")
    add_plugin(slot(page, "published"), "NoticePlugin", "en", headline="Oak")
    Notice.objects.update(small_print=IMPORTED)

    def small_print():
        return Notice.objects.get(placeholder=slot(page)).small_print

    [change] = call("replace_text", find="Oak", replace="Elm").get_changes()
    assert (change.after, small_print()) == ("Elm", FRAMED)
    corrected = call("edit_resource", **PAGE, find="Teh", replace="The")
    assert "<iframe>" in corrected.get_changes()[0].note and small_print() == "<p>The map</p>"
    assert (take_back(corrected), small_print()) == (None, FRAMED)
    removed = call("remove_plugin", **PAGE, blocks=["content:1"])
    assert (take_back(removed), small_print()) == (None, FRAMED)
    copied = call("copy_plugins", **PAGE, source="Page", blocks=["content:1"])
    assert "<iframe>" in copied.get_changes()[0].note


def test_a_frame_in_a_posts_field_stays_or_its_loss_is_shown_and_undone(
    build, blog, call, take_back
):
    post = components.post(build, "News", slug="news")
    PostContent.objects.update(abstract=IMPORTED)
    call("edit_resource", resource="News", subtitle="Today")
    assert version(post).content.abstract == FRAMED
    corrected = call("edit_resource", resource="News", find="Teh", replace="The")
    assert "<iframe>" in corrected.get_changes()[0].note
    assert version(post).content.abstract == "<p>The map</p>"
    assert (take_back(corrected), version(post).content.abstract) == (None, FRAMED)


def test_an_undo_puts_no_chunk_inside_itself(build, call, take_back):
    outer, inner = build.chunk("Outer"), build.chunk("Inner")
    build.place(inner, outer)
    removed = call("remove_plugin", chunk="Outer", blocks=["content:1"])
    build.publish(outer)
    build.place(outer, inner)
    assert "inside itself" in take_back(removed)
    assert "draft" not in states(outer)


def test_a_card_has_times_as_the_form_shows_them(build, call, settings):
    settings.TIME_ZONE = "Europe/Berlin"
    page, product = build.page("Page", publish=False), Product.objects.create(name="Bike")
    ends = datetime(2027, 3, 1, 12, tzinfo=UTC)
    add_plugin(slot(page), "OfferPlugin", "en", headline="Spring", product=product, ends=ends)
    made = call("change_plugin", **PAGE, block="content:1", fields={"ends": "2027-06-01 09:00"})
    [change] = made.get_changes()
    assert (change.before, change.after) == ("2027-03-01 13:00", "2027-06-01 09:00")


def test_words_beside_the_blocks_are_named_as_not_searched(build, blog, call):
    page = build.page("Page", "<p>Oak</p>", publish=False)
    Teaser.objects.create(extended_object=version(page).content, text="Oak")
    components.post(build, "News", slug="news").tags.add("Oak")
    named = call("replace_text", find="Oak", replace="Elm").result["not_searched"]
    assert {"Teaser", "Post: Tags", "Post: Categories"} <= set(named)


def test_a_phrase_that_runs_through_an_embedded_link_is_told_of(build, call):
    page = build.page("Page", "<p>Ask&nbsp;LINK today.</p>")
    build.embed_link(texts(page, "published")[0], "our partner")
    other = build.page("Other", "<p>Ask our partner.</p>")
    [skipped] = call("replace_text", find="Ask our partner", replace="Ask us").result["skipped"]
    assert skipped["in"] == "Page (English)" and "runs through a link" in skipped["why"]
    assert bodies(other) == ["<p>Ask us.</p>"]
    build.publish(other)
    assert "skipped" not in call("replace_text", find="our partner", replace="Acme").result


TOOLTIPS = (
    '<p><a href="/oak/" aria-label="Oak &amp; ash">Tables</a> <img alt="A saw" src="/s.png"></p>'
)


def test_a_tooltip_or_alt_text_inside_a_text_is_told_of_and_stays(build, call):
    page, other = build.page("Page", TOOLTIPS), build.page("Other", "<p>Oak, a saw. LINK</p>")
    build.embed_link(texts(other, "published")[0], "Oak")
    before = bodies(page, "published")
    [skipped] = call("replace_text", find="Oak", replace="Elm").result["skipped"]
    assert skipped["in"] == "Page (English)" and "“Oak & ash”" in skipped["why"]
    build.publish(other)
    result = call("replace_text", find="a saw", replace="an axe", ignore_case=True).result
    assert ["“A saw”" in each["why"] for each in result["skipped"]] == [True]
    assert bodies(page, "published") == before and "draft" not in states(page)


def test_a_translation_names_the_tooltips_and_alt_texts_that_it_kept(build, call):
    build.page("Page", TOOLTIPS)
    html = TOOLTIPS.replace("Tables", "Tische").replace("A saw", "Eine Säge")
    given = {"language": "de", "title": "Seite", "texts": [{"block": "content:1", "html": html}]}
    made = call("translate_resource", **PAGE, **given)
    assert "“Oak & ash”" in made.result["warning"] and "saw" not in made.result["warning"]
    assert "“Oak & ash”" in made.get_changes()[1].note


def test_a_buttons_tooltip_is_one_of_its_texts(build, call):
    page, link = build.page("Page", publish=False), {"external_link": "https://example.com/"}
    components.component(slot(page), "TextLink", name="Go", link=link, attributes={"title": "Oak"})
    call("replace_text", find="Oak", replace="Elm")
    assert Document.load(page, "en").tree()["content:1"].values["attributes"] == {"title": "Elm"}


def test_a_field_may_hold_words_although_its_name_sounds_technical():
    names = ["postal_code", "key_message", "class_title", "embed_code", "api_key", "css_class"]
    assert [role_of(name, forms.CharField()) for name in names] == ["text"] * 3 + ["setting"] * 3
