"""Conversations of version 1 open in the chat, and go on."""

import base64

import lxml.html
import pytest

from aitools.models import Call, Run
from aitools.testing import say
from tests.released.make_data import PNG
from tests.released.reading import blocks

pytestmark = pytest.mark.django_cms("5.1")

CHAT = "/en/admin/aitools-chat/"


@pytest.fixture
def thread(client, editor):
    client.force_login(editor)

    def read(run):
        shown = client.get(f"{CHAT}conversation/", {"id": run.conversation_id}).json()["html"]
        return lxml.html.fromstring(shown)

    return read


def test_it_opens_with_its_image_and_goes_on(
    client, thread, stored_call, model, configure, committing
):
    run = stored_call("Conversation").run
    assert "Which wood" in client.get(f"{CHAT}conversations/", {"q": "wood"}).json()["html"]
    shown = thread(run)
    assert shown.xpath("//strong[. = 'oak']")
    [image] = shown.xpath("//img/@src")
    assert client.get(image).getvalue() == PNG

    configure(PROVIDERS={"default": model.provider_settings(IMAGES=True)})
    model.script(say("Up to 320 cm."))
    with committing():
        client.post(f"{CHAT}send/", {"text": "How long?", "conversation": run.conversation_id})
    assert "Up to 320 cm." in thread(run).text_content()
    for earlier in (base64.b64encode(PNG).decode(), "Room for everyone", "It is **oak**."):
        assert earlier in str(model.requests[0])


def test_every_waiting_card_is_shown(thread):
    runs = Run.objects.filter(status="waiting")
    assert len(runs) == 12
    for run in runs:
        assert thread(run).xpath("//*[@data-call]")


def test_an_unticked_match_stays(client, thread, stored_call, model, committing):
    call = stored_call("Card replaces")
    shown = thread(call.run)
    [token] = shown.xpath("//@data-call")
    [box] = shown.xpath("//li[contains(., 'there')]/label/input[@type='checkbox']/@value")
    model.script(say("Done."))
    with committing():
        decision = {"verdict": "approve", "calls": token, "unticked": box}
        client.post(f"{CHAT}turns/{call.run_id}/decide/", decision)
    assert blocks("Card replaces one") == ["<p>Maple here.</p>", "<p>Birch there.</p>"]
    assert blocks("Card replaces chunk") == ["<p>Maple in stock.</p>"]


def test_the_log_shows_every_call(admin_client):
    for call in Call.objects.all():
        assert call.tool_name in admin_client.get(f"/en/admin/aitools/call/{call.pk}/change/").text
