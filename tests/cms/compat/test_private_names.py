"""Each test fails when the other package no longer reads or sets the name that we rely on."""

import pytest
from cms.api import add_plugin
from cms.cache import _get_cache_version
from cms.models import CMSPlugin
from cms.plugin_pool import plugin_pool
from cms.signals import pre_placeholder_operation
from cms.utils.page_permissions import user_can_change_page
from django.contrib import admin, messages
from django.contrib.auth.models import Permission

from aitools import ToolContext
from aitools.cms.compat import plugin_admin
from aitools.cms.compat.permissions import forget_grants
from aitools.cms.compat.rendering import render_errors
from tests.cms.site import slot, texts


@pytest.fixture
def user_request(superuser):
    return ToolContext(user=superuser).request


def test_the_cms_forgets_its_answers_about_a_user(about, editor):
    assert user_can_change_page(editor, about)
    editor.user_permissions.remove(Permission.objects.get(codename="change_page"))
    del editor._perm_cache, editor._user_perm_cache
    assert user_can_change_page(editor, about), "The CMS keeps no answer any more."
    forget_grants(editor)
    assert not user_can_change_page(editor, about)


def test_a_plugins_admin_takes_its_place_and_gives_its_token(build, user_request):
    placeholder = slot(build.page("Draft", publish=False))
    row_admin = plugin_pool.get_plugin("RowPlugin")(admin_site=admin.site)
    place = {"placeholder": placeholder, "language": "de", "position": 1}
    plugin_admin.tell_place(row_admin, CMSPlugin(plugin_type="RowPlugin", **place))
    form = row_admin.get_form(user_request)({})
    plugin = row_admin.save_form(user_request, form, change=False)
    assert {name: getattr(plugin, name) for name in place} == place
    tokens, user_request.GET["cms_path"] = [], "/en/?language=de"

    def note_token(token, **details):
        tokens.append(token)

    pre_placeholder_operation.connect(note_token)
    row_admin.save_model(user_request, plugin, form, change=False)
    assert tokens == [plugin_admin.operation_token(row_admin)]


def test_saving_a_plugin_clears_the_caches_through_its_placeholder_alone(about):
    placeholder, before = slot(about, "published"), _get_cache_version()
    quiet = plugin_admin.without_cache(placeholder)
    quiet.clear_cache("en")
    assert _get_cache_version() == before
    placeholder.clear_cache("en")
    assert _get_cache_version() != before


def test_a_nested_plugins_error_is_seen_although_the_slot_is_cached(
    build, user_request, monkeypatch
):
    page = build.page("Links", "<p>LINK</p>")
    build.embed_link(texts(page, "published")[0])
    add_plugin(slot(page, "published"), "TextPlugin", "en", body="Fine")
    shown = slot(page, "published")
    assert render_errors(shown.source, [shown], "en", user_request) == {}
    monkeypatch.setattr(plugin_pool.get_plugin("LinkPlugin"), "render", lambda *args: 1 / 0)
    shown = slot(page, "published")
    errors = render_errors(shown.source, [shown], "en", user_request)
    link = CMSPlugin.objects.get(plugin_type="LinkPlugin")
    assert {pk: type(error) for pk, error in errors.items()} == {link.pk: ZeroDivisionError}


def test_an_admin_can_leave_a_message_on_a_tools_request(user_request):
    messages.warning(user_request, "Mind the gap")
    assert list(map(str, messages.get_messages(user_request))) == ["Mind the gap"]
