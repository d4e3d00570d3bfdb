"""The tools allow what the CMS's own views allow: each case asks both, and they must agree."""

import pytest
from cms import models as cms
from cms.cache.permissions import get_permission_cache, set_permission_cache
from cms.toolbar.utils import get_object_preview_url
from cms.utils.page_permissions import user_can_view_page
from django.contrib.auth import get_user_model
from django.core.cache import cache
from django.db import transaction
from django.urls import reverse
from djangocms_alias.models import Alias
from djangocms_versioning import conf as versioning
from guardian.shortcuts import assign_perm

from aitools.cms.api import get_kinds
from aitools.tools.context import ToolContext
from tests.cms.site import CREATE, EDIT, PUBLISH, bodies, contents, states, texts, version

ALL = (*EDIT, *CREATE, *PUBLISH)
NO_FLAGS = dict.fromkeys(cms.PagePermission.get_all_permissions(), False)
FLAGS = {"can_change": True, "can_add": True, "can_publish": True, "can_move_page": True}
# Django permissions, and with CMS_PERMISSION on, the flags granted on the tree.
ROLES = {
    "no rights": ((), {}),
    "everything": (ALL, FLAGS),
    "writer": (EDIT, {"can_change": True}),
    "no text rights": (("cms.change_page", *CREATE, *PUBLISH), FLAGS),
    "Django permissions only": (ALL, {}),
    "page grants only": ((), FLAGS),
    "publisher": (ALL, {"can_change": True, "can_publish": True}),
}


def grant(user, page, grant_on=cms.ACCESS_PAGE_AND_DESCENDANTS, **flags):
    cms.PagePermission.objects.create(user=user, page=page, grant_on=grant_on, **NO_FLAGS | flags)


def reloaded(user):
    return get_user_model().objects.get(pk=user.pk)


class ByHand:
    """Each method tries something in the admin, and tells whether it took effect."""

    def __init__(self, client):
        self.client = client

    def version_view(self, owner, action, state):
        model = "cms_pagecontent" if isinstance(owner, cms.Page) else "djangocms_alias_aliascontent"
        name = f"admin:djangocms_versioning_{model.rpartition('_')[2]}version_{action}"
        before = states(owner)
        self.client.post(reverse(name, args=[version(owner, state).pk]))
        return states(owner) != before

    def edit_text(self, owner):
        if not self.version_view(owner, "edit_redirect", "published"):
            return False
        url = reverse("admin:cms_placeholder_edit_plugin", args=[texts(owner)[0].pk])
        self.client.post(f"{url}?cms_path=/en/", {"body": "<p>by hand</p>"})
        return bodies(owner) == ["<p>by hand</p>"]

    def edit_title(self, page):
        if not self.version_view(page, "edit_redirect", "published"):
            return False
        url = reverse("admin:cms_pagecontent_change", args=[version(page).content.pk])
        self.client.post(url, {"title": "By hand", "slug": "x", "template": "tests/page.html"})
        return contents(page).last().title == "By hand"

    def add_page(self, parent):
        url = reverse("admin:cms_pagecontent_add") + "?language=en"
        data = {"title": "By hand", "slug": "by-hand", "parent_page": parent.pk if parent else ""}
        self.client.post(url + (f"&parent_page={parent.pk}" if parent else ""), data)
        return cms.PageContent.admin_manager.filter(title="By hand").exists()

    def move(self, page, parent):
        url = reverse("admin:cms_page_move_page", args=[page.pk])
        self.client.post(url, {"target": parent.pk, "position": 0})
        return page.reload().parent == parent

    def add_chunk(self, category):
        data = {"category": category.pk, "content__name": "By hand", "content__language": "en"}
        self.client.post(reverse("admin:djangocms_alias_alias_add") + "?language=en", data)
        made = Alias.objects.filter(contents__name="By hand").first()
        if not made:
            return False
        placeholder = version(made).content.placeholder
        query = f"placeholder_id={placeholder.pk}&plugin_type=TextPlugin&plugin_language=en"
        url = f"{reverse('admin:cms_placeholder_add_plugin')}?{query}&plugin_position=1&cms_path=/"
        return self.client.get(url).status_code in (200, 302)


def undone(attempt):
    with transaction.atomic():
        outcome = attempt()
        transaction.set_rollback(True)
    cache.clear()
    return outcome


