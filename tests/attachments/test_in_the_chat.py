import json
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image
from pillow_heif import register_heif_opener

from aitools import Change, ToolError
from aitools.calls.sync import sync_records
from aitools.calls.visibility import may_see_call
from aitools.models import Call, Conversation
from aitools.testing import calls, make_context, say
from aitools.toolkit import attached_html, attached_picture, attached_text
from tests.attachments.samples import brochure, pdf, photo

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def send(client, painter, model, configure):
    """send({name: bytes}) writes a message with these files, and gives the view's answer."""
    configure(PROVIDERS={"default": model.provider_settings(IMAGES=True)})
    model.respond_with(lambda body: say("Read."))
    sync_records()
    client.force_login(painter)

    def post(files, **data):
        uploads = [SimpleUploadedFile(name, content, "") for name, content in files.items()]
        data = {"text": "Look", "files": uploads, **data}
        return client.post("/en/admin/aitools-chat/send/", data).json()

    return post


def context_of(sent):
    conversation = Conversation.objects.get(pk=sent["conversation"])
    return make_context(conversation.user, conversation=conversation)


def test_the_model_reads_a_word_file_and_a_tool_gets_its_html(send, model):
    context = context_of(send({"Ba\u0308der.docx": brochure()}))
    assert "# Bathrooms" in model.requests[0]["messages"][-1]["content"]
    assert "read_attachment" not in str(model.requests[0])
    for name in ("bäder.docx", "Bäder"):
        assert attached_html(context, name).startswith("<h1>Bathrooms</h1>")


def test_a_file_is_refused_by_name_and_nothing_is_stored(send):
    error = send({"a.txt": b"fine", "cut.pdf": pdf("Oak")[:40]})["error"]
    assert error.startswith("“cut.pdf” cannot be attached. It is damaged.")
    assert not Conversation.objects.exists()


def test_a_long_document_is_read_in_parts(send, model, superuser):
    text = "".join(f'Line {number} says "ö".\n' for number in range(7000))
    parts = []

    def read_on(body):
        last = body["messages"][-1]["content"].rpartition("Attached file: ")[2]
        parts.append(part := json.JSONDecoder().raw_decode(last)[0])
        if "next_offset" not in part:
            return say("Read.")
        return calls(("read_attachment", {"name": "long.txt", "offset": part["next_offset"]}))

    model.respond_with(read_on)
    send({"long.txt": text.encode()})
    assert len(parts) > 5
    assert "".join(part["content"] for part in parts) == text
    assert not may_see_call(Call.objects.first(), superuser)


def test_a_tool_gets_the_newest_file_of_its_own_chat(send):
    first = send({"a.txt": b"old", "b.jpg": photo()})
    context = context_of(send({"a.txt": b"new"}, conversation=first["conversation"]))
    send({"a.txt": b"elsewhere", "c.txt": b"elsewhere"})
    assert attached_text(context, "a.txt") == "new"
    with pytest.raises(ToolError, match="No file") as error:
        attached_html(context, "c.txt")
    assert error.value.details == {"attachments": ["a.txt", "b.jpg"]}
    with pytest.raises(ToolError, match="is a picture"):
        attached_html(context, "b.jpg")
    with pytest.raises(ToolError, match="is a document"):
        attached_picture(context, "a.txt")


def test_a_phones_photo_is_larger_for_a_page_than_for_the_model(send, model):
    register_heif_opener()
    heic = photo(size=(2000, 64), format="HEIF")
    assert b"Private" in heic
    context = context_of(send({"IMG_1.HEIC": heic}))
    picture = attached_picture(context, "IMG_1.HEIC")
    assert (picture.name, Image.open(BytesIO(picture.data)).size) == ("IMG_1.jpg", (2000, 64))
    assert b"Private" not in picture.data
    sent = context.conversation.messages.first().uploads.get().data
    assert Image.open(BytesIO(sent)).width == 1568
    assert "data:image/jpeg" in str(model.requests[0])


def test_a_card_shows_only_this_sites_thumbnails():
    outside = ["https://example.org/a", "//example.org/a", "/\\example.org", "/\t/example.org"]
    change = Change(label="", pictures_before=["/a", "/b"], pictures_after=["/b", *outside])
    assert change.thumbnails == [("/a", True), ("/b", False)]
