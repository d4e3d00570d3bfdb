"""New translations, and how they are kept up to date."""

import pytest
from cms.api import add_plugin
from cms.utils.plugins import copy_plugins_to_placeholder

from aitools.cms.api import Document
from aitools.cms.change_sets import review
from tests.cms.change_sets.answers import asked, in_capitals
from tests.cms.components import button, component, landing, post
from tests.cms.site import bodies, slot, states, texts, version, visit


@pytest.fixture
def editor(make_user):
    return make_user("editor", is_superuser=True)


@pytest.fixture
def translated(start, apply, translator):
    """translated(page) makes and publishes the German version, and forgets what was asked."""

    def translate(page):
        apply(start(resources=[page.pk]), publish=True)
        translator.requests.clear()
        return page

    return translate


@pytest.fixture
def oak(build, translated):
    return translated(build.page("Oak", "<p>One.</p><p>Two.</p>", "<p>Three.</p>", "<p>Four.</p>"))


def words(owner, language):
    return [unit.value for unit in Document.load(owner, language).texts()]


def shape(owner, language):
    blocks = Document.load(owner, language).tree().values()
    return [(each.type, each.parent and each.parent.address) for each in blocks]


def assert_follows(owner):
    assert shape(owner, "de") == shape(owner, "en")
    assert words(owner, "de") == list(map(in_capitals, words(owner, "en")))


def correct_by_hand(build, page, index, html):
    version(page, "published", "de").copy(build.author)
    text = texts(page, language="de")[index]
    text.body = html
    text.save()
    build.publish(page, "de")


def stale(call):
    results = call("audit_site", check="stale_translations").result["results"]
    return [(each["title"], each["language"]) for each in results]


def test_every_text_of_pages_posts_and_aliases_is_translated(start, apply, build, blog):
    page = landing(build, meta_description="Of oak.", menu_title="Cooking")
    news = post(build, "News", "<p>We moved.</p>", subtitle="At last", abstract="<p>Short.</p>")
    footer = build.chunk("Footer", "<p>Berlin</p>")
    change_set = apply(start(parent="/"), publish=True)
    assert not any(change_set.items.values_list("flags", flat=True))
    for owner in (page, news, footer):
        assert_follows(owner)
        assert states(owner, "de") == ["published"]
    assert "GET A QUOTE" in visit("/de/kitchens/")


def test_an_embedded_plugin_is_translated_and_stays_in_its_text(build, translated, start, apply):
    page = build.page("Links", "<p>Visit LINK today.</p>", publish=False)
    build.embed_link(texts(page)[0])
    build.publish(page)
    translated(page)
    assert "OUR PARTNER" in visit("/de/links/") and "example.com/partner" in visit("/de/links/")
    build.edit(page)
    text = texts(page)[0]
    text.body = text.body.replace("today", "tomorrow")
    text.save()
    apply(start(resources=["Links"]), publish=True)
    assert "OUR PARTNER" in visit("/de/links/") and "TOMORROW" in visit("/de/links/")


def test_links_lead_to_the_translations_also_after_an_update(start, apply, build):
    page = build.page("Oak", '<p>See <a href="/en/ash/">ash</a>.</p>')
    build.page("Ash")
    apply(start(parent="/"), publish=True)
    assert visit("/de/oak/").count('href="/de/ash/">ASH</a>.') == 1
    build.edit(page, '<p>Or <a href="/en/ash/">ash</a>.</p>')
    button(slot(page), "More", "/en/ash/")
    apply(start(resources=["Oak"]), publish=True)
    assert "MORE" in visit("/de/oak/") and "/en/ash/" not in visit("/de/oak/")


def test_siblings_whose_titles_translate_alike_get_two_addresses(start, apply, build):
    build.page("Oak"), build.page("OAK", slug="more-oak")
    apply(start(parent="/"), publish=True)
    assert "OAK" in visit("/de/oak/") and "OAK" in visit("/de/oak-2/")


def test_an_update_sends_only_the_changed_paragraph(start, apply, oak, build, translator, call):
    assert stale(call) == []
    assert start(resources=["Oak"]).items.get().state == "skipped"
    build.edit(oak, "<p>One.</p><p>Two more.</p>")
    assert stale(call) == [("Oak", "de")]
    apply(start(check="stale_translations", language=""))
    assert asked(translator) == ["Two more."]
    assert_follows(oak)
    assert stale(call) == []


def test_undoing_an_update_makes_the_translation_stale_again(start, apply, undo, oak, build, call):
    before = visit("/de/oak/")
    build.edit(oak, "<p>Other.</p>", title="Ash")
    undo(apply(start(resources=["Ash"]), publish=True))
    assert visit("/de/oak/") == before
    assert stale(call) == [("Ash", "de")]


def test_a_discarded_update_is_forgotten(start, apply, oak, build, call):
    build.edit(oak, "<p>Other.</p>")
    apply(start(resources=["Oak"]))
    version(oak, "draft", "de").delete()
    assert stale(call) == [("Oak", "de")]


