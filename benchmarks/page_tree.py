"""A large site for benchmarks/pages.py, written in bulk: the CMS's API takes minutes for it."""

from typing import Any

from cms.models import (
    ACCESS_PAGE_AND_DESCENDANTS,
    CMSPlugin,
    Page,
    PageContent,
    PagePermission,
    PageUrl,
    Placeholder,
)
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group, Permission
from django.contrib.contenttypes.models import ContentType
from django.db import connection, transaction
from djangocms_link.models import Link
from djangocms_text.models import Text
from djangocms_text.utils import plugin_to_tag
from djangocms_versioning.constants import PUBLISHED
from djangocms_versioning.models import Version

SECTION_SIZE = 100
COMMON_WORD, RARE_WORD = "delivery", "saffron"
_FILLER = "<p>Our team answers questions about orders, returns and opening hours.</p>" * 6


def make_editor() -> Any:
    editor = get_user_model().objects.create_user("editor", is_staff=True)
    codenames = ["use_chat", "change_page", "change_text"]
    editor.user_permissions.set(Permission.objects.filter(codename__in=codenames))
    return editor


@transaction.atomic
def grow(size: int, editor: Any) -> None:
    """Add sections of published pages until there are `size` pages.

    Every tenth section is for members only. The editor may change the first three, and so sees
    one of those.
    """
    members, __ = Group.objects.get_or_create(name="Members")
    for section in range(Page.objects.count() // SECTION_SIZE, size // SECTION_SIZE):
        pages = _add_section(section)
        _add_contents(pages, section * SECTION_SIZE, editor)
        grant = {"page": pages[0], "grant_on": ACCESS_PAGE_AND_DESCENDANTS}
        if section % 10 == 2:
            PagePermission.objects.create(group=members, can_view=True, **grant)
        if section < 3:
            PagePermission.objects.create(user=editor, can_change=True, **grant)
    # Without statistics the planners choose bad indexes for the CMS's own queries.
    connection.cursor().execute("ANALYZE")


def _add_section(section: int) -> list[Page]:
    path = Page._get_path(None, 1, section + 1)
    [root] = Page.objects.bulk_create(
        [Page(site_id=1, path=path, depth=1, numchild=SECTION_SIZE - 1)]
    )
    children = Page.objects.bulk_create(
        Page(site_id=1, parent=root, path=Page._get_path(path, 2, step), depth=2)
        for step in range(1, SECTION_SIZE)
    )
    return [root, *children]


def _add_contents(pages: list[Page], first: int, author: Any) -> None:
    kind = ContentType.objects.get_for_model(PageContent)
    contents = PageContent.admin_manager.bulk_create(
        PageContent(
            page=page,
            language="en",
            title=f"Page {n}",
            slug=f"page-{n}",
            template="tests/page.html",
        )
        for n, page in enumerate(pages, first)
    )
    PageUrl.objects.bulk_create(
        PageUrl(
            page=each.page,
            site_id=1,
            language="en",
            managed=True,
            slug=each.slug,
            path=f"page-{first}/{each.slug}" if each.page.parent else each.slug,
        )
        for each in contents
    )
    Version.objects.bulk_create(
        Version(
            content_type=kind, object_id=each.pk, state=PUBLISHED, number="1", created_by=author
        )
        for each in contents
    )
    placeholders = Placeholder.objects.bulk_create(
        Placeholder(slot="content", content_type=kind, object_id=each.pk) for each in contents
    )
    plugins = CMSPlugin.objects.bulk_create(
        CMSPlugin(placeholder=each, language="en", plugin_type="TextPlugin", position=1)
        for each in placeholders
    )
    texts = [_text(plugin, number) for number, plugin in enumerate(plugins, first)]
    # bulk_create() does not take a model with a parent table.
    Text._base_manager._insert(texts, fields=Text._meta.local_concrete_fields)


def _text(plugin: CMSPlugin, number: int) -> Text:
    words = f"{COMMON_WORD * (number % 5 == 0)} {RARE_WORD * (number % 4000 == 407)}"
    if number % 25 == 0:
        place = {"placeholder": plugin.placeholder, "language": "en", "position": 2}
        link = Link.objects.create(plugin_type="LinkPlugin", parent=plugin, name="More", **place)
        words += plugin_to_tag(link)
    return Text(cmsplugin_ptr=plugin, body=f"<p>Call 555-0100. {words}</p>{_FILLER}")
