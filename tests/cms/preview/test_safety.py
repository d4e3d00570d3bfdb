"""Looking leaves nothing behind, and is only for those who may see the card and the page."""

from pathlib import Path
from urllib.request import urlopen

import PIL.Image
import pytest
from cms.models import PagePermission
from cms.signals import post_placeholder_operation
from django.apps import apps
from django.contrib.auth.models import Permission
from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from djangocms_text.models import Text
from djangocms_versioning.signals import post_version_operation
from filer.models import Image

from aitools.cms.api import Document
from aitools.cms.preview.drawing import draw_change
from aitools.preview.sandbox import sandboxed
from aitools.testing import make_context
from aitools.toolkit import is_rehearsing
from tests.attachments.samples import photo
from tests.cms.components import component
from tests.cms.preview.conftest import Seen
from tests.cms.preview.test_cards import edit
from tests.cms.site import slot, visit


def everything_stored():
    rows = {model: list(model._base_manager.order_by("pk").values()) for model in apps.get_models()}
    return rows, dict(cache._cache)


def test_no_row_cache_entry_or_hook_is_left(build, about, propose, show, committing):
    build.edit(build.page("Team", "<p>Ada</p>"), "<p>Eva</p>")
    new = {"resources": [{"title": "Shop", "content": "<p>Buy</p>"}]}
    publish = ("publish_resource", {"resources": ["Team"]})
    run = propose(edit("12", "14"), ("create_resource", new), publish)
    live, heard = visit("/en/about-us/"), []
    show(run, "")
    stored = everything_stored()

    def hear(operation, **kwargs):
        heard.append((operation, is_rehearsing()))

    post_version_operation.connect(hear)
    post_placeholder_operation.connect(hear)
    with committing() as hooks:
        for number, text in enumerate(["We are 14", "Buy", "Eva"]):
            assert text in show(run, page=number).text
            show(run, "before", page=number)
    assert everything_stored() == stored
    assert not hooks
    assert set(heard) == {("operation_draft", True)}
    assert visit("/en/about-us/") == live


@pytest.mark.parametrize("tool", ["replace_text", "publish_resource"])
def test_only_the_page_that_is_looked_at_is_written(build, propose, show, tool):
    def writes(titles):
        for title in titles:
            build.page(title, f"<p>Call {titles[0]}x</p>", publish=tool == "replace_text")
        replacing = {"find": f"{titles[0]}x", "replace": "us"}
        run = propose((tool, replacing if tool == "replace_text" else {"resources": titles}))
        show(run, "")
        with CaptureQueriesContext(connection) as queries:
            assert show(run).marked
        return sum(each["sql"].startswith(("INSERT", "UPDATE")) for each in queries)

    assert writes(["A"]) == writes(["B", "C", "D"])


def test_it_needs_the_card_the_page_and_the_tool(
    build, about, editor, propose, show, make_user, settings
):
    run = propose(edit("12", "14"))
    other = Client()
    assert other.get(f"/en/admin/aitools-chat/turns/{run.pk}/preview/").status_code == 302
    other.force_login(make_user("boss", is_superuser=True))
    refused = [show(run, side, client=other) for side in ("", "before", "after")]
    refused.append(show(run, calls=f"{run.calls.get().pk}-0000"))
    assert {each.response.status_code for each in refused} == {404}
    settings.CMS_PERMISSION = True
    PagePermission.objects.create(page=about, user=build.author, can_view=True)
    hidden = [show(run, side) for side in ("before", "after")]
    settings.CMS_PERMISSION = False
    editor.user_permissions.remove(Permission.objects.get(codename="change_text"))
    hidden.append(show(run))
    assert {each.response.status_code for each in hidden} == {403}
    assert not any("We are" in each.html for each in (*refused, *hidden))


def test_a_new_image_is_shown_and_its_files_are_removed(about, editor):
    context, document = make_context(editor), Document.current(about, "en")
    folder, stored = Path(Image().file.storage.location), []
    earlier = set(folder.rglob("*.jpg"))

    def add_picture():
        image = Image.objects.create(file=SimpleUploadedFile("oak.jpg", photo()))
        stored.append(Path(image.file.path))
        picture = {"pk": image.pk, "model": "filer.image"}
        component(slot(about, "published"), "Image", picture=picture, width=20, height=10)
        return document.reload()

    drawing = draw_change(context, document, add_picture, "after")
    shown = Seen(sandboxed(drawing, context.request))
    [address] = shown.page.xpath("//main//img[not(@data-aitools-blocked)]/@src")
    assert PIL.Image.open(urlopen(address)).size == (15, 10)
    assert set(folder.rglob("*.jpg")) == earlier
    assert not stored[0].parent.exists()


def test_only_outside_addresses_that_the_page_had_are_kept(about, propose, show):
    Text.objects.update(body='<p>We are 12.</p><p><img src="https://old.example/a.png"></p>')
    added = '<p><img src="https://new.example/b.png"><img src="https://old.example/a.png?b"></p>'
    block = {"resource": "About us", "type": "TextPlugin", "fields": {"body": added}}
    after = show(propose(("add_plugin", block)))
    assert after.page.xpath("//img/@src") == ["https://old.example/a.png"]
    policy = after.response["Content-Security-Policy"]
    assert "https://old.example" in policy
    assert "new.example" not in policy
    assert "no-store" in after.response["Cache-Control"]