def test_new_removed_and_moved_blocks_follow(start, apply, undo, build, translated, translator):
    page = translated(landing(build))
    before = shape(page, "de"), words(page, "de")
    build.edit(page)
    main = slot(page)

    def first(plugin_type):
        return main.get_plugins("en").filter(plugin_type=plugin_type).first()

    main.delete_plugin(first("GridColumnPlugin"))
    item = component(main, "AccordionItem", first("AccordionPlugin"), accordion_item_header="Cost?")
    add_plugin(main, "TextPlugin", "en", target=item, body="<p>It depends.</p>")
    add_plugin(
        main, "TextPlugin", "en", position="left", target=first("JumbotronPlugin"), body="Hi"
    )
    main.move_plugin(first("AccordionPlugin"), 1)
    change_set = start(resources=["Kitchens"])
    assert sorted(asked(translator)) == ["Cost?", "Hi", "It depends."]
    assert "copied afresh: Accordion." in str(change_set.items.get().flags)
    apply(change_set, publish=True)
    assert_follows(page)
    undo(change_set)
    assert (shape(page, "de"), words(page, "de")) == before


def test_a_text_that_was_emptied_is_emptied_in_the_translation(start, apply, build, translated):
    page = translated(build.page("Oak", menu_title="Wood"))
    build.edit(page, menu_title="")
    apply(start(resources=["Oak"]))
    assert words(page, "de") == ["OAK"]


def test_what_a_person_corrected_added_or_removed_stays(start, apply, oak, build, translator):
    correct_by_hand(build, oak, 0, "<p>Eins.</p><p>TWO.</p>")
    version(oak, "published", "de").copy(build.author)
    german = slot(oak, "draft", "de")
    german.delete_plugin(texts(oak, language="de")[2])
    add_plugin(german, "TextPlugin", "de", body="<p>Nur hier.</p>")
    build.edit(oak, "<p>One.</p><p>Two more.</p>")
    build.edit(oak, "<p>Four more.</p>", index=2)
    apply(start(resources=["Oak"]))
    assert asked(translator) == ["Two more."]
    assert bodies(oak, language="de") == [
        "<p>Eins.</p><p>TWO MORE.</p>",
        "<p>THREE.</p>",
        "<p>Nur hier.</p>",
    ]


def test_a_correction_stays_when_its_block_is_moved(start, apply, oak, build, translator):
    correct_by_hand(build, oak, 2, "<p>Vier.</p><p>In zwei Absätzen.</p>")
    build.edit(oak)
    slot(oak).move_plugin(texts(oak)[2], 1)
    item = apply(start(resources=["Oak"])).items.get()
    assert bodies(oak, language="de")[0] == "<p>Vier.</p><p>In zwei Absätzen.</p>"
    assert (asked(translator), item.flags[1:]) == ([], [])


def test_an_unpublished_translation_does_not_come_back_unasked(start, oak, build, editor, call):
    version(oak, "published", "de").unpublish(build.author)
    build.edit(oak, "<p>Other.</p>")
    item = start(parent="/").items.get()
    assert (stale(call), item.state) == ([], "skipped")
    review.ask_again(item, user=editor)
    assert item.state == "ready"


def test_the_reviewer_is_told_of_a_correction_whose_original_has_changed(start, oak, build, editor):
    correct_by_hand(build, oak, 1, "<p>Drei.</p>")
    build.edit(oak, "<p>Thirty.</p>", index=1)
    (text,) = review.texts_of(start(resources=["Oak"]).items.get())
    assert (text.before, text.after) == ("<p>Drei.</p>", "<p>THIRTY.</p>")
    assert "Someone had corrected this text" in text.flags[0]


def test_the_reviewer_is_told_of_an_alt_text_inside_a_text(start, oak, build):
    build.edit(oak, '<p>Thirty. <img alt="A saw" src="/saw.png"></p>', index=1)
    (text,) = review.texts_of(start(resources=["Oak"]).items.get())
    assert text.flags == ["These tooltips and alt texts are not translated: “A saw”."]


@pytest.mark.parametrize("way", ["ask again", "overwrite"])
@pytest.mark.parametrize("is_copied", [False, True])
def test_a_translation_by_hand_is_replaced_only_if_asked(
    start, apply, undo, about, build, translator, editor, call, way, is_copied
):
    build.translation(about, "de", "Über uns", "<p>Von Hand.</p>", publish=False)
    if is_copied:
        copy_plugins_to_placeholder(texts(about, "published"), slot(about, "draft", "de"), "de")
    build.publish(about, "de")
    before = words(about, "de")
    change_set = apply(start(resources=["About us"]))
    item = change_set.items.get()
    assert item.state == "skipped" and "made by hand" in item.flags[0]["message"]
    assert (translator.requests, states(about, "de"), stale(call)) == ([], ["published"], [])
    if way == "overwrite":
        change_set = start(resources=["About us"], overwrite=True)
    else:
        review.ask_again(item, user=editor)
    apply(change_set)
    assert_follows(about)
    undo(change_set)
    assert words(about, "de") == before


def test_a_translation_made_by_hand_meanwhile_is_a_conflict(start, apply, about, build, editor):
    change_set = start(resources=["About us"])
    build.translation(about, "de", "Über uns", "<p>Von Hand.</p>")
    item = apply(change_set).items.get()
    assert item.state == "conflict"
    review.plan_again(item, user=editor)
    assert item.state == "skipped" and words(about, "de") == ["Über uns", "<p>Von Hand.</p>"]


def test_a_translation_from_the_chat_is_kept_up_to_date_too(start, build, call, translator):
    page = build.page("Oak", "<p>One.</p>", "<p>Two.</p>")
    given = [{"block": f"content:{n}", "html": f"<p>Nummer {n}.</p>"} for n in (1, 2)]
    call("translate_resource", resource="Oak", language="de", title="Eiche", texts=given)
    build.edit(page, "<p>Only one.</p>")
    assert stale(call) == [("Oak", "de")]
    start(resources=["Oak"])
    assert asked(translator) == ["Only one."]
