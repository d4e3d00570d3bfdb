"""The panel on the page: its place, its cost, and whom and what it works with."""

import gzip

import pytest
from django.apps import apps
from django.contrib.staticfiles.storage import ManifestStaticFilesStorage
from django.core.management import call_command
from django.http import HttpRequest
from playwright.sync_api import expect

from aitools.testing import calls, registered, say
from tests.sign_tools import OrderPaint, paint

PAINT = calls(paint("9", "8"), ("order_paint", {"express": False}))
ANSWER = say("## Done\n\n| Sign | Time |\n|-|-|\n| Door | `8` |\n\n[More](https://example.com/)")


@pytest.fixture(autouse=True)
def logged_in(log_in, painter):
    log_in(painter)
    with registered(OrderPaint):
        yield


def test_it_docks_resizes_and_remembers(widget, page):
    widget.open()
    expect(widget.box).to_be_focused()
    content, panel = page.locator("#container").bounding_box(), widget.panel.bounding_box()
    assert content["x"] + content["width"] <= panel["x"]

    page.mouse.move(panel["x"], 300)
    page.mouse.down()
    page.mouse.move(780, 300)
    page.mouse.up()
    widget.panel.get_by_role("separator").press("ArrowLeft")
    page.reload()
    expect(widget.panel).to_have_css("width", "524px")
    expect(widget.box).not_to_be_focused()

    widget.box.press("Escape")
    expect(widget.panel).to_be_hidden()
    expect(page.get_by_role("button", name="Assistant")).to_be_focused()


def test_the_shortcut_works_in_another_alphabet(widget, page):
    widget.open().box.dispatch_event("keydown", {"key": "ד", "keyCode": 74, "ctrlKey": True})
    expect(widget.panel).to_be_hidden()


def test_behind_a_proxy_that_adds_a_charset(widget, page):
    kind = "application/json; charset=utf-8"
    page.route("**/aitools-chat/", lambda r: r.fulfill(response=r.fetch(), content_type=kind))
    widget.open().shows("What shall we work on?")


def test_on_a_phone_it_is_a_full_screen_dialog(widget, page):
    page.set_viewport_size({"width": 390, "height": 780})
    assert widget.open().panel.bounding_box() == {"x": 0, "y": 0, "width": 390, "height": 780}
    assert widget.panel.evaluate("panel => panel.matches(':modal')")


def test_what_it_loads_closed_and_open(widget, page):
    responses = []
    page.on("response", lambda r: "aitools" in r.url and responses.append(r))

    def gzipped():
        return sum(len(gzip.compress(r.body())) for r in responses if "/static/" in r.url)

    page.clock.install()
    page.goto("/en/admin/")
    expect(page.get_by_role("button", name="Assistant")).to_be_visible()
    page.clock.run_for(60_000)
    assert [r.url.rpartition("/")[2] for r in responses] == ["launcher.js", "page.css"]
    tag = page.locator("script[data-aitools-chat]").evaluate("script => script.outerHTML")
    assert gzipped() + len(gzip.compress(tag.encode())) <= 3000

    page.keyboard.press("Control+j")
    widget.shows("What shall we work on?")
    assert gzipped() <= 30_000


@pytest.mark.parametrize(
    ("theme", "paper"), [("light", "rgb(255, 255, 255)"), ("dark", "rgb(22, 25, 27)")]
)
def test_axe_finds_nothing(widget, page, model, axe, theme, paper):
    def check():
        page.mouse.move(0, 0)
        assert axe(page, "aitools-chat") == []

    page.emulate_media(reduced_motion="reduce")
    page.add_init_script(f"localStorage.theme = '{theme}'")
    model.script(PAINT, ANSWER)
    expect(widget.open().panel).to_have_css("background-color", paper)
    check()
    widget.ask("Earlier", "waiting")
    widget.card.get_by_text("Edit", exact=True).first.click()
    expect(widget.button("Preview again")).to_be_visible()
    check()
    widget.button("Approve all").click()
    expect(widget.button("Undo")).to_be_visible()
    widget.turns.locator(".tool summary").first.click()
    widget.shows("Result")
    check()
    for name, text in (("Prompts", "Your prompts"), ("History", "Recent")):
        widget.button(name).click()
        widget.shows(text)
        check()
        page.keyboard.press("Escape")


def approve_a_change(widget, model):
    model.script(PAINT, ANSWER)
    widget.open().ask("Earlier", "waiting")
    expect(widget.card.locator("del")).to_have_css("background-color", "rgb(253, 232, 230)")
    widget.button("Approve all").click()
    expect(widget.turns.locator("table")).to_be_visible()


@pytest.mark.parametrize("source", ["'self'", "'nonce-bm9uY2U'"])
def test_under_a_strict_content_security_policy(widget, page, model, monkeypatch, source):
    def add_policy(route):
        response = route.fetch()
        policy = f"default-src 'self'; script-src {source}; style-src {source}; "
        policy += "require-trusted-types-for 'script'"
        headers = {**response.headers, "content-security-policy": policy}
        route.fulfill(response=response, headers=headers)

    monkeypatch.setattr(HttpRequest, "csp_nonce", "bm9uY2U", raising=False)
    page.route("**/en/admin/", add_policy)
    page.add_init_script(
        """window.blocked = [];
        addEventListener("securitypolicyviolation", event => {
            blocked.push(event.blockedURI + event.sourceFile);
        });"""
    )
    approve_a_change(widget, model)
    assert [entry for entry in page.evaluate("blocked") if "aitools" in entry] == []


class HashingImports(ManifestStaticFilesStorage):
    support_js_module_import_aggregation = True
    max_post_process_passes = 12


@pytest.mark.parametrize("storage", [ManifestStaticFilesStorage, HashingImports])
def test_with_hashed_static_files(widget, page, model, settings, tmp_path, storage):
    labels = ("admin", "aitools", "djangocms_simple_admin_style")
    settings.STATICFILES_FINDERS = ["django.contrib.staticfiles.finders.FileSystemFinder"]
    settings.STATICFILES_DIRS = [f"{apps.get_app_config(label).path}/static" for label in labels]
    settings.STATIC_ROOT = tmp_path
    backend = {"BACKEND": f"{storage.__module__}.{storage.__name__}"}
    settings.STORAGES = {**settings.STORAGES, "staticfiles": backend}
    call_command("collectstatic", interactive=False, verbosity=0)
    served = []

    def serve(route):
        served.append(name := route.request.url.partition("/static/")[2])
        route.fulfill(path=tmp_path / name)

    page.route("**/static/**", serve)
    approve_a_change(widget, model)
    assert "aitools/chat/app.js" not in served
    assert ("aitools/chat/dom.js" in served) == (storage is ManifestStaticFilesStorage)
