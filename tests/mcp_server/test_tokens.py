"""The tokens' pages in the admin."""

import json
from datetime import timedelta

import pytest
from django.contrib.admin.models import LogEntry
from django.core import serializers
from django.urls import reverse
from django.utils import timezone

from aitools.models import Agent
from aitools.models.tokens import AccessToken
from tests.admin.conftest import errors_of, html_of, submit, text_of, url

ADD, LIST = "accesstoken_add", "accesstoken_changelist"


@pytest.fixture
def ann(client, user):
    client.force_login(user)
    return client


def test_a_token_is_shown_once_and_kept_only_as_a_digest(ann, user, agent, address):
    response = submit(ann, url(ADD), {"name": "Laptop", "agent": agent.pk})
    secret = text_of(response, "mcp-token")
    assert json.loads(text_of(response, "mcp-config"))["mcpServers"]["shop"] == {
        "type": "http",
        "url": f"http://testserver{address}",
        "headers": {"Authorization": f"Bearer {secret}"},
    }
    assert "no-store" in response["Cache-Control"]
    token = AccessToken.objects.for_secret(secret)
    assert (token.user, (token.expires_at - timezone.now()).days) == (user, 89)
    kept = serializers.serialize("json", [token, *LogEntry.objects.all()])
    pages = [ann.get(url(LIST)), ann.get(url("accesstoken_change", token.pk))]
    for text in (kept, str(ann.cookies), *(page.content.decode() for page in pages)):
        assert secret.removeprefix("aitools_") not in text


def test_only_for_a_usable_agent(ann):
    closed = Agent.objects.create(name="Closed")
    assert html_of(ann.get(url(ADD))).xpath("//select[@name='agent']/option/text()")[1:] == ["Shop"]
    assert "valid choice" in errors_of(submit(ann, url(ADD), {"name": "x", "agent": closed.pk}))


@pytest.mark.parametrize("days", [-1, 368])
def test_it_must_expire_within_a_year(ann, agent, days):
    day = (timezone.now() + timedelta(days)).date()
    response = submit(ann, url(ADD), {"name": "x", "agent": agent.pk, "expires_at_0": day})
    assert "at most a year" in errors_of(response)


def test_adding_needs_the_permission_and_the_setting(ann, user, configure):
    configure(SERVE_MCP=False)
    assert ann.get(url(ADD)).status_code == 403
    assert url(LIST) not in ann.get(reverse("admin:index")).content.decode()
    configure(SERVE_MCP=True)
    assert url(LIST) in ann.get(reverse("admin:index")).content.decode()
    user.user_permissions.remove(user.user_permissions.get(codename="add_accesstoken"))
    assert ann.get(url(ADD)).status_code == 403


def test_users_revoke_their_own_and_superusers_any(ann, user, superuser, issue):
    mine, theirs = issue(user), issue(superuser, name="Root's")
    their_id = AccessToken.objects.for_secret(theirs).pk
    everything = {"action": "revoke", "_selected_action": [t.pk for t in AccessToken.objects.all()]}
    assert "Root" not in text_of(ann.get(url(LIST)))
    ann.post(url(LIST), everything)
    ann.post(url("accesstoken_delete", their_id), {"post": "yes"})
    assert AccessToken.objects.for_secret(mine) is None
    assert AccessToken.objects.for_secret(theirs)
    assert "Laptop ann Shop revoked" in " ".join(
        html_of(ann.get(url(LIST))).xpath("//td//text()|//th//text()")
    )

    again = issue(user)
    ann.force_login(superuser)
    ann.post(url(LIST), everything | {"select_across": "1"})
    assert AccessToken.objects.for_secret(again) is None


def test_a_token_cannot_be_changed(ann, user, issue):
    issue(user)
    assert ann.post(url("accesstoken_change", AccessToken.objects.get().pk)).status_code == 403


def test_tokens_do_not_keep_an_agent_from_being_deleted(client, make_user, user, agent, issue):
    issue(user)
    client.force_login(make_user("boss", "aitools.view_agent", "aitools.delete_agent"))
    client.post(url("agent_delete", agent.pk), {"post": "yes"})
    assert not AccessToken.objects.exists()
