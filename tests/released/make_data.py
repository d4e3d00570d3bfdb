"""Writes data/ with the code of version 1, commit a9d2754:

    git worktree add ../version-1 a9d2754
    PYTHONPATH=../version-1 python tests/released/make_data.py

The imports below are therefore that commit's. It loads its example site into SQLite, adds pages
for each case, and works on them as the editor. A scripted model asks for the cards.
"""

import base64
import gzip
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import django

DATA = Path(__file__).with_name("data")
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
OAK, ASH = "<p>Oak is hard.</p>", "<p>Ash is light.</p>"
FOUR = [f"<p>{word} shelf in oak.</p>" for word in ("First", "Second", "Third", "Fourth")]
LINK = {"name": "Timber", "link": {"external_link": "https://example.com/timber"}}
TEMPLATE = '{% extends "base.html" %}{% block actions %}Summer{% endblock %}'


class Writer:
    """Each case's page or chunk is named like the case, and `ids` has the id of its call."""

    def __init__(self, model):
        from django.contrib.auth.models import User

        from tests.cms.site import Builder

        self.model, self.ids = model, {}
        self.editor, self.admin = (User.objects.get(username=n) for n in ("editor", "admin"))
        self.build = Builder(self.admin)

    def page(self, title, *html, **more):
        return self.build.page(title, *(html or (OAK, ASH)), template="base.html", **more)

    def page_with(self, title, plugin_type, **fields):
        from cms.api import add_plugin

        from tests.cms.site import slot

        page = self.page(title)
        add_plugin(slot(page, "published"), plugin_type, "en", **fields)

    def page_with_gaps(self, title, html=FOUR, state="published"):
        """Positions 1, 3, 4, 5, as when a block is deleted while an Add form is open."""
        from cms.models import CMSPlugin

        from tests.cms.site import texts

        page = self.page(title, *html)
        if state == "draft":
            self.build.edit(page)
        for text in reversed(texts(page, state)[1:]):
            CMSPlugin.objects.filter(pk=text.pk).update(position=text.position + 1)

    def log(self, case, tool, /, user=None, **arguments):
        from aitools import api

        call = api.call_tool(tool, arguments, user=user or self.editor)
        assert call.status == "succeeded", (case, call.result)
        self.ids[case] = call.pk

    def card(self, case, tool, /, **arguments):
        from aitools import api
        from aitools.testing import calls

        self.model.script(calls((tool, arguments)))
        run = api.ask(case, user=self.editor, tools=[tool])
        assert run.status == "waiting", (case, run.error, [c.result for c in run.calls.all()])
        self.ids[case] = run.calls.get().pk

    def log_on(self, title, tool, /, **arguments):
        self.log(title, tool, resource=title, **arguments)

    def card_on(self, title, tool, /, **arguments):
        self.card(title, tool, resource=title, **arguments)


def log_texts(w):
    for title, arguments in {
        "Edited field": {"meta_description": "New words.", "menu_title": "Short"},
        "Edited text": {"find": "light", "replace": "pale"},
        "Rewritten block": {"block": "content:2", "content": "<p>Elm is rare.</p>"},
        "Appended text": {"append": "<p>Elm is rare.</p>"},
    }.items():
        w.page(title)
        w.log_on(title, "edit_resource", **arguments)
    w.build.chunk("Edited chunk", OAK, ASH)
    w.log("Edited chunk", "edit_chunk", name="Edited chunk", find="light", replace="pale")

    w.page("Replaced one", OAK, "<p>Larch and more Larch.</p>", meta_description="All Larch.")
    w.page("Replaced two", "<p>We like <strong>Larch</strong>.</p>")
    w.build.chunk("Replaced chunk", "<p>Larch in stock.</p>")
    w.log("Replaced", "replace_text", find="Larch", replace="Cedar")

    w.page_with_gaps("Edited between gaps", state="draft")
    w.log_on("Edited between gaps", "edit_resource", block="content:3", find="oak", replace="elm")
    # After this edit, the block at position 3 and the third block read the same.
    w.page_with_gaps("Edited into a twin", state="draft")
    w.log_on("Edited into a twin", "edit_resource", find="Second", replace="Third")


def log_documents(w):
    w.log("Created page", "create_resource", resources=[{"title": "Created page", "content": OAK}])
    w.log("Created chunk", "create_chunk", chunks=[{"name": "Created chunk", "content": OAK}])
    w.page("Translated")
    texts = [{"block": "content:1", "html": "<p>Eiche ist hart.</p>"}]
    w.log_on("Translated", "translate_resource", language="de", title="Übersetzt", texts=texts)

    for kind, make, names in (
        ("page", w.page, "resources"),
        ("chunk", lambda name: w.build.chunk(name, OAK, ASH), "names"),
    ):
        noun = "resource" if kind == "page" else kind
        w.build.edit(make(f"Published {kind}"), "<p>Elm is rare.</p>")
        w.log(f"Published {kind}", f"publish_{noun}", **{names: [f"Published {kind}"]})
        make(f"Unpublished {kind}")
        w.log(f"Unpublished {kind}", f"unpublish_{noun}", **{names: [f"Unpublished {kind}"]})

    w.page("Moved page", parent=w.page("Old parent"))
    w.page("New parent")
    w.log_on("Moved page", "move_resource", parent="New parent")

    w.log("Category", "create_category", categories=[{"name": "Seasons"}])
    templates = [{"name": name, "content": TEMPLATE} for name in ("Created", "Edited")]
    w.log("Created template", "create_template", user=w.admin, templates=templates[:1])
    w.log("Edited template", "create_template", user=w.admin, templates=templates[1:])
    edit = {"name": "Edited", "find": "Summer", "replace": "Winter"}
    w.log("Edited template", "edit_template", user=w.admin, **edit)


