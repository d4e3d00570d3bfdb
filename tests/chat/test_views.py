import base64
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from aitools.models import Agent, Call, Conversation, Run, SavedPrompt, Starter, Upload
from aitools.testing import calls, fail, say
from tests.sign_tools import paint, sign
from tests.testapp.models import Brand

# Runs are dispatched on commit.
pytestmark = pytest.mark.django_db(transaction=True)

CHAT = "/en/admin/aitools-chat/"
PAINT = calls(paint("9", "8"))
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


@pytest.fixture(autouse=True)
def logged_in(client, painter):
    client.force_login(painter)


def send(client, text="Hello", **data):
    return client.post(f"{CHAT}send/", {"text": text, **data}).json()


def thread(client, sent, **query):
    return client.get(f"{CHAT}conversation/", {"id": sent["conversation"], **query}).json()["html"]


def approval(client, sent):
    tokens = re.findall(r'data-call="(.+?)"', thread(client, sent))
    return f"{CHAT}turns/{sent['turn']}/decide/", {"verdict": "approve", "calls": " ".join(tokens)}


def test_another_user_reaches_nothing(client, model, superuser, painter):
    model.script(PAINT)
    sent = send(client, "A private matter", files=SimpleUploadedFile("a.txt", b"private"))
    _, decision = approval(client, sent)
    prompt = SavedPrompt.objects.create(user=painter, title="private", text="private")
    turn, call = f"turns/{sent['turn']}/", f"calls/{Call.objects.get().pk}/"
    client.force_login(superuser)

    for path in turn, call, f"{call}form/", f"uploads/{Upload.objects.get().pk}/":
        assert client.get(CHAT + path).status_code == 404
    for path in (
        *(f"{turn}{verb}/" for verb in ("decide", "stop", "retry", "undo", "publish")),
        *(f"conversations/{sent['conversation']}/{verb}/" for verb in ("rename", "pin", "delete")),
        f"{call}correct/",
        f"prompts/{prompt.pk}/delete/",
    ):
        assert client.post(CHAT + path, decision).status_code == 404
    for path in f"conversation/?id={sent['conversation']}", "conversations/", "prompts/":
        assert "private" not in client.get(CHAT + path).json()["html"]
    assert sign() == "Open at 9 on Monday"


def test_a_post_needs_the_csrf_token(painter):
    client = Client(enforce_csrf_checks=True)
    client.force_login(painter)
    assert client.post(f"{CHAT}send/", {"text": "Hello"}).status_code == 403
    assert client.get(f"{CHAT}send/").status_code == 405


def test_a_card_that_was_corrected_elsewhere_approves_nothing(client, model):
    model.script(PAINT)
    url, decision = approval(client, send(client))
    correction = {"call": decision["calls"], "field-1": "3"}
    assert client.post(f"{CHAT}calls/{Call.objects.get().pk}/correct/", correction).json() == {}
    assert "in the meantime" in client.post(url, decision).json()["error"]
    assert sign() == "Open at 9 on Monday"


def test_a_write_is_shown_when_the_provider_then_fails_and_a_retry_does_not_repeat_it(
    client, model
):
    model.script(calls(paint("9", "99")), fail(500), say("Painted."))
    sent = send(client)
    client.post(*approval(client, sent))
    assert "What was changed" in thread(client, sent)
    client.post(f"{CHAT}turns/{sent['turn']}/retry/")
    assert "Painted." in thread(client, sent)
    assert sign() == "Open at 99 on Monday"


def test_a_claimed_edit_is_visibly_none(client, model):
    model.script(say("I have changed the sign."))
    assert "Nothing was changed." in thread(client, send(client))


def test_a_conflict_says_why(client, model):
    model.script(PAINT, say("Sorry."))
    sent = send(client)
    Brand.objects.update(name="Shut at 9")
    client.post(*approval(client, sent))
    html = thread(client, sent)
    assert "Using “Paint sign” · Conflict" in html
    assert Call.objects.get().result["error"] in html


def test_a_long_conversation_opens_at_its_end_in_as_many_queries(client, model):
    def opened():
        with CaptureQueriesContext(connection) as captured:
            return thread(client, sent), len(captured)

    model.respond_with(lambda body: say("Yes."))
    sent = send(client, "The first")
    _, few = opened()
    for _ in range(11):
        send(client, conversation=sent["conversation"])
    html, many = opened()
    assert (html.count("<article"), many) == (10, few)
    assert "The first" not in html
    [earlier] = re.findall(r'data-action="earlier" value="(\d+)"', html)
    assert "The first" in thread(client, sent, first=earlier)


def test_a_shortened_history_is_told(client, model):
    model.script(say("Yes."))
    sent = send(client)
    Run.objects.update(shortened=True)
    assert "This conversation is long" in thread(client, sent)


