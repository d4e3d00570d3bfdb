import json
import subprocess
import sys

import pytest
from cms.api import add_plugin
from django.db import connection

from aitools.api import call_tool
from tests.cms.site import version
from tests.cms.stored_templates import worker
from tests.cms.stored_templates.sources import source


@pytest.fixture
def other_process(transactional_db, settings, tmp_path):
    """other_process(path) asks a process that shares only the database and a cache."""
    backend = "django.core.cache.backends.filebased.FileBasedCache"
    settings.CACHES = {"default": {"BACKEND": backend, "LOCATION": str(tmp_path)}}
    shared = [connection.settings_dict["NAME"], json.dumps(settings.CACHES)]
    with subprocess.Popen(
        [sys.executable, "-m", worker.__name__, *shared],
        cwd=settings.TESTS_DIR.parent,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def ask(path):
            print(path, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


def test_a_running_process_serves_a_new_template_then_its_edit(other_process, editor, build):
    seen = other_process("/en/offer/")
    assert (seen["debug"], "db/landing.html" in seen["choices"]) == (False, False)

    templates = [{"name": "Landing", "content": source()}]
    call_tool("create_template", {"templates": templates}, user=editor)
    page = build.page("Offer", "<p>Half price</p>", template="db/landing.html")
    seen = other_process("/en/offer/")
    assert "db/landing.html" in seen["choices"]
    assert "<h2>Spring</h2><p>Half price</p>" in seen["page"]
    assert seen["slots"] == ["content"]

    content = source("<h2>Summer</h2>", ["hero", "content"])
    call_tool("edit_template", {"name": "Landing", "content": content}, user=editor)
    hero = version(page, "published").content.placeholders.get(slot="hero")
    add_plugin(hero, "TextPlugin", "en", body="<p>New</p>")
    seen = other_process("/en/offer/")
    assert "<h2>Summer</h2><p>New</p><p>Half price</p>" in seen["page"]
    assert seen["slots"] == ["hero", "content"]