def log_plugins(w):
    banner = w.build.chunk("Banner", "<p>Sale.</p>")
    w.build.chunk("Notice", "<p>Closed.</p>")
    for name, plugin_type, stored, given, changed in (
        ("link", "LinkPlugin", LINK, LINK, {"name": "Wood"}),
        ("alias", "Alias", {"alias": banner}, {"alias": "Banner"}, {"alias": "Notice"}),
    ):
        w.page(f"Added {name}")
        w.log_on(f"Added {name}", "add_plugin", type=plugin_type, fields=given, before="content:2")
        for verb in ("Changed", "Moved", "Removed", "Card changes", "Card removes"):
            w.page_with(f"{verb} {name}", plugin_type, **stored)
        w.log_on(f"Changed {name}", "change_plugin", block="content:3", fields=changed)
        w.log_on(f"Moved {name}", "move_plugin", block="content:3", before="content:1")
        w.log_on(f"Removed {name}", "remove_plugin", blocks=["content:3"])
        w.card_on(f"Card changes {name}", "change_plugin", block="content:3", fields=changed)
        w.card_on(f"Card removes {name}", "remove_plugin", blocks=["content:3"])


def leave_cards(w):
    w.page("Card edits")
    w.card_on("Card edits", "edit_resource", find="light", replace="pale", menu_title="Short")
    w.page("Card replaces one", "<p>Birch here.</p>", "<p>Birch there.</p>")
    w.page("Card replaces two", OAK, meta_description="All Birch.")
    w.build.chunk("Card replaces chunk", "<p>Birch in stock.</p>")
    w.card("Card replaces", "replace_text", find="Birch", replace="Maple")
    w.build.edit(w.page("Card publishes"), "<p>Elm is rare.</p>")
    w.card("Card publishes", "publish_resource", resources=["Card publishes"])
    w.card("Card creates", "create_resource", resources=[{"title": "Card creates", "content": OAK}])

    for state in ("published", "draft"):
        w.page_with_gaps(title := f"Card removes between {state} gaps", state=state)
        w.card_on(title, "remove_plugin", blocks=["content:3"])
        w.page_with_gaps(title := f"Card edits between {state} gaps", state=state)
        w.card_on(title, "edit_resource", block="content:3", find="oak", replace="elm")


def chat(w):
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.test import Client

    from aitools.models import Agent, Call
    from aitools.testing import calls, say

    client = Client(SERVER_NAME="localhost")
    client.force_login(w.editor)
    w.model.script(calls(("get_resource_detail", {"resources": ["Tables"]})), say("It is **oak**."))
    message = {
        "text": "Which wood is this table?",
        "agent": Agent.objects.get(name="Editor").pk,
        "files": SimpleUploadedFile("table.png", PNG, "image/png"),
    }
    sent = client.post("/en/admin/aitools-chat/send/", message).json()
    w.ids["Conversation"] = Call.objects.get(run=sent["turn"], status="succeeded").pk
    client.logout()


def main(folder):
    os.environ.update(DJANGO_SETTINGS_MODULE="demo.settings", DEMO_DATA_DIR=folder)
    django.setup()
    from django.conf import settings
    from django.core.management import call_command
    from django.test import override_settings

    from aitools.testing import ScriptedServer

    call_command("demo", no_serve=True)
    with ScriptedServer() as model:
        own = {
            "PROVIDERS": {"default": model.provider_settings(IMAGES=True)},
            "RUNNER": "inline",
            "MESSAGES_PER_MINUTE": 1000,
        }
        with override_settings(AITOOLS=settings.AITOOLS | own):
            writer = Writer(model)
            for step in (log_texts, log_documents, log_plugins, leave_cards, chat):
                step(writer)
    for kind in ("tools", "agents"):
        for extension in ("json", "csv", "xlsx"):
            call_command("aitools_export", kind, DATA / f"{kind}.{extension}")
    (DATA / "calls.json").write_text(json.dumps(writer.ids, indent=2) + "\n")
    with closing(sqlite3.connect(Path(folder, "site.sqlite3"))) as database:
        dump = "\n".join(database.iterdump()).encode()
    (DATA / "site.sql.gz").write_bytes(gzip.compress(dump, mtime=0))


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(temporary)
