"""Conversations in the widget."""

import threading
from dataclasses import replace
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from aitools.attachments.documents import MAX_FILE_BYTES
from aitools.builtin.plan import UpdatePlan
from aitools.models import Conversation, Run
from aitools.runs.lifecycle import start_run
from aitools.testing import registered
from aitools.testing.scripted_server import calls, fail, hold, say
from tests.browser.widget import Widget
from tests.testapp.models import Brand


@pytest.fixture(autouse=True)
def logged_in(log_in, painter):
    log_in(painter)


def last_message(model):
    return str(model.requests[-1]["messages"][-1]["content"])


def test_an_answer_streams_as_markdown_and_survives_a_reload(widget, page, model):
    release = threading.Event()
    model.script(hold("First **half**", release, " and the rest."))
    widget.open().send("Hello")
    expect(widget.panel.locator(".live strong")).to_have_text("half")
    widget.box.fill("unsent")

    page.reload()
    expect(widget.panel.locator(".live strong")).to_have_text("half")
    expect(widget.box).to_have_value("unsent")
    release.set()
    widget.shows("Nothing was changed.")
    expect(widget.panel.locator(".prose")).to_have_text(["First half and the rest."])
    expect(widget.panel.locator("#announcer")).to_contain_text("First half and the rest.")


