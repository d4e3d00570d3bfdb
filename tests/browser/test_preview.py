"""“Show on the page” on the example site."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.contrib.auth import get_user_model
from playwright.sync_api import expect

from aitools.testing import calls, say
from tests.browser.widget import Viewer
from tests.preview.test_sandbox import ADDED

EDIT = {"resource": "About us", "find": "12 people", "replace": "15 people"}


@pytest.fixture(autouse=True)
def editor(transactional_db, example_site, log_in):
    log_in(get_user_model().objects.get(username="editor"))


@pytest.fixture
def other_site():
    """Its address, and the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_both_sides_at_both_widths(widget, page, model, axe):
    model.script(calls(("edit_resource", EDIT)), say("Done."))
    widget.open("/en/about-us/").ask("Make it 15 people.", "waiting")
    viewer = Viewer(widget)
    expect(viewer.marked).to_contain_text("15 people")
    expect(viewer.shown.locator("nav").first).to_contain_text("Services")
    expect(viewer.shown.locator("main")).to_contain_text("Opening hours")
    assert viewer.width() == 1280
    viewer.choose("Before")
    expect(viewer.marked).to_contain_text("12 people")
    viewer.choose("Phone")
    assert viewer.width() == 390
    page.keyboard.press("Escape")
    expect(viewer.frame.owner).to_have_count(0)
    expect(widget.button("Show on the page")).to_be_focused()

    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 390, "height": 800})
    widget.open("/en/admin/")
    viewer = Viewer(widget)
    expect(viewer.marked).to_be_in_viewport()
    assert viewer.width() == 390
    page.goto(viewer.frame.owner.get_attribute("src"))
    expect(page.get_by_role("button", name="Next change")).to_be_enabled()
    assert axe(page, "header, footer") == []


def test_nothing_added_runs_or_is_fetched(widget, page, model, other_site, monkeypatch):
    host, asked = other_site
    added = "".join(each for each in ADDED if "testserver" not in each)
    added = added.replace("https:", "http:").replace("new.example", host)
    added += "<script>document.title = 'ran'</script><img src=x onerror=\"document.title = 'ran'\">"
    # As a plugin would, that prints what it is given.
    monkeypatch.setattr(
        "aitools.cms.preview.marks.Marks.in_block",
        lambda self, plugin, html: html + added * (plugin.pk in self.changed),
    )
    model.script(calls(("edit_resource", EDIT)), say("Done."))
    widget.open().ask("Make it 15 people.", "waiting")
    viewer = Viewer(widget)
    expect(viewer.frame.get_by_text("from other sites are not loaded")).to_be_visible()
    viewer.shown.get_by_role("link", name="More", exact=True).click()
    expect(viewer.shown.locator("body")).to_contain_text("15 people")
    assert "About us" in viewer.shown.locator("title").text_content()
    assert (asked, len(page.context.pages)) == ([], 1)
