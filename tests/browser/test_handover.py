"""The example site's editor and reviewer get a change live under the rule of a second person."""

import pytest
from django.contrib.auth.models import User
from django.core import mail
from playwright.sync_api import expect

from aitools.testing import calls, say
from tests.cms.site import visit
from tests.handovers.site import require_second_person

EDIT = ("edit_resource", {"resource": "About us", "find": "12 people", "replace": "15 people"})


@pytest.fixture
def become(transactional_db, example_site, log_in, page):
    def sit_down_as(name):
        # Logged out, the page has no panel that could remember something meanwhile.
        page.context.clear_cookies()
        page.goto("/en/admin/login/")
        page.evaluate("localStorage.clear()")
        log_in(User.objects.get(username=name))

    return sit_down_as


def ask_for_review(scope, note):
    scope.get_by_text("Hand over", exact=True).click()
    scope.get_by_label("Colleague").select_option(label="reviewer")
    scope.get_by_label("Note (optional)").fill(note)
    scope.get_by_role("button", name="Ask for a review").click()


def test_a_draft_is_sent_back_and_then_published_by_the_reviewer(widget, page, model, become, axe):
    require_second_person()
    model.script(calls(EDIT), say("The draft says 15 people."))
    become("editor")
    widget.open().ask("We are 15 people now.", status="waiting")
    widget.button("Approve").click()
    expect(widget.receipt.get_by_text("Hand over", exact=True)).to_be_visible()
    widget.button("Publish").click()
    expect(widget.card).to_contain_text("needs a second person")
    expect(widget.button("Approve")).to_have_count(0)
    ask_for_review(widget.card, "Three have joined.")
    widget.shows("Handed over to reviewer · Waiting for review")
    assert axe(page, "aitools-chat") == []
    assert "Three have joined." in mail.outbox[0].body

    become("reviewer")
    widget.open().shows("editor asked for a review: About us (English)")
    widget.panel.locator("#notice-handover").get_by_role("link", name="Open").click()
    expect(page.locator("#content ins").first).to_have_text("15")
    assert axe(page, "#content-main") == []
    page.get_by_label("Your comment").fill("Is that with the apprentices?")
    page.get_by_role("button", name="Send back").click()
    expect(page.locator("#content")).to_contain_text("Sent back")
    assert "12 people" in visit("/en/about-us/")

    become("editor")
    widget.open().shows("reviewer sent it back")
    widget.panel.locator("#notice-handover").get_by_role("link", name="Open").click()
    page.get_by_label("Your comment").fill("Yes.")
    page.get_by_role("button", name="Ask for a review again").click()
    expect(page.locator("#content")).to_contain_text("Waiting for review")

    become("reviewer")
    page.goto(mail.outbox[-1].body.split()[-1])
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#content")).to_contain_text("reviewer approved it")
    assert "15 people" in visit("/en/about-us/")


def test_drafts_are_handed_over_from_their_receipt(widget, page, model, become):
    model.script(calls(EDIT), say("The draft says 15 people."))
    become("editor")
    page.set_viewport_size({"width": 390, "height": 760})
    page.emulate_media(color_scheme="dark")
    widget.open().ask("We are 15 people now.", status="waiting")
    widget.button("Approve").click()
    ask_for_review(widget.receipt, "")
    widget.shows("Handed over to reviewer")
    widget.panel.locator(".with-colleague").get_by_role("link", name="Open").click()
    expect(page.get_by_role("button", name="Withdraw")).to_be_attached()
