"""Plans a new page, or a new language of one, as the CMS's Add form would take it."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from cms import operations
from cms.api import create_page, create_page_content
from cms.constants import TEMPLATE_INHERITANCE_MAGIC
from cms.extensions import extension_pool
from cms.models import Page, PageContent
from cms.operations.helpers import send_post_page_operation, send_pre_page_operation
from cms.utils import page_permissions
from cms.utils.conf import get_cms_setting
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from aitools import Denied, ToolContext, ToolError
from aitools.cms.compat import versions
from aitools.cms.compat.permissions import forget_grants, fresh_user
from aitools.cms.content import lookup
from aitools.cms.content.documents import Document
from aitools.cms.content.kinds import ContentKind, NewContent
from aitools.cms.editing import history
from aitools.cms.kinds import page_addresses, page_rights
from aitools.cms.kinds.page_settings import find_template

_COPIED_SETTINGS = ("in_navigation", "soft_root", "limit_visibility_in_menu", "xframe_options")


@dataclass(eq=False)
class Node:
    """A page that exists or is about to, as the parent of new ones. Without either, the root."""

    page: Page | None = None
    title: str = ""
    path: str = ""
    tree_path: str = ""
    template: str = ""
    """What a child inherits."""
    is_planned: bool = False


@dataclass(kw_only=True, eq=False)
class NewPage(NewContent):
    node: Node
    parent: Node


def plan_page(
    kind: ContentKind,
    values: dict[str, Any],
    language: str,
    context: ToolContext,
    earlier: list[NewContent],
) -> NewPage:
    pages = [new for new in earlier if isinstance(new, NewPage)]
    fields = {name: kind.clean_field(None, name, values.get(name), context) for name in kind.fields}
    original = values.get("copy_of")
    beside_original = original and original.page.parent_id
    parent = _find_parent(values.get("parent") or beside_original, language, pages, context)
    _require_right_to_add(parent, context)
    taken = {new.content.slug for new in pages if new.parent.path == parent.path}
    siblings = page_addresses.Siblings(
        parent.page, language, context.site_id, is_new=parent.is_planned
    )
    slug = siblings.choose(values.get("slug"), fields["title"], taken)
    template = find_template(values.get("template"))
    if original and not values.get("template"):
        own = versions.page_template(original)
        template = original.template if own == parent.template else own
    node = Node(
        title=fields["title"],
        path=f"{parent.path}/{slug}".lstrip("/"),
        # No page has a step of zeros, so only grants on its ancestors reach this path.
        tree_path=parent.tree_path + "0" * Page.steplen,
        template=parent.template if template == TEMPLATE_INHERITANCE_MAGIC else template,
        is_planned=True,
    )
    if len(node.path) > page_addresses.MAX_PATH:
        raise ToolError(_("The address would be too long. Give a shorter slug."))
    grants = page_permissions.get_change_perm_tuples(context.user, context.site)
    is_filled = original or values.get("blocks") or values.get("fields")
    if is_filled and not page_rights.covers(grants, node.tree_path):
        raise Denied(_("You may add a page there, but not fill it. Leave out content."))
    fields |= {"slug": slug, "language": language}
    fields["in_navigation"] = get_cms_setting("DEFAULT_IN_NAVIGATION")
    fields |= {name: getattr(original, name) for name in _COPIED_SETTINGS} if original else {}
    is_numbered = not values.get("slug") and slug != page_addresses.slug_from(node.title)
    notes = [_("Another page already has the address that this title would get.")] * is_numbered
    if original and (original.page.login_required or original.page.get_view_restrictions()):
        notes.append(_("Like its original, it is not open to every visitor."))
    return NewPage(
        content=versions.unsaved_content(
            page=Page(site=context.site), template=node.template, **fields
        ),
        save=partial(_save_page, node, parent, {**fields, "template": template}, original, context),
        facts={
            _("Title"): node.title,
            _("Address"): f"/{node.path}/",
            _("Below"): parent.title,
            pgettext("page", "Template"): dict(get_cms_setting("TEMPLATES")).get(node.template, ""),
            **{str(kind.form_field(name).label): fields[name] for name in kind.fields[1:]},
        },
        notes=notes,
        details={"path": f"/{node.path}/"},
        node=node,
        parent=parent,
    )


def plan_translation(
    kind: ContentKind, source: Any, values: dict[str, Any], language: str, context: ToolContext
) -> NewContent:
    page, user = source.page, fresh_user(context)
    # The CMS's form for a new language is its form for a new page.
    may_add = page_permissions.user_can_add_page(user, page.site) or any(
        page_permissions.user_can_add_subpage(user, above, page.site)
        for above in filter(None, [page, page.parent])
    )
    if not (may_add and page_permissions.user_can_change_page(user, page, page.site)):
        raise Denied(_("You may not add a language to this page."))
    fields = {name: kind.clean_field(None, name, values.get(name), context) for name in kind.fields}
    siblings = page_addresses.Siblings(page.parent, language, page.site_id, page)
    fields["slug"] = siblings.choose(values.get("slug"), fields["title"])
    facts = {str(kind.form_field(name).label): value for name, value in fields.items()}
    fields |= {name: getattr(source, name) for name in _COPIED_SETTINGS}
    content = versions.unsaved_content(
        page=page, language=language, template=source.template, **fields
    )
    # The page's ancestors may hand down another template in this language.
    if versions.page_template(content) != (template := versions.page_template(source)):
        content = versions.unsaved_content(
            page=page, language=language, template=template, **fields
        )

    def save() -> PageContent:
        with history.page_operation(
            operations.ADD_PAGE_TRANSLATION, page, context, language=language
        ):
            more = {"page": page, "created_by": context.user, "template": content.template}
            return create_page_content(language, **more, **fields)

    return NewContent(content=content, save=save, facts=facts, details={"slug": fields["slug"]})


def _find_parent(
    name: str | int | None, language: str, earlier: list[NewPage], context: ToolContext
) -> Node:
    if not name or name == lookup.TOP_LEVEL:
        return Node(template=get_cms_setting("TEMPLATES")[0][0])
    for new in reversed(earlier):
        if str(name).strip("/ ").casefold() in (new.node.title.casefold(), new.node.path):
            return new.node
    document = lookup.find_document(name, context, kind="page")
    page = document.owner
    child = Page(parent=page, path=page.path + "0" * Page.steplen, depth=page.depth + 1)
    return Node(
        page=page,
        title=document.title,
        path=page_addresses.path_below(page, "", language).rstrip("/"),
        tree_path=page.path,
        template=PageContent(page=child, language=language).get_template(),
    )


def _require_right_to_add(parent: Node, context: ToolContext) -> None:
    user, site = fresh_user(context), context.site
    if parent.is_planned:
        grants = page_permissions.get_add_perm_tuples(user, site)
        allowed = page_rights.covers(grants, parent.tree_path)
    elif parent.page:
        allowed = page_permissions.user_can_add_subpage(user, parent.page, site)
    else:
        allowed = page_permissions.user_can_add_page(user, site)
    if not allowed:
        raise Denied(_("You may not add a page there."))


def _save_page(
    node: Node, parent: Node, fields: dict[str, Any], original: Any, context: ToolContext
) -> PageContent:
    operation, language = operations.ADD_PAGE_TRANSLATION, fields["language"]
    token = send_pre_page_operation(context.request, operation, language=language)
    # Loaded again, because the tree takes a child's path from its parent's count of children.
    above = parent.page and Page.objects.select_for_update().get(pk=parent.page.pk)
    own = {name: value for name, value in fields.items() if name != "page_title"}
    # `create_page` may leave the CMS without a current user.
    with versions.acting_as(context.user):
        node.page = create_page(
            **own,
            parent=above,
            site=context.site,
            created_by=context.user,
            login_required=bool(original and original.page.login_required),
        )
    send_post_page_operation(context.request, operation, token, obj=node.page, language=language)
    contents = PageContent.admin_manager.filter(page=node.page)
    # The one field that `create_page` does not take.
    contents.update(page_title=fields["page_title"])
    content = contents.get()
    if original:
        _copy_surroundings(original, content, context)
    return content


def _copy_surroundings(original: PageContent, content: PageContent, context: ToolContext) -> None:
    """Its view restrictions, inherited ones too, and its extensions."""
    content.page.apply_view_restrictions(original.page.get_view_restrictions(), user=context.user)
    forget_grants(context.user)
    for extension in extension_pool.get_page_extensions(original.page):
        extension.copy(content.page, None)
    for extension, __ in list(Document(original).own_rows())[1:]:
        extension.copy(content, content.language)
