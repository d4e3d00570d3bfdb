import pytest
from cms.api import add_plugin
from djangocms_text.models import Text

from tests.cms.site import EDIT, slot, states, version, visit
from tests.pluginapp.models import Condition, Product, Teaser

WORDS = {"resource": "About us", "find": "12", "replace": "15"}


def test_the_card_shows_all_that_would_go_live(build, about, call, propose, approve):
    build.edit(about, menu_title="Theirs")
    add_plugin(
        slot(about), "LinkPlugin", "en", name="Shop", link={"external_link": "https://x.example"}
    )
    call("edit_resource", **WORDS)
    run = propose(("publish_resource", {"resources": ["About us"]}))
    title, content, link, notice = run.calls.get().get_preview()
    assert (title.after, title.note) == ("Theirs", "From a draft that colleague began.")
    assert "15&nbsp;people" in content.after
    assert link.after == "Link\nDisplay name: Shop\nLink: https://x.example"
    assert "12&nbsp;people" in content.before
    assert notice.live
    assert approve(run)[0].result["published"][0]["url"] == "/en/about-us/"
    assert "15&nbsp;people" in visit("/en/about-us/")


def test_what_went_live_includes_extensions_and_inline_rows(build, about, call):
    build.edit(about)
    Teaser.objects.create(extended_object=version(about).content, text="Meet us")
    product = Product.objects.create(name="Tea")
    offer = add_plugin(slot(about), "TermsPlugin", "en", headline="Sale", product=product)
    Condition.objects.create(offer=offer, text="Mondays only")
    changes = call("publish_resource", resources=["About us"]).get_changes()
    shown = " ".join(change.after or "" for change in changes)
    assert all(text in shown for text in ("Meet us", "Tea", "Mondays only"))


def test_a_change_after_the_card_does_not_go_live_unseen(build, about, propose, approve):
    build.edit(about, "<p>Seen</p>")
    run = propose(("publish_resource", {"resources": ["About us"]}))
    build.edit(about, "<p>Seen, and unseen</p>")
    assert approve(run)[0].status == "conflict"
    assert states(about) == ["published", "draft"]


def test_a_batch_is_all_or_nothing(build, call):
    pages = [build.page("Same", publish=False), build.page("Same", publish=False)]
    # django CMS 5.0 gives drafts an address, and has numbered this one.
    pages[1].urls.update(slug="same", path="same")
    made = call("publish_resource", resources=[page.pk for page in pages], expect="failed")
    assert "slug" in made.result["error"]
    assert [states(page) for page in pages] == [["draft"], ["draft"]]


def test_only_the_language_asked_for_goes_live(build, about, call):
    build.edit(about, "<p>Pending</p>")
    build.translation(about, "de", "Über uns", "<p>Hallo</p>", publish=False)
    call("publish_resource", resources=["About us"], language="de")
    assert (states(about), states(about, "de")) == (["published", "draft"], ["published"])


def test_an_unpublished_page_can_be_published_and_edited_again(about, call):
    call("publish_resource", resources=["About us"], expect="failed")
    call("unpublish_resource", resources=["About us", about.pk])
    assert visit("/en/about-us/") == 404
    call("unpublish_resource", resources=["About us"], expect="failed")
    call("publish_resource", resources=["About us"])
    assert "12&nbsp;people" in visit("/en/about-us/")
    call("unpublish_resource", resources=["About us"])
    call("edit_resource", **WORDS)
    assert states(about) == ["unpublished", "unpublished", "draft"]


def test_the_publish_option_shows_the_colleagues_changes_too(
    build, about, set_config, propose, approve
):
    build.edit(about, menu_title="Theirs")
    set_config("edit_resource", publish=True)
    run = propose(("edit_resource", WORDS))
    preview = run.calls.get().get_preview()
    assert "Theirs" in [change.after for change in preview]
    assert all(change.live for change in preview)
    assert approve(run)[0].result["state"] == "published"


def test_the_publish_option_gives_nobody_the_right(about, set_config, make_user, call):
    set_config("edit_resource", publish=True)
    made = call("edit_resource", user=make_user("writer", *EDIT), **WORDS)
    assert (made.result["state"], made.get_changes()[0].live) == ("draft", False)
    assert states(about) == ["published", "draft"]


def test_drafts_in_other_languages_are_told_of(build, about, call):
    build.translation(about, "de", "Über uns", publish=False)
    build.edit(about, "<p>New</p>")
    for outcome in ("succeeded", "failed"):
        result = call("publish_resource", resources=["About us"], expect=outcome).result
        assert result["still_drafts_in_other_languages"] == {"de": [about.pk]}


def test_the_card_warns_of_a_chunk_that_will_not_show(build, about, propose, approve):
    build.edit(about)
    build.place(build.chunk("Banner", "Sale", publish=False), about, "draft")
    build.place(build.chunk("Hours", "Nine"), about, "draft")
    run = propose(("publish_resource", {"resources": ["About us"]}))
    note = run.calls.get().get_preview()[-1].note
    assert ("“Banner”" in note, "“Hours”" in note) == (True, False)
    assert "“Banner”" in approve(run)[0].result["published"][0]["warning"]


def test_the_card_warns_of_imported_markup_that_a_draft_by_hand_has_lost(
    about, build, call, propose, approve
):
    Text.objects.update(body='<p>Teh map</p><iframe src="/map"></iframe>')
    assert "<iframe" in visit("/en/about-us/")
    build.edit(about)
    run = propose(("publish_resource", {"resources": ["About us"]}))
    assert "<iframe>" in run.calls.get().get_preview()[-1].note
    approve(run)
    assert "<iframe" not in visit("/en/about-us/")


def test_all_languages_go_live_in_one_call_and_come_back(build, about, call, take_back):
    build.translation(about, "de", "Über uns", "<p>12 Personen</p>")
    call("replace_text", find="12", replace="15")
    made = call("publish_resource", resources=["About us"], language="all")
    assert "15" in visit("/de/uber-uns/")
    assert [each["language"] for each in made.result["published"]] == ["en", "de"]
    assert take_back(made) is None
    assert "12 Personen" in visit("/de/uber-uns/")


@pytest.mark.django_cms("5.1")
def test_a_new_address_is_told_of(build, about, call):
    build.page("Team", parent=about)
    call("edit_resource", resource="About us", slug="us")
    [published] = call("publish_resource", resources=["About us"]).result["published"]
    assert "/about-us/" in published["warning"]
    assert "below" in published["warning"]
    call("edit_resource", resource="About us", title="Us")
    assert "warning" not in call("publish_resource", resources=["Us"]).result["published"][0]
