"""Loads the example site from fixtures/ into the current database."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cms.api import add_plugin, create_page, create_page_content
from cms.models import Page, PageContent
from cms.utils.apphook_reload import reload_urlconf
from django.contrib.auth.models import Group, Permission, User
from django.contrib.sites.models import Site
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from djangocms_alias.models import Alias, AliasContent, Category
from djangocms_stories.cms_appconfig import StoriesConfig, config_defaults
from djangocms_stories.models import Post, PostContent
from djangocms_versioning.models import Version
from filer.models import Folder, Image
from guardian.shortcuts import assign_perm

from aitools.calls.sync import sync_records
from aitools.models import Agent, ToolGroup, ToolRecord
from demo.blocks import Blocks
from demo.models import Order

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
LANGUAGES = ("en", "de")
SLOTS = ("content", "sidebar")


def read_fixture(name: str) -> dict[str, Any]:
    return tomllib.loads((FIXTURES / f"{name}.toml").read_text(encoding="utf-8"))


@transaction.atomic
def load_site() -> None:
    """Needs the example site's templates in CMS_TEMPLATES."""
    Site.objects.update(name="Lindenwerk")
    Site.objects.clear_cache()
    users = {name: _create_user(name, role) for name, role in read_fixture("roles").items()}
    chunks = {
        name: _create_chunk(name, chunk, users["admin"])
        for name, chunk in read_fixture("chunks").items()
    }
    blocks = Blocks(users["admin"], chunks, _create_pictures(users["admin"]))
    blog = _create_blog()
    _create_pages(blocks, users["admin"])
    for post in read_fixture("posts")["posts"]:
        _create_post(post, blog, blocks, users["editor"])
    Order.objects.bulk_create(Order(**order) for order in read_fixture("orders")["orders"])
    _set_up_tools(**read_fixture("tools"))
    for name, agent in read_fixture("agents").items():
        _create_agent(name, **agent)
    _copy_files()
    # The blog's addresses come from its page, which this process has not seen yet.
    reload_urlconf()


def _create_user(name: str, role: dict[str, Any]) -> User:
    user = User.objects.create_user(
        name, f"{name}@example.com", name, is_staff=True, is_superuser=role.get("superuser", False)
    )
    if "group" in role:
        group = Group.objects.get_or_create(name=role["group"])[0]
        group.permissions.add(*map(_permission, role.get("permissions", ())))
        user.groups.add(group)
    return user


def _permission(label: str) -> Permission:
    app_label, codename = label.split(".")
    return Permission.objects.get(content_type__app_label=app_label, codename=codename)


def _create_chunk(name: str, chunk: dict[str, str], author: User) -> Alias:
    category = Category.objects.filter(translations__name=chunk["category"]).first()
    if category is None:
        category = Category.objects.language("en").create(name=chunk["category"])
    alias = Alias.objects.create(category=category, static_code=chunk.get("static_code"))
    for language in LANGUAGES:
        content = AliasContent.objects.with_user(author).create(
            alias=alias, name=name, language=language
        )
        add_plugin(content.placeholder, "TextPlugin", language, body=chunk[language])
        Version.objects.get_for_content(content).publish(author)
    return alias


def _create_pictures(owner: User) -> dict[str, Image]:
    pictures = {}
    for folder_name, files in read_fixture("pictures").items():
        folder = Folder.objects.create(name=folder_name, owner=owner)
        for name, alt_text in files.items():
            pictures[name] = Image.objects.create(
                file=ContentFile((FIXTURES / "pictures" / name).read_bytes(), name),
                original_filename=name,
                mime_type="image/png",
                default_alt_text=alt_text,
                folder=folder,
                owner=owner,
            )
    return pictures


