import re

import django
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from aitools.templatetags import aitools_chat


@pytest.fixture
def chatter(client, make_user):
    user = make_user("ann", "aitools.use_chat", "auth.change_group", "auth.add_group")
    client.force_login(user)
    return user


def has_launcher(response):
    return "aitools/chat/launcher.js" in response.content.decode()


def test_it_is_on_admin_pages_but_not_in_popups(client, chatter):
    assert has_launcher(client.get("/en/admin/"))
    assert has_launcher(client.get("/en/admin/auth/group/add/"))
    assert not has_launcher(client.get("/en/admin/auth/group/add/?_popup=1"))


def test_it_carries_the_nonce_of_djangos_content_security_policy(client, chatter, settings):
    has_policy = django.VERSION >= (6, 0)
    if has_policy:
        settings.MIDDLEWARE = [
            "django.middleware.csp.ContentSecurityPolicyMiddleware",
            *settings.MIDDLEWARE,
        ]
    [tag] = re.findall("<script[^>]*launcher.js[^>]*>", client.get("/en/admin/").text)
    assert ('nonce="' in tag) is has_policy


def test_only_for_those_who_may_chat(client, make_user):
    assert not has_launcher(client.get("/en/admin/login/"))
    assert client.get("/en/admin/aitools-chat/").status_code == 302
    client.force_login(make_user("bob"))
    assert not has_launcher(client.get("/en/admin/"))
    assert client.get("/en/admin/aitools-chat/").status_code == 403


def test_it_costs_no_query(client, chatter, monkeypatch):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            client.get("/en/admin/auth/group/")
        return len(captured)

    queries()
    with_launcher = queries()
    monkeypatch.setattr(aitools_chat, "launcher_script", lambda request: None)
    assert queries() == with_launcher


@pytest.mark.urls("tests.chat.sites")
def test_each_admin_site_has_its_own_views_and_login(client, chatter, settings):
    settings.MIDDLEWARE = [name for name in settings.MIDDLEWARE if not name.startswith("cms.")]
    assert 'data-aitools-chat="/desk/aitools-chat/"' in client.get("/desk/").content.decode()
    assert "/desk/login/" in client.get("/desk/aitools-chat/").json()["html"]
    assert client.get("/office/aitools-chat/").url.startswith("/office/login/")
