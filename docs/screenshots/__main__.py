import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import django
from django.conf import settings
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import call_command
from django.test.testcases import LiveServerThread
from django.test.utils import override_settings
from playwright.sync_api import Page, expect, sync_playwright

TIMEOUT_MS = 90_000


@contextmanager
def example_site() -> Iterator[str]:
    """Serves a fresh copy, and gives its address."""
    with TemporaryDirectory() as folder:
        os.environ.update(DJANGO_SETTINGS_MODULE="demo.settings", DEMO_DATA_DIR=folder)
        # These would lead to a database or a queue that is not ours to fill.
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        django.setup()
        call_command("demo", no_serve=True)
        server = LiveServerThread("127.0.0.1", StaticFilesHandler)
        server.start()
        server.is_ready.wait()
        try:
            yield f"http://127.0.0.1:{server.port}"
        finally:
            server.terminate()


@contextmanager
def editors_browser(address: str) -> Iterator[Page]:
    with sync_playwright() as playwright:
        path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        page = playwright.chromium.launch(executable_path=path).new_page(
            base_url=address, viewport={"width": 1400, "height": 780}, locale="en"
        )
        page.set_default_timeout(TIMEOUT_MS)
        expect.set_options(timeout=TIMEOUT_MS)
        page.goto("/en/admin/")
        page.locator("#id_username").fill("editor")
        page.locator("#id_password").fill("editor")
        page.locator("#id_password").press("Enter")
        page.wait_for_url("/en/admin/")
        yield page


def main() -> None:
    with example_site() as address:
        from aitools.models import HelpedField
        from aitools.testing import ScriptedServer
        from docs.screenshots.scenes import SCENES

        HelpedField.objects.update(enabled=True)
        with ScriptedServer() as model, editors_browser(address) as page:
            staged = {"PROVIDERS": {"default": model.provider_settings()}, "EMBEDDINGS": {}}
            with override_settings(AITOOLS={**settings.AITOOLS, **staged}):
                for scene in SCENES:
                    scene(page, model)


if __name__ == "__main__":
    main()
