"""djangocms-frontend prints some plain fields unescaped, so no markup may get into them."""

import lxml.html
import pytest
from cms.plugin_pool import plugin_pool
from django.db import transaction
from django.urls import reverse

from aitools.cms.api import Document
from aitools.cms.content.plugin_fields import fields_of
from tests.cms.components import button, component
from tests.cms.site import slot, states, visit

MARKUP = '"><u onclick=go()>'
STAR = {"library": "bootstrap-icons", "iconClass": "bi bi-star"}
PAGE = {"resource": "Page"}
WITH_WORDS = [
    (plugin_class.__name__, field.name)
    for plugin_class in sorted(plugin_pool.get_all_plugins(), key=lambda each: each.__name__)
    if plugin_class.__module__.startswith("djangocms_frontend")
    for field in fields_of(plugin_class.__name__).values()
    if field.role in ("text", "html")
]


@pytest.fixture
def editor(make_user):
    return make_user("editor", is_superuser=True)


def first_block(page):
    return Document.load(page, "en").tree()["content:1"]


def has_handler(html):
    return bool(lxml.html.fromstring(html).xpath("//u[@onclick]"))


def test_no_components_words_become_markup_on_the_page(build, call):
    page, outcomes = build.page("Page", publish=False), {}
    for plugin_type, name in WITH_WORDS:
        link = {"link": {"external_link": "https://example.com/"}}
        config = {key: value for key, value in link.items() if key in fields_of(plugin_type)}
        with transaction.atomic():
            component(slot(page), plugin_type.removesuffix("Plugin"), **config)
            fields = {name: MARKUP}
            made = call("change_plugin", **PAGE, block="content:1", fields=fields, expect=None)
            outcomes[plugin_type, name] = made.status
            build.publish(page)
            assert not has_handler(visit("/en/page/")), (plugin_type, name)
            transaction.set_rollback(True)
    assert outcomes["HeadingPlugin", "heading"] == "failed"
    # Django escapes a button's label, so there it is text like any other.
    assert outcomes["TextLinkPlugin", "name"] == "succeeded"


@pytest.mark.parametrize(
    "new", ["<script>go()</script>", "<img src=x onerror=go() ", "<!-- Elm", "<your name>"]
)
def test_no_tool_adds_markup_to_a_heading(build, call, new):
    page = build.page("Page")
    component(slot(page, "published"), "Heading", heading="Oak")
    for tool, arguments in [
        ("add_plugin", {"type": "Heading", "fields": {"heading": new}}),
        ("change_plugin", {"block": "content:1", "fields": {"heading": new}}),
        ("edit_resource", {"find": "Oak", "replace": new}),
    ]:
        call(tool, **PAGE, **arguments, expect="failed")
    refused = call("replace_text", find="Oak", replace=new, expect="failed")
    assert "plain text" in str(refused.result)
    assert states(page) == ["published"]


def test_the_markup_that_a_person_put_into_a_heading_stays(build, call, take_back):
    page = build.page("Page", publish=False)
    component(slot(page), "Heading", heading='Oak<br><span class="red">tables</span>')
    call("replace_text", find="Oak", replace="Elm, if 1 < 2,")
    assert (
        first_block(page).values["heading"] == 'Elm, if 1 < 2,<br><span class="red">tables</span>'
    )
    plain = call("change_plugin", **PAGE, block="content:1", fields={"heading": "Tables"})
    assert take_back(plain) is None
    assert "<br>" in first_block(page).values["heading"]


def test_an_icons_html_is_never_taken_as_given(build, call, client, editor):
    page = build.page("Page", publish=False)
    button(slot(page), "Go")
    fields = {"icon_left": STAR | {"iconHtml": MARKUP}}
    call("change_plugin", **PAGE, block="content:1", fields=fields)
    block = first_block(page)
    assert block.values["icon_left"] == STAR | {"iconHtml": '<i class="bi bi-star"></i>'}
    client.force_login(editor)
    url = reverse("admin:cms_placeholder_edit_plugin", args=[block.plugin.pk])
    assert '<i class="bi bi-star"></i>' in client.get(url, {"cms_path": "/en/"}).content.decode()
    call("change_plugin", **PAGE, block="content:1", fields={"icon_left": None})
    assert not first_block(page).values["icon_left"]


@pytest.mark.parametrize(
    "icon", [MARKUP, {"iconClass": MARKUP}, STAR | {"iconText": MARKUP}, {"iconClass": ["a"]}]
)
def test_an_icon_is_given_by_its_names(build, call, icon):
    button(slot(build.page("Page", publish=False)), "Go")
    fields = {"icon_left": icon}
    refused = call("change_plugin", **PAGE, block="content:1", fields=fields, expect="failed")
    assert "iconClass" in refused.result["error"]
