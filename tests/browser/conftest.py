"""Chromium on the live server. `page` is a Playwright page; `log_in(user)` gives it a session."""

import os
import shutil
from pathlib import Path

import pytest
from django.conf import settings
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from aitools.models import Run
from aitools.runs.lifecycle import cancel_run
from tests.browser.widget import Widget
from tests.demo.site import example_site  # noqa: F401

AXE = Path(__file__).resolve().parents[2] / "node_modules/axe-core/axe.min.js"
TIMEOUT_MS = 45_000


@pytest.fixture(scope="session")
def live_server(django_db_setup, live_server):
    """Started before the database's file exists, it would share one connection among threads."""
    return live_server


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, no other event loop can run in this thread."""
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Django takes Playwright's idle event loop for async code, and would refuse queries.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        candidates = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
        paths = map(shutil.which, (*candidates, playwright.chromium.executable_path))
        if not (path := next(filter(None, paths), None)):
            pytest.skip("No Chromium. Run `playwright install chromium`, or name one in CHROMIUM.")
        expect.set_options(timeout=TIMEOUT_MS)
        yield (browser := playwright.chromium.launch(executable_path=path))
        browser.close()


@pytest.fixture
def context(browser, live_server, transactional_db):
    """Its pages take paths on the live server. An uncaught error in one fails the test."""
    context = browser.new_context(
        base_url=live_server.url, viewport={"width": 1280, "height": 800}, locale="en"
    )
    context.set_default_timeout(TIMEOUT_MS)
    errors = []
    context.on("weberror", lambda event: errors.append(event.error.stack or event.error.message))
    yield context
    context.close()
    assert not errors


@pytest.fixture
def page(context):
    return context.new_page()


@pytest.fixture
def log_in(context, live_server):
    def log_in(user):
        client = Client()
        client.force_login(user)
        name = settings.SESSION_COOKIE_NAME
        cookie = {"name": name, "value": client.cookies[name].value, "url": live_server.url}
        context.add_cookies([cookie])

    return log_in


@pytest.fixture
def axe():
    """axe(page, selector) lists what axe-core finds wrong in that part of the page."""
    if not AXE.exists():
        pytest.skip("No axe-core. Run `npm install --no-package-lock`.")

    def violations(page, selector="html"):
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text())
        found = page.evaluate("selector => axe.run(selector)", selector)["violations"]
        return [
            f"{rule['id']}: {node['html'][:120]} {node['failureSummary']}"
            for rule in found
            for node in rule["nodes"]
        ]

    return violations


@pytest.fixture
def widget(page, model, configure):
    """The widget of `page`, with runs in threads as on a real site."""
    configure(RUNNER="thread")
    yield Widget(page)
    for run in Run.objects.filter(status__in=Run.WORKING):
        cancel_run(run, user=run.user)
