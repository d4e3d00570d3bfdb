"""The tools accept and refuse what the CMS's own plugin views do."""

import json

import pytest
from cms.models import ACCESS_PAGE, PagePermission
from cms.models.fields import PlaceholderRelationField
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlencode
from djangocms_versioning import conf as versioning
from djangocms_versioning.helpers import (
    create_version_lock,
    placeholder_content_is_unlocked_for_user,
)

from tests.cms.plugins.trees import LINK, layout, plugins
from tests.cms.site import slot, version
from tests.pluginapp.models import Offer, Product

LINK_FORM = {"link_0": "external_link", "link_1": "https://example.com/", "template": "default"}


def url(view, *args, **query):
    path = reverse(f"admin:cms_placeholder_{view}_plugin", args=args)
    return f"{path}?{urlencode({'cms_path': '/en/', **query})}"


def add_url(owner, plugin_type):
    place = {"placeholder_id": slot(owner).pk, "plugin_language": "en", "plugin_position": 1}
    return url("add", plugin_type=plugin_type, **place)


@pytest.mark.parametrize(
    ("values", "valid"),
    [
        ({}, True),
        ({"size": "l", "options": {"a": [1, None]}}, True),
        ({"headline": ""}, False),
        ({"headline": "x" * 21}, False),
        ({"size": "xl"}, False),
        ({"size": "l", "framed": False}, False),
        ({"product": 999_999}, False),
        ({"product": "withdrawn"}, False),
        ({"product": None}, False),
        ({"extras": [999_999]}, False),
    ],
)
def test_a_form_with_choices_a_foreign_key_and_json(
    values, valid, call, client, editor, build, bike
):
    page = build.page("Shop", publish=False)
    withdrawn = Product.objects.create(name="Old", for_sale=False)
    fields = {"headline": "Sale", "size": "s", "product": bike.pk, "framed": True, **values}
    if fields["product"] == "withdrawn":
        fields["product"] = withdrawn.pk
    posted = {name: value for name, value in fields.items() if value}
    client.force_login(editor)
    client.post(
        add_url(page, "OfferPlugin"), {**posted, "options": json.dumps(fields.get("options", {}))}
    )
    call("add_plugin", resource="Shop", type="Offer", fields=fields, expect=None)
    saved = list(Offer.objects.values("headline", "size", "product", "framed", "options"))
    assert len(saved) == (2 if valid else 0)
    assert saved[:1] == saved[1:]


ALL = {"add", "change", "move", "remove"}
ON_LINKS = [f"djangocms_link.{action}_link" for action in ("add", "change", "delete")]
CHUNKS = ["djangocms_alias.change_aliascontent"]
ROLES = {
    # What holds the link, the user's permissions, a circumstance, and what the user can do.
    "nobody": ("page", [], "", set()),
    "page only": ("page", ["cms.change_page"], "", set()),
    "links only": ("page", ON_LINKS, "", set()),
    "adds links": ("page", ["cms.change_page", ON_LINKS[0]], "", {"add"}),
    "changes links": ("page", ["cms.change_page", ON_LINKS[1]], "", {"change", "move"}),
    "deletes links": ("page", ["cms.change_page", ON_LINKS[2]], "", {"remove"}),
    "editor": ("page", ["cms.change_page", *ON_LINKS], "", ALL),
    "locked out": ("page", ["cms.change_page", *ON_LINKS], "locked", set()),
    "without a grant": ("page", ["cms.change_page", *ON_LINKS], "grants", set()),
    "with a grant": ("page", ["cms.change_page", *ON_LINKS], "granted", ALL),
    "chunk editor on a page": ("page", [*CHUNKS, *ON_LINKS], "", set()),
    "chunk editor": ("chunk", [*CHUNKS, *ON_LINKS], "", ALL),
    "page editor on a chunk": ("chunk", ["cms.change_page", *ON_LINKS], "", set()),
}


@pytest.mark.parametrize("role", ROLES)
def test_roles(role, call, client, make_user, build, settings, monkeypatch):
    kind, permissions, circumstance, expected = ROLES[role]
    owner = getattr(build, kind)("Holder", "<p>Intro</p>", publish=False)
    holder = {"resource" if kind == "page" else "chunk": "Holder"}
    call("add_plugin", **holder, type="Link", fields=LINK, user=build.author)
    user, link = make_user("user", *permissions), plugins(owner)["content:2"]
    if circumstance == "locked":
        monkeypatch.setattr(versioning, "LOCK_VERSIONS", True)
        # With that setting, versioning adds this check when it starts.
        checks = [
            *PlaceholderRelationField.default_checks,
            placeholder_content_is_unlocked_for_user,
        ]
        monkeypatch.setattr(PlaceholderRelationField, "default_checks", checks)
        create_version_lock(version(owner), build.author)
    settings.CMS_PERMISSION = circumstance in ("grants", "granted")
    if circumstance == "granted":
        PagePermission.objects.create(user=user, page=owner, can_change=True, grant_on=ACCESS_PAGE)
    client.force_login(user)
    before = layout(owner)

    def changes_the_draft(action, *arguments, **more):
        with transaction.atomic():
            action(*arguments, **more)
            after = layout(owner)
            transaction.set_rollback(True)
        return after != before

    to_top = {"plugin_id": link.pk, "target_position": 1, "target_language": "en"}
    views = {
        "add": (add_url(owner, "LinkPlugin"), {**LINK_FORM, "name": "New"}),
        "change": (url("edit", link.pk), {**LINK_FORM, "name": "New"}),
        "move": (url("move"), to_top),
        "remove": (url("delete", link.pk), {"post": "yes"}),
    }
    tools = {
        "add": {"type": "Link", "fields": LINK},
        "change": {"block": "content:2", "fields": {"name": "New"}},
        "move": {"block": "content:2", "before": "content:1"},
        "remove": {"blocks": ["content:2"]},
    }
    by_hand = {action for action in ALL if changes_the_draft(client.post, *views[action])}
    by_tool = {
        action
        for action in ALL
        if changes_the_draft(
            call, f"{action}_plugin", **holder, **tools[action], user=user, expect=None
        )
    }
    assert by_tool == by_hand == expected