def test_an_agent_needs_its_grant(client, superuser):
    agent = Agent.objects.create(name="Secretary")
    Starter.objects.create(agent=agent, title="Write a letter", text="Dear")
    assert "Secretary" not in client.get(CHAT).json()["html"]
    assert "letter" not in client.get(f"{CHAT}prompts/", {"agent": agent.pk}).json()["html"]
    assert "no longer use this agent" in send(client, agent=agent.pk)["error"]
    client.force_login(superuser)
    assert "letter" in client.get(f"{CHAT}conversation/", {"agent": agent.pk}).json()["html"]


def test_an_image_goes_only_to_a_model_that_takes_it(client, model, configure):
    def image():
        return SimpleUploadedFile("a.png", PNG, "image/png")

    configure(PROVIDERS={"default": model.provider_settings(IMAGES=False)})
    assert "does not take images" in send(client, files=image())["error"]
    configure(PROVIDERS={"default": model.provider_settings(IMAGES=True)})
    model.script(say("A dot."))
    [url] = re.findall(r'<img src="(.+?)"', thread(client, send(client, files=image())))
    assert base64.b64encode(PNG).decode() in str(model.requests[0])
    assert client.get(url).content == PNG


def test_an_attached_page_comes_back_as_plain_text(client, model):
    model.script(say("Read."))
    send(client, files=SimpleUploadedFile("a.html", b"<b>x</b>", "text/html"))
    response = client.get(f"{CHAT}uploads/{Upload.objects.get().pk}/")
    assert response["Content-Type"] == "text/plain; charset=utf-8"


@pytest.mark.parametrize(
    ("contents", "cause"),
    [([b"\xff\xfe"], "no text"), ([b""], "no text"), ([b"x"] * 5, "Attach up to 4 files")],
)
def test_a_file_past_the_limits_is_refused_and_nothing_is_stored(client, contents, cause):
    files = [SimpleUploadedFile("a.txt", content) for content in contents]
    assert cause in send(client, files=files)["error"]
    assert not Conversation.objects.exists()


def test_deleting_a_conversation_ends_its_card_and_keeps_the_log(client, model):
    model.script(PAINT)
    client.post(f"{CHAT}conversations/{send(client)['conversation']}/delete/")
    assert not Conversation.objects.exists()
    assert Call.objects.get().status not in Call.OPEN


def test_a_refused_undo_says_so_and_why(client, model):
    model.script(PAINT, say("Done."))
    sent = send(client)
    client.post(*approval(client, sent))
    Brand.objects.update(name="Closed")
    answer = client.post(f"{CHAT}turns/{sent['turn']}/undo/").json()
    assert answer == {"error": "This cannot be undone. The sign has changed since."}


def test_a_message_that_comes_twice_is_stored_once(client, model):
    model.respond_with(lambda body: say("Yes."))
    first = send(client, key="one")
    assert send(client, key="one") == first
    edited = send(client, "Hello again", key="two", unanswered="one")
    assert (edited["conversation"], Run.objects.count()) == (first["conversation"], 2)


def test_a_tab_of_another_user_sends_nothing(client, superuser):
    headers = {"Aitools-User": str(superuser.pk)}
    response = client.post(f"{CHAT}send/", {"text": "Hi"}, headers=headers)
    assert (response.json(), Run.objects.count()) == ({"notice": "other-user"}, 0)


def test_a_retry_tells_of_the_write_that_was_made_before(client, model):
    model.script(calls(paint("9", "99")), say("Done."), calls(paint("9", "98")), say("Fine."))
    sent = send(client)
    assert "already made" not in thread(client, sent)
    client.post(*approval(client, sent))
    again = client.post(f"{CHAT}turns/{sent['turn']}/retry/").json()
    assert "already made" in thread(client, sent)
    url, decision = approval(client, again)
    client.post(url, {**decision, "verdict": "reject"})
    html = thread(client, sent)
    assert all(text in html for text in ("Done.", "Fine.", "No further changes."))
    assert "Nothing was changed" not in html


@pytest.mark.parametrize(("query", "found"), [("über", True), ("ЦЕНЫ (a+", True), ("ü.er", False)])
def test_searches_ignore_case_in_any_alphabet(client, model, painter, query, found):
    model.script(say("Yes."))
    send(client, "Über uns, цены (A+)")
    SavedPrompt.objects.create(user=painter, title="Über uns", text="цены (A+)")
    for path in ("conversations/", "prompts/"):
        assert ("Über uns" in client.get(CHAT + path, {"q": query}).json()["html"]) == found


def test_whoever_deletes_a_user_reads_nothing_of_their_chats(client, model, painter, superuser):
    model.script(say("Secret answer"))
    send(client, "Secret question", files=SimpleUploadedFile("Secret.txt", b"x"))
    SavedPrompt.objects.create(user=painter, title="Secret prompt", text="x")
    client.force_login(superuser)
    page = client.get(f"/en/admin/auth/user/{painter.pk}/delete/").text
    assert ("Conversation" in page, "Secret" in page) == (True, False)
