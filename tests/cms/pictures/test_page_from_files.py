"""A document and two photos become a page like another, on one card."""

import pytest
from cms.models import Page
from django.test import Client
from djangocms_stories.models import Post
from filer.models import Image

from aitools.api import decide, undo
from aitools.attachments.uploads import document_upload, photo_upload
from aitools.chat.page_previews import subjects_of
from aitools.chat.review import token_of
from aitools.models import ToolRecord
from aitools.runs.execution import execute_run
from aitools.runs.lifecycle import start_run
from aitools.testing import calls, say
from tests.attachments.samples import photo
from tests.cms.site import CREATE, EDIT, bodies, visit

DOCUMENT = b"""# Stairs

Made [to measure](https://example.org/a).

## Woods

- Oak
- Ash

### Prices

| Wood | Price |
|---|---|
| Oak | 900 |

## Care

Oil them.
"""


@pytest.fixture
def send(editor, model):
    def create(item, user=editor):
        ToolRecord.objects.filter(name="create_resource").update(is_default=True)
        model.script(calls(("create_resource", {"resources": [{"title": "Stairs", **item}]})))
        model.respond_with(lambda body: say("Done."))
        photos = [photo_upload(name, photo()) for name in ("a.jpg", "b.jpg")]
        uploads = [document_upload("stairs.md", DOCUMENT), *photos]
        run = start_run("Please.", user=user, uploads=uploads)
        execute_run(run.pk)
        run.refresh_from_db()
        return run

    return create


def test_one_card_copies_fills_and_stores_and_one_undo_removes_it_all(
    send, approve, build, call, make_image, folder, take_back
):
    page = build.page("Kitchens", "<p>Cook.</p>", "<p>Eat.</p>", publish=False)
    make_image("a.jpg")
    Image.objects.update(sha1="another")
    call("add_plugin", resource=page.pk, type="ImagePlugin", fields={"picture": "a.jpg"})
    second = {"attachment": "b.jpg", "folder": "Tables", "alt_text": "A stair"}
    changes = {
        "content:1": {"attachment": "stairs.md#Stairs"},
        "content:2": {"attachment": "stairs.md#woods"},
        "content:3": {"picture": "a.jpg"},
    }
    more = [{"type": "ImagePlugin", "fields": {"picture": second}}]
    run = send({"copy_of": "Kitchens", "changes": changes, "blocks": more})
    assert run.status == "waiting", run.calls.get().result
    card, *pictures = run.calls.get().get_preview()
    assert "900" in card.after and "b.jpg" in card.after and "Oil them" not in card.after
    assert [bool(each.thumbnails) for each in pictures] == [True, True]
    assert not card.thumbnails
    assert [page.label for page in subjects_of(run.calls.get())] == [card.label]
    assert Image.objects.count() == 1

    [made] = approve(run)
    assert made.status == "succeeded", made.result
    new = Page.objects.latest("pk")
    intro, woods = bodies(new)
    assert '<a href="https://example.org/a"' in intro and "Woods" not in intro
    assert all(part in woods for part in ("<h2>Woods</h2>", "<li>Oak</li>", "<td>900</td>"))
    first, second = Image.objects.exclude(sha1="another").order_by("original_filename")
    assert (second.folder, second.default_alt_text) == (folder, "A stair")
    assert take_back(made) is None
    assert (Page.objects.count(), Image.objects.count()) == (1, 1)
    assert not first.file.storage.exists(first.file.name)


def test_a_whole_document_and_a_photo_reach_visitors(send, approve, build):
    blocks = [
        {"type": "ImagePlugin", "fields": {"picture": "a.jpg"}},
        {"type": "Text", "fields": {"attachment": "stairs.md#Care"}},
    ]
    approve(send({"attachment": "stairs.md", "blocks": blocks}))
    build.publish(Page.objects.get())
    html = visit("/en/stairs/")
    assert "<td>900</td>" in html and html.count("Oil them.") == 2 and "a.jpg" in html


def test_a_post_takes_a_document_and_a_photo(send, approve, blog, make_user, take_back):
    boss = make_user("boss", "aitools.use_chat", is_superuser=True)
    run = send({"kind": "post", "attachment": "stairs.md", "fields": {"picture": "a.jpg"}}, boss)
    assert run.status == "waiting", run.calls.get().result
    client = Client()
    client.force_login(boss)
    query = {"calls": token_of(run.calls.get()), "side": "after"}
    shown = client.get(f"/en/admin/aitools-chat/turns/{run.pk}/preview/", query)
    assert "Oil them." in shown.text and not Image.objects.exists()

    decide(run, user=boss, approve=True)
    post = Post.objects.get()
    assert post.main_image.original_filename == "a.jpg" and "<td>900</td>" in bodies(post)[0]
    undo(run.calls.get(), user=boss)
    assert not (Post.objects.exists() or Image.objects.exists())


def test_an_unknown_heading_is_answered_with_those_there_are(send):
    result = send({"attachment": "stairs.md#Cost"}).calls.get().result
    assert result["headings"] == ["Stairs", "Woods", "Prices", "Care"]


def test_storing_a_photo_takes_filers_right(send, make_user):
    rights = (*EDIT, *CREATE, "image.add_image", "filer.can_use_directory_listing")
    blocks = [{"type": "ImagePlugin", "fields": {"picture": "a.jpg"}}]
    run = send({"blocks": blocks}, make_user("other", "aitools.use_chat", *rights))
    assert run.calls.get().status == "denied" and not Image.objects.exists()
