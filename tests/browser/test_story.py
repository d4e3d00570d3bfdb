"""An editor changes a page of the example site by chat."""

import re
import threading

import pytest
from django.contrib.auth import get_user_model
from django.test import Client
from djangocms_text.models import Text
from playwright.sync_api import expect

from aitools.api import call_tool
from aitools.cms.resources.read import GetResourceDetail
from aitools.testing.scripted_server import calls, say

READ = calls(("get_resource_detail", {"resources": ["About us"]}))
EDIT = calls(
    ("edit_resource", {"resource": "About us", "find": "12 people", "replace": "15 people"})
)
PAGES = ["/en/contact/", "/de/kontakt/", "/en/about-us/"]


@pytest.fixture(autouse=True)
def editor(transactional_db, example_site, log_in):
    log_in(get_user_model().objects.get(username="editor"))


def live_page():
    return Client().get("/en/about-us/").content.decode()


def test_the_main_story(widget, page, model, monkeypatch):
    may_read, read = threading.Event(), GetResourceDetail.run
    monkeypatch.setattr(GetResourceDetail, "run", lambda *args: may_read.wait(60) and read(*args))
    model.script(READ, EDIT, say("The draft now says **15 people**."))
    before = {text.pk: text.body for text in Text.objects.all()}

    page.goto("/en/admin/")
    page.get_by_role("button", name="Assistant").click()
    widget.send("On the About us page, change 12 people to 15 people.")
    widget.shows("Reading the page…")
    may_read.set()
    expect(widget.card.locator("del").first).to_have_text("12")
    expect(widget.card.locator("ins").first).to_have_text("15")
    expect(widget.card).to_contain_text("Goes to a draft")
    assert Text.objects.count() == len(before)
    widget.card.get_by_label("Show the source").click()
    expect(widget.card.locator(".source")).to_contain_text("<p>")
    widget.card.get_by_label("Show the source").click()
    expect(widget.card.locator(".source")).to_be_hidden()

    widget.button("Approve").click()
    expect(widget.panel.locator(".prose strong")).to_have_text("15 people")
    expect(widget.receipt).to_contain_text("About us")
    assert "12 people" in live_page()
    assert {text.pk: text.body for text in Text.objects.filter(pk__in=before)} == before
    [changed] = {text.body for text in Text.objects.all()} - set(before.values())
    assert changed.replace("15 people", "12 people") in before.values()

    widget.receipt.get_by_role("link", name="Open draft").click()
    expect(page.locator("main")).to_contain_text("15 people")
    expect(widget.receipt).to_be_visible()


def test_on_the_site_the_page_follows_the_draft_the_publishing_and_the_undo(widget, page, model):
    model.script(EDIT, say("Done."))
    widget.open("/en/about-us/")
    expect(widget.panel.locator("#chip-page")).to_contain_text("About us (English)")
    widget.ask("Make it 15 people on this page.", "waiting")
    assert "About us (English)" in model.requests[0]["messages"][-1]["content"]

    widget.button("Approve").click()
    expect(page).to_have_url(re.compile("/edit/"))
    expect(page.locator("main")).to_contain_text("15 people")

    widget.button("Publish").click()
    expect(widget.card).to_contain_text("Goes live")
    assert "12 people" in live_page()
    widget.button("Approve").click()
    expect(page).to_have_url(re.compile("/preview/"))
    assert "15 people" in live_page()
    expect(widget.button("Undo")).to_have_count(2)
    expect(widget.button("Publish")).to_have_count(0)

    widget.button("Undo").last.click()
    widget.shows("Undone")
    assert "12 people" in live_page()


def test_a_page_that_has_moved_or_is_gone_is_not_loaded_again(widget, page, model):
    rename = ("edit_resource", {"resource": "Imprint", "slug": "legal"})
    publish = ("publish_resource", {"resources": ["Imprint"]})
    create = ("create_resource", {"resources": [{"title": "Stairs", "content": "Oak."}]})
    model.script(calls(rename), calls(publish), say("Moved."), calls(create), say("Made."))
    widget.open("/en/imprint/").ask("Call it legal", "waiting")
    widget.button("Approve").click()
    widget.shows("Goes live")
    widget.card.locator(".primary").click()
    expect(page).to_have_url(re.compile("/preview/"))
    widget.shows("Moved.")

    widget.open().ask("Add Stairs", "waiting")
    with page.expect_response(re.compile("location/.*turn=")):
        widget.button("Approve").click()
    widget.receipt.last.get_by_role("link", name="Open draft").click()
    expect(widget.panel.locator("#chip-page")).to_contain_text("Stairs")
    widget.button("Undo").last.click()
    expect(page).to_have_url("/en/admin/")
    widget.shows("Undone")


def test_lists_and_dialogs_fit_beside_it(widget, page):
    widget.open("/en/admin/demo/order/")
    for width in (1280, 1000):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function("document.querySelector('.results').clientWidth > 440")

    page.set_viewport_size({"width": 1280, "height": 800})
    widget.open("/en/admin/cms/pagecontent/")
    name = page.locator(".cms-pagetree-header-title h1 span").bounding_box()
    assert name["x"] + name["width"] <= page.locator("#field-searchbar").bounding_box()["x"]

    widget.open("/en/about-us/")
    page.evaluate("void new CMS.Modal().open({url: '/en/admin/demo/order/add/'})")
    expect(page.frame_locator(".cms-modal iframe").locator("#id_item")).to_be_visible()
    modal = page.locator(".cms-modal").bounding_box()
    assert 0 <= modal["x"] < modal["x"] + modal["width"] <= widget.panel.bounding_box()["x"]


