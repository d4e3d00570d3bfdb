import base64
import json
import threading
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from filer import settings as filer_settings
from filer.models import FolderPermission, Image

from aitools.models import Quota, ToolRecord, Upload
from tests.attachments.samples import photo

ADD = ("add_image", {"attachment": "oak.jpg", "folder": "Tables", "alt_text": "A table"})
DRAW = ("generate_image", {"prompt": "An oak table"})


def test_an_attached_picture_is_stored_and_undo_removes_it(
    chat, approve, folder, editor, take_back
):
    run = chat(ADD, photos=["oak.jpg"])
    [card] = run.calls.get().get_preview()
    assert card.after == "oak.jpg\nFolder: /Products/Tables\nAlt text: A table"
    assert card.thumbnails
    assert not Image.objects.exists()
    [made] = approve(run)
    image = Image.objects.get()
    assert (image.folder, image.owner, image.default_alt_text) == (folder, editor, "A table")
    assert (image.width, image.mime_type) == (60, "image/jpeg")
    with image.file.open() as file:
        assert b"Private" not in file.read()
    assert take_back(made) is None
    assert not Image.objects.exists()
    assert not image.file.storage.exists(image.file.name)


@pytest.mark.parametrize("since", ["plugin", "text", "renamed"])
def test_undo_keeps_a_picture_that_others_rely_on(
    since, chat, approve, folder, take_back, call, about, build
):
    [made] = approve(chat(ADD, photos=["oak.jpg"]))
    if since == "plugin":
        call("add_plugin", resource=about.pk, type="ImagePlugin", fields={"picture": "oak.jpg"})
    elif since == "text":
        build.page("Gallery", f'<p><img src="{Image.objects.get().url}"></p>')
    else:
        Image.objects.update(name="Our table")
    assert ("changed since" if since == "renamed" else "in use") in take_back(made)
    assert Image.objects.get().file.size


def test_filers_rights_validators_and_privacy_apply(chat, approve, folder, editor, monkeypatch):
    monkeypatch.setattr(filer_settings, "FILER_ENABLE_PERMISSIONS", True)
    monkeypatch.setattr(filer_settings, "FILER_IS_PUBLIC_DEFAULT", False)
    grant = FolderPermission.objects.create(folder=folder, user=editor, can_read=1)
    assert chat(ADD, photos=["oak.jpg"]).calls.get().status == "denied"
    grant.can_add_children = 1
    grant.save()
    with monkeypatch.context() as patch:
        patch.setattr(apps.get_app_config("filer"), "MIME_TYPE_WHITELIST", ["image/png"])
        assert "denied by site" in chat(ADD, photos=["oak.jpg"]).calls.get().result["error"]
    approve(chat(ADD, photos=["oak.jpg"]))
    image = Image.objects.get()
    assert not image.is_public
    assert not image.file.storages["public"].exists(image.file.name)


def test_a_model_without_images_gets_a_picture_only_to_store_it(client, editor):
    client.force_login(editor)

    def send():
        data = {"text": "Store it", "files": SimpleUploadedFile("oak.jpg", photo(), "image/jpeg")}
        return client.post("/en/admin/aitools-chat/send/", data).json()

    assert "does not take images" in send()["error"]
    ToolRecord.objects.filter(name="add_image").update(is_default=True)
    assert "turn" in send()


@pytest.fixture
def studio(model, configure):
    """An Images API. It keeps the `requests`, and gives its `answer`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.path, body))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(server.answer).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.answer = {"data": [{"b64_json": base64.b64encode(photo(format="PNG")).decode()}]}
        provider = {
            "BASE_URL": f"http://127.0.0.1:{server.server_port}/v1",
            "PRICES": {"gpt-image-1": {"INPUT": 5, "OUTPUT": 40}},
        }
        configure(PROVIDERS={"default": model.provider_settings(), "studio": provider})
        ToolRecord.objects.filter(name="generate_image").update(config={"provider": "studio"})
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_generated_picture_is_counted_and_can_be_stored(studio, chat, approve, take_back):
    assert not ToolRecord.objects.get(name="generate_image").enabled
    studio.answer["usage"] = {"input_tokens": 200, "output_tokens": 5000}
    run = chat(DRAW, DRAW)
    assert studio.requests == []
    first, second = approve(run)
    body = {"prompt": "An oak table", "model": "gpt-image-1", "n": 1, "size": "1024x1024"}
    assert studio.requests == [("/v1/images/generations", body)] * 2
    assert second.result == {"attachment": "an-oak-table-2.png"}
    run.refresh_from_db()
    assert run.output_tokens >= 10_000
    assert run.cost == Decimal("0.402")
    approve(chat(("add_image", first.result), conversation=run.conversation))
    assert Image.objects.get().label == "an-oak-table.png"
    assert take_back(second) is None
    assert Upload.objects.get().name == "an-oak-table.png"


def test_nothing_is_drawn_past_the_quota(studio, chat, approve, editor):
    Quota.objects.create(user=editor, daily_tokens=3000)
    first, second = approve(chat(DRAW, DRAW))
    assert (first.status, len(studio.requests)) == ("succeeded", 1)
    assert "token quota" in second.result["error"]


def test_an_address_in_place_of_the_picture_is_an_error(studio, chat, approve):
    studio.answer = {"data": [{"url": f"http://127.0.0.1:{studio.server_port}/a.png"}]}
    assert "holds no picture" in approve(chat(DRAW))[0].result["error"]