@pytest.mark.parametrize("page_permissions", [False, True])
@pytest.mark.parametrize("role", ROLES)
def test_each_write_is_allowed_exactly_where_the_admin_allows_it(
    role, page_permissions, settings, build, make_user, client, call
):
    settings.CMS_PERMISSION = page_permissions
    root = build.page("Root")
    live, target = build.page("Live", "<p>old</p>", parent=root), build.page("Target", parent=root)
    draft, outside = (
        build.page("Draft", parent=root, publish=False),
        build.page("Out", "<p>old</p>"),
    )
    chunk, new_chunk = build.chunk("Chunk", "<p>old</p>"), build.chunk("New", publish=False)
    permissions, flags = ROLES[role]
    user = make_user("user", *permissions)
    grant(user, root, **flags)
    client.force_login(user)
    hand, words = ByHand(client), {"find": "old", "replace": "new"}
    cases = [
        ("edit_resource", {"resource": "Live", **words}, lambda: hand.edit_text(live)),
        ("edit_resource", {"resource": "Out", **words}, lambda: hand.edit_text(outside)),
        ("edit_resource", {"resource": "Live", "title": "New"}, lambda: hand.edit_title(live)),
        ("replace_text", {"parent": "Live", **words}, lambda: hand.edit_text(live)),
        ("edit_chunk", {"name": "Chunk", **words}, lambda: hand.edit_text(chunk)),
        ("create_resource", {"resources": [{"title": "A"}]}, lambda: hand.add_page(None)),
        (
            "create_resource",
            {"resources": [{"title": "A", "parent": "Root"}]},
            lambda: hand.add_page(root),
        ),
        (
            "create_chunk",
            {"chunks": [{"name": "A", "content": "a"}]},
            lambda: hand.add_chunk(chunk.category),
        ),
        (
            "move_resource",
            {"resource": "Live", "parent": "Target"},
            lambda: hand.move(live, target),
        ),
        ("move_resource", {"resource": "Live", "parent": "Out"}, lambda: hand.move(live, outside)),
        (
            "publish_resource",
            {"resources": ["Draft"]},
            lambda: hand.version_view(draft, "publish", "draft"),
        ),
        (
            "publish_chunk",
            {"names": ["New"]},
            lambda: hand.version_view(new_chunk, "publish", "draft"),
        ),
        (
            "unpublish_resource",
            {"resources": ["Live"]},
            lambda: hand.version_view(live, "unpublish", "published"),
        ),
        (
            "unpublish_chunk",
            {"names": ["Chunk"]},
            lambda: hand.version_view(chunk, "unpublish", "published"),
        ),
    ]
    by_hand, by_tool = {}, {}
    for tool, arguments, attempt in cases:
        case = f"{tool} {arguments}"
        by_hand[case] = undone(attempt)
        made = undone(lambda: call(tool, user=user, expect=None, **arguments))  # noqa: B023
        by_tool[case] = made.status == "succeeded"
    assert by_tool == by_hand
    if role == "everything" and not page_permissions:
        assert all(by_hand.values())


@pytest.mark.parametrize("public_for", ["all", "staff", "none"])
@pytest.mark.parametrize("grant_on", [value for value, _ in cms.ACCESS_CHOICES])
def test_the_filter_in_sql_agrees_with_the_cms(grant_on, public_for, settings, build, make_user):
    settings.CMS_PERMISSION, settings.CMS_PUBLIC_FOR = True, public_for
    pages = [build.page("Top", publish=False)]
    for level in range(3):
        pages.append(build.page(f"Level {level}", parent=pages[-1], publish=False))
    member, writer, stranger = make_user("a"), make_user("b", "cms.change_page"), make_user("c")
    grant(member, pages[1], grant_on, can_view=True)
    grant(writer, pages[0], grant_on, can_change=True)
    for user in (member, writer, stranger, make_user("d", "cms.view_page")):
        expected = {page.pk for page in pages if user_can_view_page(reloaded(user), page.reload())}
        found = get_kinds()["page"].visible(ToolContext(user=user)).values_list("page", flat=True)
        assert set(found) == expected


def test_nothing_from_a_closed_subtree_reaches_the_model(settings, build, editor, call, client):
    settings.CMS_PERMISSION = True
    closed, public = build.page("Board"), build.page("Public", "<p>merger rumours</p>")
    hidden = build.page("Zebra", "<p>merger with Yak</p>", parent=closed)
    build.place(build.chunk("Banner"), hidden)
    grant(build.author, closed, can_view=True)
    grant(editor, public, can_change=True)
    client.force_login(editor)
    assert client.get(get_object_preview_url(contents(hidden).last(), "en")).status_code == 404
    made = [
        call("get_resources"),
        call("get_resources", query="merger"),
        call("get_resources", parent=closed.pk, expect="failed"),
        call("get_resource_detail", resources=[hidden.pk], expect="failed"),
        call("get_resource_detail", resources=["Zeb"], expect="failed"),
        call("edit_resource", resource=hidden.pk, find="merger", replace="x", expect="failed"),
        call("get_chunks"),
        call("replace_text", find="merger", replace="growth"),
    ]
    told = " ".join(each.result_json for each in made)
    assert not any(word in told for word in ("Zebra", "Yak", "Board", "skipped"))
    assert made[-1].result["replaced"] == 1


def test_a_grant_revoked_elsewhere_is_not_read_from_the_cache(settings, about, editor, call):
    settings.CMS_PERMISSION = True
    grant(editor, about, can_change=True)
    call("edit_resource", resource="About us", title="One")
    cached = get_permission_cache(editor, "change_page")
    assert cached
    cms.PagePermission.objects.all().delete()
    # The process that revoked it has cleared only its own cache.
    set_permission_cache(editor, "change_page", cached)
    call("edit_resource", resource="One", title="Two", expect="denied")


def test_guardian_does_not_widen_the_rights(about, make_user, call):
    user = make_user("user", "djangocms_text.change_text")
    assign_perm("cms.change_page", user, about)
    call("edit_resource", user=user, resource="About us", title="x", expect="denied")


def test_who_may_only_add_below_a_page_cannot_fill_the_new_one(settings, about, editor, call):
    settings.CMS_PERMISSION = True
    grant(editor, about, cms.ACCESS_PAGE, can_add=True, can_change=True)
    page = {"title": "Child", "parent": "About us"}
    call("create_resource", resources=[{**page, "content": "x"}], expect="denied")
    call("create_resource", resources=[page])


def test_locks_are_respected_and_taken(monkeypatch, build, about, editor, call):
    monkeypatch.setattr(versioning, "LOCK_VERSIONS", True)
    other = build.page("Other", "<p>12 people</p>")
    build.edit(about)
    draft = version(about)
    draft.locked_by = build.author
    draft.save()
    refused = call("edit_resource", resource="About us", title="x", expect="denied")
    assert "locked by colleague" in refused.result["error"]
    result = call("replace_text", find="12 people", replace="15 people").result
    assert "locked by colleague" in result["skipped"][0]["why"]
    assert version(other).locked_by == editor
