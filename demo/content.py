"""Loads the example site from fixtures/ into the current database."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cms.api import add_plugin, create_page, create_page_content
from cms.models import Page, PageContent, Placeholder
from django.contrib.auth.models import Group, Permission, User
from django.contrib.sites.models import Site
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from djangocms_alias.models import Alias, AliasContent, Category
from djangocms_versioning.models import Version
from guardian.shortcuts import assign_perm

from aitools.calls.sync import sync_records
from aitools.models import Agent, ToolGroup, ToolRecord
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
    users = {name: _create_user(name, role) for name, role in read_fixture("roles").items()}
    chunks = {
        name: _create_chunk(name, chunk, users["admin"])
        for name, chunk in read_fixture("chunks").items()
    }
    for key, page in read_fixture("pages").items():
        _create_page(key, page, chunks, users["admin"])
    Order.objects.bulk_create(Order(**order) for order in read_fixture("orders")["orders"])
    _set_up_tools(**read_fixture("tools"))
    for name, agent in read_fixture("agents").items():
        _create_agent(name, **agent)
    _copy_files()


def _create_user(name: str, role: dict[str, Any]) -> User:
    user = User.objects.create_user(
        name, password=name, is_staff=True, is_superuser=role.get("superuser", False)
    )
    if "group" in role:
        group = Group.objects.create(name=role["group"])
        group.permissions.set(_permission(label) for label in role["permissions"])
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


def _create_page(key: str, spec: dict[str, Any], chunks: dict[str, Alias], author: User) -> None:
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
        for slot, placeholder in content.rescan_placeholders().items():
            _fill(placeholder, language, spec[language].get(slot, []), chunks)
        Version.objects.get_for_content(content).publish(author)
    if page and key == "home":
        page.set_as_homepage(author)


def _fill(
    placeholder: Placeholder, language: str, blocks: list[Any], chunks: dict[str, Alias]
) -> None:
    for block in blocks:
        if isinstance(block, str):
            add_plugin(placeholder, "TextPlugin", language, body=block)
        else:
            add_plugin(placeholder, "Alias", language, alias=chunks[block["chunk"]])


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
