import pytest
from cms.api import add_plugin
from cms.models import ACCESS_PAGE, PagePermission
from django.contrib.admin.models import LogEntry
from django.db import transaction
from django.urls import reverse
from django.utils import translation

from aitools.cms.compat.versions import slug_of
from tests.cms.plugins.trees import PLUGIN_RIGHTS, layout
from tests.cms.site import CREATE, EDIT, bodies, slot, states, texts, version, visit

PLUGIN = '<cms-plugin type="LinkPlugin" id="1"></cms-plugin>'
GERMAN = {
    "resource": "Pricing",
    "language": "de",
    "title": "Preise",
    "texts": [
        {"block": "content:1", "html": f"<p>Fragen Sie {PLUGIN}.</p>"},
        {"block": "content:2", "fields": {"name": "unseren Partner"}},
        {"block": "content:3", "html": '<p>Zu den <a href="/terms/">Bedingungen</a></p>'},
    ],
}


@pytest.fixture
def editor(make_user):
    """May not publish."""
    return make_user("editor", "aitools.use_chat", *EDIT, *CREATE, *PLUGIN_RIGHTS)


@pytest.fixture(autouse=True)
def english():
    """A visit to a German page would leave its language active."""
    with translation.override("en"):
        yield


@pytest.fixture
def pricing(build):
    page = build.page("Pricing", "<p>Ask LINK.</p>", '<p>See the <a href="/terms/">terms</a></p>')
    build.embed_link(texts(page, "published")[0])
    return page


def test_links_and_embedded_plugins_survive(call, build, pricing):
    made = call("translate_resource", **GERMAN, meta_description="Was es kostet")
    assert "untranslated" not in made.result
    assert version(pricing, "draft", "de").content.meta_description == "Was es kostet"
    build.publish(pricing, "de")
    page = visit("/de/preise/")
    assert 'href="https://example.com/partner">unseren Partner</a>' in page
    assert 'href="/terms/"' in page
    assert "our partner</a>" in visit("/en/pricing/")


def test_english_is_untouched_and_nothing_goes_live(call, build, pricing, editor):
    build.edit(pricing, "<p>Pending</p>", index=1)
    before = bodies(pricing), bodies(pricing, "published")
    made = call("translate_resource", **{**GERMAN, "texts": GERMAN["texts"][:1]})
    assert (bodies(pricing), bodies(pricing, "published")) == before
    assert (states(pricing), states(pricing, "de")) == (["published", "draft"], ["draft"])
    # django CMS 5.0 knows a draft's address, and redirects to the English page.
    assert visit("/de/preise/") in (302, 404)
    assert made.result["untranslated"] == ["content:2/name", "content:3"]
    assert bodies(pricing, "draft", "de")[1] == "<p>Pending</p>"
    assert version(pricing, "draft", "de").created_by == editor
    entries = LogEntry.objects.filter(user=editor).values_list("change_message", flat=True)
    assert "Translated from English (through the AI assistant)" in entries


def test_nesting_and_the_slots_of_an_inherited_template_are_kept(call, build):
    parent = build.page("Shop", template="tests/two_slots.html")
    page = build.page("Pricing", parent=parent, template="INHERIT", in_navigation=False)
    main, sidebar = version(page, "published").content.placeholders.order_by("slot")
    add_plugin(main, "ColumnPlugin", "en", target=add_plugin(main, "RowPlugin", "en"))
    add_plugin(sidebar, "TextPlugin", "en", body="<p>Aside</p>")
    translated = [{"block": "sidebar:1", "html": "Nebenbei"}]
    call("translate_resource", **{**GERMAN, "texts": translated}, slug="kosten")
    assert layout(page, "draft", "de") == ["Row", "-Column", "|", "Nebenbei"]
    content = version(page, "draft", "de").content
    assert (slug_of(content), content.in_navigation) == ("kosten", False)


def test_the_source_can_be_any_language(call, build, pricing):
    build.translation(pricing, "fr", "Tarifs", "<p>Bonjour</p>")
    call("translate_resource", **{**GERMAN, "texts": []}, source_language="fr")
    assert bodies(pricing, "draft", "de") == ["<p>Bonjour</p>"]