def test_on_a_phone_the_site_shows_its_tab(widget, page):
    page.set_viewport_size({"width": 390, "height": 780})
    page.goto("/en/about-us/")
    tab = page.locator("aitools-chat [part=launcher]")
    tab.click()
    widget.button("Close the assistant").click()
    expect(tab).to_be_focused()


def test_matches_are_unticked_and_the_rest_is_published_and_undone_at_once(widget, page, model):
    def holders():
        return [path for path in PAGES if "23125 200" in Client().get(path).content.decode()]

    replace = {"find": "23125 100", "replace": "23125 200", "parent": "Contact"}
    retitle = {"resource": "About us", "find": "12 people", "replace": "23125 200 people"}
    model.script(calls(("replace_text", replace), ("edit_resource", retitle)), say("Done."))
    widget.open().ask("New number", "waiting")
    for box in widget.card.get_by_role("checkbox", name="(Deutsch)").all():
        box.uncheck()
    widget.button("Approve selected").click()
    widget.button("Publish all").click()
    expect(widget.card).to_contain_text("Goes live")
    assert holders() == []
    widget.button("Approve all").click()
    expect(widget.turns.nth(1)).to_have_attribute("data-status", "completed")
    assert holders() == ["/en/contact/", "/en/about-us/"]

    widget.turns.nth(1).get_by_role("button", name="Undo").last.click()
    widget.shows("Undone")
    assert holders() == []


def test_it_outlasts_the_cms_redrawing_the_page(widget, page, model):
    model.script(EDIT, say("Done."))
    widget.open("/en/about-us/").ask("Make it 15.", "waiting")
    widget.button("Approve").click()
    expect(page).to_have_url(re.compile("/edit/"))
    widget.shows("Done.")

    page.wait_for_function("window.CMS?.API.StructureBoard")
    page.locator("main").evaluate("main => main.id = 'old'")
    page.evaluate("CMS.API.StructureBoard.updateContent()")
    expect(page.locator("#old")).to_have_count(0)
    expect(widget.receipt).to_be_visible()
    expect(page.locator("html")).to_have_css("margin-right", "420px")
    page.locator(".cms-toolbar .aitools-toggle").click()
    expect(widget.panel).to_be_hidden()


def test_one_instance_beside_the_sideframe_and_none_for_visitors(widget, page, context):
    page.goto("/en/about-us/")
    page.locator(".cms-toolbar .aitools-toggle").click()
    expect(widget.box).to_be_focused()
    widget.box.press_sequentially("a space ?")
    expect(widget.box).to_have_value("a space ?")
    expect(page.locator(".cms-structure")).to_be_hidden()

    page.evaluate("CMS.API.Sideframe.open({url: '/en/admin/cms/pagecontent/'})")
    frame = page.frame_locator(".cms-sideframe iframe")
    expect(frame.locator("script[data-aitools-chat]")).to_be_attached()
    widget.box.click()
    expect(widget.panel.locator("#chip-page")).to_be_hidden()
    expect(frame.locator("aitools-chat")).to_have_count(0)
    expect(page.locator("aitools-chat")).to_have_count(1)

    context.clear_cookies()
    page.goto("/en/about-us/?toolbar_on")
    expect(page.locator(".cms-toolbar")).to_be_attached()
    assert "aitools" not in page.content()


def open_in_the_editor(widget):
    edit = {"resource": "About us", "menu_title": "About"}
    call = call_tool("edit_resource", edit, user=get_user_model().objects.get(username="editor"))
    widget.open(call.changes[0]["url"])
    block = widget.page.locator("main [contenteditable=true]", has_text="12 people")
    expect(block).to_be_visible()
    return block


@pytest.mark.parametrize("then", ["close", "leave one waiting"])
def test_the_open_page_is_refreshed_as_soon_as_a_write_lands(widget, page, model, then):
    other = ("edit_resource", {"resource": "Imprint", "menu_title": "Legal"})
    model.script(EDIT, say("Done.") if then == "close" else calls(other))
    open_in_the_editor(widget)
    widget.ask("Make it 15.", "waiting")
    widget.button("Approve").click()
    if then == "close":
        widget.button("Close the assistant").click()
    expect(page.locator("main")).to_contain_text("15 people")


def test_a_page_that_cannot_be_refreshed_does_not_save_its_old_text(widget, page, model):
    model.script(EDIT, say("Done."))
    block = open_in_the_editor(widget)
    widget.ask("Make it 15.", "waiting")
    widget.box.fill("Half a thought")
    widget.button("Approve").click()
    widget.shows("This page is out of date")
    before = block.locator("p").all_text_contents()
    block.click()
    page.keyboard.type("Typed")
    page.keyboard.press("Enter")
    widget.box.click()
    assert block.locator("p").all_text_contents() == before
    widget.button("Reload").click()
    expect(page.locator("main")).to_contain_text("15 people")
    assert not Text.objects.filter(body__contains="Typed").exists()