def test_stop_retry_copy_and_edit(widget, page, context, model):
    model.script(hold("Slow", threading.Event()), fail(401), say("Quick."))
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    widget.open().send("Hello")
    widget.shows("Slow")
    widget.button("Stop").click()
    widget.shows("Stopped.")
    widget.button("Try again").click()
    expect(widget.turns.locator(".error")).to_contain_text("key")
    widget.button("Try again").click()
    expect(widget.turns.last).to_contain_text("Quick.")
    expect(widget.turns.last).to_contain_text("Nothing was changed.")

    widget.button("Copy the answer").last.click()
    expect(widget.panel.locator("#announcer")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == "Quick."
    widget.button("Edit and send again").last.click()
    expect(widget.box).to_have_value("Hello")


def test_a_reply_with_html_and_an_image_is_inert(widget, page, model, live_server):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    model.script(say(f"<b id=x>b</b> [a](javascript:void(0)) ![i]({live_server.url}/seen.png)"))
    widget.open().ask("<i>Hello</i>")
    expect(widget.turns).to_contain_text("<b id=x>b</b>")
    expect(widget.turns).to_contain_text("<i>Hello</i>")
    expect(widget.turns.locator("b, i, img, [href^=javascript]")).to_have_count(0)
    assert not [url for url in asked if "seen.png" in url]


def test_two_tabs_stay_in_step(widget, context, model):
    model.script(say("One."), say("Two."))
    widget.open().ask("First")
    other = Widget(context.new_page()).open()
    other.shows("One.")
    other.box.fill("Second")
    expect(widget.box).to_have_value("Second")
    other.box.press("Enter")
    widget.shows("Two.")
    expect(widget.box).to_have_value("")
    other.button("New conversation").click()
    widget.shows("What shall we work on?")


def test_history(widget, page, model):
    model.script(say("Paris."), say("Bern."))
    widget.open().ask("Capital of France")
    widget.button("New conversation").click()
    expect(widget.turns).to_have_count(0)
    widget.ask("Capital of Switzerland")

    widget.button("History").click()
    entries = widget.panel.locator(".entry")
    widget.panel.get_by_label("Options for Capital of France").click()
    widget.button("Pin").click()
    expect(entries.first).to_contain_text("France")
    entries.first.locator("summary").click()
    entries.first.get_by_label("Title").fill("Geography")
    widget.button("Rename").click()
    expect(entries.first).to_contain_text("Geography")

    widget.panel.get_by_role("searchbox").fill("bern")
    expect(entries).to_have_count(1)
    entries.locator("summary").click()
    page.once("dialog", lambda dialog: dialog.accept())
    widget.button("Delete").click()
    widget.shows("Nothing matches your search.")
    assert Conversation.objects.get().title == "Geography"
    widget.panel.get_by_role("searchbox").fill("")
    entries.get_by_text("Geography").click()
    widget.shows("Paris.")


def test_a_saved_prompt(widget):
    widget.open().box.fill("Fix the typos on this page.")
    widget.button("Prompts").click()
    widget.panel.get_by_label("Title").fill("Typos")
    widget.button("Save prompt").click()
    widget.shows("Typos")
    widget.page.keyboard.press("Escape")
    widget.box.fill("")
    widget.button("Prompts").click()
    widget.panel.locator(".entry").get_by_text("Typos", exact=True).click()
    expect(widget.box).to_have_value("Fix the typos on this page.")


def test_files(widget, model):
    model.script(say("Read."))
    picker = widget.open().panel.locator("#picker")
    too_large = b"x" * (MAX_FILE_BYTES + 1)
    picker.set_input_files({"name": "big.txt", "mimeType": "text/plain", "buffer": too_large})
    widget.shows("Attach up to 4 files")
    widget.box.evaluate(
        """box => {
            const clipboardData = new DataTransfer();
            clipboardData.items.add(new File(["Öffnungszeiten"], "notes.txt"));
            box.dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
        }"""
    )
    widget.ask("")
    assert "Öffnungszeiten" in last_message(model)
    expect(widget.turns.get_by_role("link", name="notes.txt")).to_be_visible()
    expect(widget.panel.locator("#files .chip")).to_have_count(0)


def test_the_object_and_the_selection_go_along_unless_removed(widget, page, model):
    sign = Brand.objects.create(name="Open on Sundays")
    model.script(say("One."), say("Two."))
    widget.open(f"/en/admin/testapp/brand/{sign.pk}/change/")
    page.locator("#content h1").click(click_count=3)
    expect(widget.panel.locator("#chip-selection")).to_contain_text("Change brand")
    widget.box.click()
    widget.ask("Shorten this")
    assert "Brand: Open on Sundays" in last_message(model)
    assert "Change brand" in last_message(model)

    widget.button("Leave this page out").click()
    widget.ask("And now?")
    assert "Sundays" not in last_message(model)
    assert "Change brand" not in last_message(model)


def test_enter_in_an_input_method_does_not_send(widget, model):
    model.script(say("שלום"))
    widget.open().box.fill("にほ")
    widget.box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    widget.ask("مرحبا")
    assert len(model.requests) == 1
    assert "にほ" not in last_message(model)
    expect(widget.turns.locator(".asked p")).to_have_css("direction", "rtl")
    expect(widget.turns.locator(".prose")).to_have_css("direction", "rtl")
    expect(widget.panel.locator("#title")).to_have_css("direction", "rtl")


def test_a_lost_connection_and_an_expired_login_keep_the_message(
    widget, context, model, log_in, painter
):
    model.script(say("Back."))
    widget.open()
    context.set_offline(True)
    widget.send("Still here")
    widget.shows("No connection to the server")
    Session.objects.all().delete()
    context.set_offline(False)
    widget.shows("Your login has expired")
    expect(widget.box).to_have_value("Still here")

    # A new login also replaces the CSRF cookie.
    context.clear_cookies()
    log_in(painter)
    widget.box.press("Enter")
    widget.shows("Back.")
    expect(widget.panel.locator(".notice:visible")).to_have_count(0)


def test_a_server_that_restarts_in_the_middle_of_an_answer(widget, page, model, painter):
    run = start_run("Hello", user=painter)
    Run.objects.update(status=Run.Status.RUNNING, heartbeat_at=timezone.now() + timedelta(hours=1))
    widget.open().button("History").click()
    widget.panel.locator(".entry").get_by_text("Hello").click()
    widget.shows("Thinking…")
    widget.box.fill("unsent")
    page.route("**/aitools-chat/**", lambda route: route.fulfill(status=502))
    widget.shows("No connection to the server")

    Run.objects.filter(pk=run.pk).update(heartbeat_at=timezone.now() - timedelta(hours=1))
    page.unroute_all(behavior="wait")
    widget.shows("The server stopped")
    model.script(say("Back."))
    widget.button("Try again").click()
    widget.shows("Back.")
    expect(widget.box).to_have_value("unsent")


def test_a_missing_key_is_told_before_anything_is_sent(widget, configure):
    configure(PROVIDERS={"default": {"MODEL": "any"}})
    widget.open().shows("No API key is set")


def test_the_plan_is_a_live_checklist(widget, model):
    def plan(*statuses):
        steps = [{"text": f"Step {n}", "status": status} for n, status in enumerate(statuses)]
        return calls(("update_plan", {"steps": steps}))

    release = threading.Event()
    model.script(
        plan("doing", "pending"),
        replace(plan("done", "doing"), release=release),
        say("Halfway."),
    )
    with registered(UpdatePlan, is_default=True):
        widget.open().send("Do it")
        expect(widget.panel.locator(".plan li")).to_contain_text(["In progress:", "To do:"])
        release.set()
        expect(widget.panel.locator(".plan li")).to_contain_text(["Done:", "In progress:"])
        widget.shows("Nothing was changed.")