def test_the_card_shows_all_that_the_draft_will_hold(propose, approve, pricing):
    run = propose(("translate_resource", {**GERMAN, "texts": GERMAN["texts"][:2]}))
    shown = run.calls.get().preview
    assert shown[0]["after"] == "Title: Preise\nAddress (slug): preise"
    assert shown[2]["after"] == "unseren Partner"
    assert shown[3]["note"] == "Copied, not translated."
    assert states(pricing, "de") == []
    [done] = approve(run)
    assert [each["after"] for each in done.changes] == [each["after"] for each in shown]
    assert done.changes[0]["publish"]["arguments"] == {"resources": [pricing.pk], "language": "de"}


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"language": "xx"}, "no such language"),
        ({"language": "en"}, "exists already"),
        ({"title": " "}, "cannot be empty"),
        ({"slug": "a b"}, "only the letters"),
        ({"slug": "belegt"}, "Another page"),
        ({"texts": [{"block": "content:9", "html": "x"}]}, "no block"),
        ({"texts": [{"block": "content:1", "html": "<p>Ohne</p>"}]}, "embedded plugins"),
        ({"texts": [{"block": "content:3", "html": "<p>Ohne</p>"}]}, "Keep the text's links"),
        ({"texts": [{"block": "content:3"}]}, "Give its html"),
        ({"texts": [{"block": "content:2", "html": "x"}]}, "Give fields"),
        ({"texts": [{"block": "content:2", "fields": {"name": "x" * 256}}]}, "at most 255"),
        ({"texts": GERMAN["texts"] * 2}, "twice"),
    ],
)
def test_bad_input_says_what_to_correct(call, build, pricing, arguments, reason):
    build.page("Belegt", language="de")
    made = call("translate_resource", **{**GERMAN, **arguments}, expect="failed")
    assert reason in made.result["error"]
    assert states(pricing, "de") == []


def test_undo_removes_the_language_unless_it_was_changed(call, take_back, pricing):
    assert take_back(call("translate_resource", **GERMAN)) is None
    assert (states(pricing), states(pricing, "de")) == (["published"], [])
    made = call("translate_resource", **GERMAN)
    version(pricing, "draft", "de").content.update(title="Tarife")
    assert "changed since" in take_back(made)


PAGES = ["cms.add_page", "cms.change_page"]
TEXTS = ["djangocms_text.add_text", "djangocms_text.change_text"]


@pytest.mark.parametrize(
    ("permissions", "grant", "allowed"),
    [
        (PAGES + TEXTS, None, True),
        (PAGES[1:] + TEXTS, None, False),
        (PAGES[:1] + TEXTS, None, False),
        (PAGES + TEXTS[:1], None, False),
        (PAGES + TEXTS[1:], None, False),
        (PAGES + TEXTS, {"can_add": True, "can_change": True}, True),
        (PAGES + TEXTS, {"can_add": False, "can_change": True}, False),
        (PAGES + TEXTS, {"can_add": False, "can_change": False}, False),
    ],
)
def test_the_tool_allows_what_the_admin_allows(
    permissions, grant, allowed, call, client, make_user, build, settings
):
    page, user = build.page("Pricing", "<p>Hello</p>"), make_user("user", *permissions)
    if grant:
        settings.CMS_PERMISSION = True
        PagePermission.objects.create(user=user, page=page, grant_on=ACCESS_PAGE, **grant)
    client.force_login(user)

    def translate_by_hand():
        """The toolbar's “Add Translation” and “Copy all plugins”, then the text editor."""
        query = f"?cms_page={page.pk}&parent_page={page.pk}&language=de"
        form = {"title": "Preise", "slug": "preise", "cms_page": page.pk}
        client.post(reverse("admin:cms_pagecontent_add") + query, form)
        if not states(page, "de"):
            return False
        english = slot(page, "published").object_id
        copy_url = reverse("admin:cms_pagecontent_copy_language", args=[english])
        client.post(copy_url, {"source_language": "en", "target_language": "de"})
        for text in texts(page, "draft", "de"):
            edit_url = reverse("admin:cms_placeholder_edit_plugin", args=[text.pk])
            client.post(f"{edit_url}?cms_path=/de/", {"body": "<p>Hallo</p>"})
        return bodies(page, "draft", "de") == ["<p>Hallo</p>"]

    with transaction.atomic():
        by_hand = translate_by_hand()
        transaction.set_rollback(True)
    arguments = {**GERMAN, "texts": [{"block": "content:1", "html": "<p>Hallo</p>"}]}
    made = call("translate_resource", **arguments, user=user, expect=None)
    assert (made.status == "succeeded") == by_hand == allowed


def test_a_translation_that_leaves_paragraphs_out_is_warned_of(about, call):
    texts = [{"block": "content:1", "html": "<h1>Über uns</h1>"}]
    made = call("translate_resource", resource="About us", language="de", title="Wir", texts=texts)
    assert "missing" in made.result["warning"]


def test_page_fields_that_are_left_out_are_named(call, build, pricing):
    build.edit(pricing, menu_title="Prices", meta_description="What it costs")
    made = call("translate_resource", **GERMAN, menu_title="Preise")
    assert made.result["untranslated"] == ["meta_description"]
    assert "Description for search engines" in made.get_changes()[0].note
