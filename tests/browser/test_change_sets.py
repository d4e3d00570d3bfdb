"""The review page of change sets in Chromium, under a strict Content-Security-Policy."""

import threading

import pytest
from playwright.sync_api import expect

from aitools.cms.api import start_change_set
from aitools.cms.change_sets import long_writes
from tests.browser.test_admin import DJANGO_TEMPLATES, admin_page  # noqa: F401
from tests.cms.change_sets.answers import answering
from tests.cms.change_sets.conftest import services, translator  # noqa: F401
from tests.cms.conftest import build  # noqa: F401
from tests.cms.site import bodies, states, visit


@pytest.fixture
def page_of_a_set(admin_page, services, translator, superuser):  # noqa: F811
    change_set = start_change_set(
        user=superuser, task="translate", language="de", parent="Services"
    )
    admin_page.goto(change_set.get_absolute_url())
    return admin_page


def test_a_set_is_reviewed_by_keyboard_then_published_and_undone(page_of_a_set, services):  # noqa: F811
    page, (__, kitchens, stairs) = page_of_a_set, services
    pane = page.locator("#review-item")
    page.keyboard.type("jjxk")
    expect(pane.get_by_role("heading", level=2)).to_have_text("Kitchens (German)")
    expect(page.get_by_role("checkbox", name="Stairs (German)")).not_to_be_checked()

    page.keyboard.press("e")
    expect(pane.get_by_role("textbox").first).to_be_focused()
    page.keyboard.press("Control+a")
    page.keyboard.type("Jakobs Küchen")
    page.keyboard.press("Control+Enter")
    expect(pane.get_by_text("Corrected")).to_be_visible()
    page.keyboard.press("s")
    shown = page.frame_locator("dialog iframe").frame_locator("iframe:visible")
    expect(shown.get_by_text("MADE OF OAK.")).to_be_visible()
    page.keyboard.press("Escape")

    page.get_by_role("link", name="Publish…").click()
    expect(page.get_by_text("Items that go live together: 2.")).to_be_visible()
    page.get_by_role("button", name="Publish now").click()
    expect(page.get_by_text("The change set has been published.")).to_be_visible()
    assert "Jakobs Küchen" in visit(kitchens.reload().get_absolute_url("de"))
    assert states(stairs, "de") == []
    page.locator("summary", has_text="Undo").first.click()
    page.get_by_role("button", name="Undo the whole set").click()
    expect(page.get_by_text("The change set has been taken back.")).to_be_visible()
    assert "published" not in states(kitchens, "de")


def test_a_colleague_sends_it_back_and_then_publishes_it_in_the_background(
    page_of_a_set,
    services,  # noqa: F811
    superuser,
    make_user,
    log_in,
    configure,
    monkeypatch,
):
    page, rita = page_of_a_set, make_user("rita", is_superuser=True)
    configure(RUNNER="thread")
    monkeypatch.setattr(long_writes, "MAX_IN_A_REQUEST", 2)
    latest = page.locator(".aitools-review-latest")

    def become(user):
        log_in(user)
        page.reload()

    become(superuser)
    page.locator("summary", has_text="Discard").click()
    page.locator("summary", has_text="Hand over").click()
    expect(page.get_by_role("button", name="Discard the whole set")).to_be_hidden()
    page.get_by_label("Colleague").select_option("rita")
    page.get_by_label("Note (optional)").fill("Is the tone right?")
    page.get_by_role("button", name="Ask for a review").click()
    expect(latest).to_contain_text("Is the tone right?")

    become(rita)
    page.get_by_role("link", name="Comment or send back").click()
    page.get_by_label("Your comment").press_sequentially("Stairs are next week.")
    page.get_by_role("button", name="Send back").click()
    expect(latest).to_contain_text("Stairs are next week.")
    page.get_by_role("link", name="Publish…").click()
    page.get_by_role("button", name="Publish now").click()
    expect(page.locator(".aitools-review-about")).to_contain_text("Published")
    expect(page.get_by_role("progressbar")).to_be_hidden()
    assert states(services[2], "de") == ["published"]


def test_what_is_typed_outlasts_other_items_a_refusal_and_a_lost_line(page_of_a_set, services):  # noqa: F811
    page = page_of_a_set
    row = page.locator(".aitools-review-text", has_text="What we do.")
    box, save = row.get_by_role("textbox"), row.get_by_role("button", name="Save")
    row.get_by_text("Correct", exact=True).click()
    box.fill("<b>Was wir tun.</b>")
    page.get_by_role("link", name="Stairs (German)").click()
    expect(page.get_by_text("MADE OF ASH.").first).to_be_visible()
    page.get_by_role("link", name="Services (German)").click()
    save.click()
    expect(page.get_by_role("alert").first).to_contain_text("has markup")
    expect(box).to_have_value("<b>Was wir tun.</b>")

    box.fill("Was wir tun.")
    page.context.set_offline(True)
    save.click()
    expect(page.get_by_role("alert").first).to_contain_text("did not answer")
    page.context.set_offline(False)
    save.click()
    expect(row.get_by_text("Corrected")).to_be_visible()
    page.get_by_role("button", name="Apply to drafts").click()
    expect(page.get_by_text("The changes are in drafts.")).to_be_visible()
    assert bodies(services[0], language="de")[0] == "<p>Was wir tun.</p>"


def test_a_set_from_site_health_shows_progress_stops_and_goes_on(
    admin_page,  # noqa: F811
    services,  # noqa: F811
    model,
    configure,
):
    page, may_answer = admin_page, threading.Event()
    configure(RUNNER="thread", CHANGE_SET_REQUESTS=1)
    model.respond_with(answering(lambda text: may_answer.wait(120) and text.upper()))
    page.goto("/en/admin/aitools_cms/sitehealth/?check=missing_descriptions")
    expect(page.locator(".aitools-health-heading")).to_contain_text("tokens")
    page.get_by_role("button", name="Fix these with a change set").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    may_answer.set()
    expect(page.get_by_text("3 of 3 ticked")).to_be_visible()
    expect(page.get_by_role("progressbar")).to_be_hidden()


@pytest.mark.parametrize("style", ["plain", "cms"])
def test_the_pages_are_accessible_and_fit_a_phone(page_of_a_set, settings, axe, style):
    page = page_of_a_set
    if style == "plain":
        settings.TEMPLATES = [
            {**settings.TEMPLATES[0], "DIRS": [DJANGO_TEMPLATES, *settings.TEMPLATES[0]["DIRS"]]}
        ]
    publish = page.get_by_role("link", name="Publish…").get_attribute("href")
    health = "/en/admin/aitools_cms/sitehealth/?check=missing_descriptions"
    for address in (page.url, publish, health):
        for theme, width in [("light", 1280), ("dark", 360)]:
            page.emulate_media(color_scheme=theme)
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(address)
            page.locator(".aitools-page details").evaluate_all(
                "all => all.forEach(d => d.open = true)"
            )
            assert axe(page, ".aitools-page") == [], (address, theme)
            assert page.evaluate("document.documentElement.scrollWidth") == width
