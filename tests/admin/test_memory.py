import pytest
from django.urls import reverse

from aitools.models.memory import MemoryOptOut, Note


@pytest.fixture
def url():
    return reverse("admin:aitools_note_changelist")


@pytest.fixture
def user(make_user, client, superuser):
    user = make_user("editor", "aitools.use_chat")
    for owner, text in [(user, "<b>Bold</b>"), (user, "Second"), (superuser, "Not theirs")]:
        Note.objects.create(user=owner, text=text)
    client.force_login(user)
    return user


def texts():
    return {note.text for note in Note.objects.all()}


def test_each_sees_only_their_own(client, url, user, superuser):
    page = client.get(url).text
    assert "&lt;b&gt;Bold" in page
    assert "Not theirs" not in page
    assert url in client.get(reverse("admin:index")).text
    client.force_login(superuser)
    assert "Second" not in client.get(url).text
    client.logout()
    assert client.get(url).status_code == 302


def test_each_deletes_only_their_own(client, url, user):
    for text in ("Second", "Not theirs"):
        client.post(url, {"action": f"delete:{Note.objects.get(text=text).pk}"})
    assert texts() == {"<b>Bold</b>", "Not theirs"}
    assert client.post(url, {"action": "delete:x"}).status_code == 400
    client.post(url, {"action": "delete:all"})
    assert texts() == {"Not theirs"}


def test_the_switch_keeps_the_notes(client, url, user):
    assert "Switch memory on" in client.post(url, {"action": "off"}, follow=True).text
    assert MemoryOptOut.objects.get().user == user
    assert "Switch memory off" in client.post(url, {"action": "on"}, follow=True).text
    assert len(texts()) == 3


def test_deleting_a_user_does_not_show_their_notes(client, user, superuser):
    client.force_login(superuser)
    url = reverse("admin:auth_user_delete", args=[user.pk])
    assert "Second" not in client.get(url).text
    client.post(url, {"post": "yes"})
    assert texts() == {"Not theirs"}
