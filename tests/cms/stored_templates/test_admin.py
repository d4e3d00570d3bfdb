import pytest
from django.db import transaction
from django.db.models import ProtectedError
from guardian.shortcuts import assign_perm

from aitools.cms.models import StoredTemplate
from tests.cms.site import version, visit
from tests.cms.stored_templates.sources import admin_url, source, store, stored


@pytest.fixture
def client(client, editor):
    client.force_login(editor)
    return client


def test_adding_keeps_the_source_with_plain_line_ends(client):
    data = {"name": "Über uns", "content": source().replace("\n", "\r\n") + "\r\n"}
    assert client.post(admin_url("add"), data).status_code == 302
    template = StoredTemplate.objects.get()
    assert (template.path, template.content) == ("db/über-uns.html", source() + "\n")


def test_an_edit_by_hand_reaches_visitors_and_warns_of_lost_slots(
    client, landing, offer, django_capture_on_commit_callbacks
):
    assert "Spring" in visit("/en/offer/")
    data = {"name": "Renamed", "content": source("<h2>Summer</h2>", ["hero"])}
    with django_capture_on_commit_callbacks(execute=True):
        response = client.post(admin_url("change", landing), data, follow=True)
    assert "hidden but kept: content" in response.text
    assert "Summer" in visit("/en/offer/")
    assert StoredTemplate.objects.get().path == "db/landing.html"
    assert version(offer, "published").content.placeholders.filter(slot="hero").exists()


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("content", "{% if %}", "line 1"),
        ("content", source('{% url "nowhere" %}'), "NoReverseMatch"),
        ("name", "two SLOTS", "already"),
    ],
)
def test_the_form_refuses_what_would_break(client, landing, offer, field, value, reason):
    data = {"name": "Landing", "content": source("new"), field: value}
    response = client.post(admin_url("change", landing), data)
    assert reason in response.context["adminform"].errors[field][0]
    assert stored("Landing") == source()


def test_a_template_in_use_cannot_be_deleted(client, landing, offer):
    response = client.post(admin_url("delete", landing), {"post": "yes"})
    assert "Pages use it" in response.text
    bulk = {"action": "delete_selected", "_selected_action": landing.pk, "post": "yes"}
    assert "Pages use it" in client.post(admin_url("changelist"), bulk).text
    with pytest.raises(ProtectedError), transaction.atomic():
        StoredTemplate.objects.all().delete()
    assert "Spring" in visit("/en/offer/")


@pytest.mark.parametrize(
    "tag", ['{% extends "db/landing.html" %}', '{% include "./landing.html" %}']
)
def test_a_template_that_another_needs_cannot_be_deleted(client, landing, tag):
    store("Child", tag)
    response = client.post(admin_url("delete", landing), {"post": "yes"})
    assert "db/child.html is built on it" in response.text


def test_a_superseded_version_does_not_keep_a_template(client, build, landing, offer):
    build.edit(offer, template="tests/page.html")
    assert client.post(admin_url("delete", landing), {"post": "yes"}).status_code == 200
    build.publish(offer)
    assert client.post(admin_url("delete", landing), {"post": "yes"}).status_code == 302
    assert version(offer, "unpublished").content.get_template() == "tests/page.html"


def test_a_grant_opens_one_template(client, make_user, landing):
    other, user = store("Other"), make_user("freelancer")
    grant = {"user": user.pk, "rights": ["change_storedtemplate"]}
    assert client.post(admin_url("grants", landing), grant).status_code == 302
    client.force_login(user)
    assert list(client.get(admin_url("changelist")).context["cl"].result_list) == [landing]
    for template in (landing, other):
        client.post(admin_url("change", template), {"name": template.name, "content": "new"})
    assert (stored("Landing"), stored("Other")) == ("new", source())


def test_a_view_grant_shows_the_source_as_text(client, make_user, landing):
    user = make_user("reader")
    assign_perm("view_storedtemplate", user, landing)
    client.force_login(user)
    assert "&lt;h2&gt;Spring" in client.get(admin_url("change", landing)).text