def _create_pages(blocks: Blocks, author: User) -> None:
    specs = read_fixture("pages")
    # All pages come first, because a button may link to a later one.
    pages = {key: _create_page(key, spec, author) for key, spec in specs.items()}
    for key, page in pages.items():
        for content in PageContent.admin_manager.filter(page=page).order_by("pk"):
            for slot, placeholder in content.rescan_placeholders().items():
                blocks.add(
                    specs[key][content.language].get(slot, []), placeholder, content.language
                )
    pages["home"].set_as_homepage(author)
    # Last and without signals, or the CMS would ask for a restart of the server.
    Page.objects.filter(reverse_id="blog").update(
        application_urls="StoriesApp", application_namespace="blog"
    )


def _create_page(key: str, spec: dict[str, Any], author: User) -> Page:
    shared = {
        "template": spec.get("template", "base.html"),
        "in_navigation": spec.get("in_navigation", True),
        "created_by": author,
    }
    parent = Page.objects.get(reverse_id=spec["parent"]) if "parent" in spec else None
    page = None
    for language in filter(spec.__contains__, LANGUAGES):
        fields = {name: value for name, value in spec[language].items() if name not in SLOTS}
        if page is None:
            page = create_page(language=language, parent=parent, reverse_id=key, **shared, **fields)
        else:
            create_page_content(language, page=page, **shared, **fields)
        content = PageContent.admin_manager.get(page=page, language=language)
        Version.objects.get_for_content(content).publish(author)
    return page


def _create_blog() -> StoriesConfig:
    own = {"url_patterns": "slug", "template_prefix": "blog", "menu_structure": "none"}
    blog = StoriesConfig(namespace="blog", **config_defaults | own)
    for language, object_name in zip(LANGUAGES, ("Post", "Beitrag"), strict=True):
        blog.set_current_language(language)
        blog.app_title, blog.object_name = "Blog", object_name
    blog.save()
    return blog


def _create_post(spec: dict[str, Any], blog: StoriesConfig, blocks: Blocks, author: User) -> None:
    post = Post.objects.create(
        app_config=blog,
        author=author,
        date_published=spec["date"],
        main_image=blocks.pictures[spec["picture"]],
    )
    for language in filter(spec.__contains__, LANGUAGES):
        fields = {name: value for name, value in spec[language].items() if name not in SLOTS}
        manager = PostContent.objects.with_user(author)
        content = manager.create(post=post, language=language, **fields)
        blocks.add(spec[language]["content"], content.content, language)
        Version.objects.get_for_content(content).publish(author)


def _set_up_tools(deferred: list[str], added: dict[str, dict[str, Any]]) -> None:
    sync_records()
    ToolRecord.objects.filter(name__in=deferred).update(deferred=True)
    for name, fields in added.items():
        ToolRecord.objects.create(name=name, **fields)


def _create_agent(
    name: str,
    *,
    groups: list[str],
    tools: Iterable[str] = (),
    tool_groups: Iterable[str] = (),
    attachments: dict[str, dict[str, Any]] | None = None,
    **fields: Any,
) -> None:
    """`attachments` has what the agent adds to a tool: a prompt, rules, or use as context."""
    parts = {part: fields.pop(part, []) for part in ("starters", "examples", "tests")}
    agent = Agent.objects.create(name=name, **fields)
    for tool in tools:
        options = (attachments or {}).get(tool, {})
        agent.attachments.create(tool=ToolRecord.objects.get(name=tool), **options)
    for tool_group in tool_groups:
        agent.attachments.create(group=ToolGroup.objects.get(name=tool_group))
    attached = Q(attachments__agent=agent) | Q(groups__attachments__agent=agent)
    ToolRecord.objects.filter(attached).update(enabled=True)
    for part, rows in parts.items():
        for row in rows:
            getattr(agent, part).create(**row)
    for group in groups:
        assign_perm("aitools.use_agent", Group.objects.get(name=group), agent)


def _copy_files() -> None:
    for file in (FIXTURES / "files").iterdir():
        if not default_storage.exists(name := f"notes/{file.name}"):
            default_storage.save(name, ContentFile(file.read_bytes()))
