from dataclasses import dataclass
from typing import Any

from cms import operations
from cms.models import Page, PageContent, PageUrl
from cms.utils import page_permissions
from django.db import IntegrityError
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.cms.content import history, rights, slugs
from aitools.cms.content.documents import Document, current, language_name
from aitools.cms.content.lookup import TOP_LEVEL, find_page, visible_pages
from aitools.cms.content.paging import filled
from aitools.cms.content.tools import NAME, WriteTool, schema


@dataclass(frozen=True)
class Position:
    parent: Page | None
    before: Page | None
    """The sibling that follows; None for the last place."""

    @classmethod
    def of(cls, page: Page) -> "Position":
        following = cls(page.parent, None).siblings(page).filter(path__gt=page.path)
        return cls(page.parent, following.first())

    def siblings(self, page: Page) -> QuerySet:
        pages = Page.objects.filter(parent=self.parent, site=page.site_id, is_page_type=False)
        return pages.exclude(pk=page.pk).order_by("path")

    def describe(self, document: Document, context: ToolContext) -> str:
        content, ahead = document.content, self.siblings(document.owner)
        if self.before:
            ahead = ahead.filter(path__lt=self.before.path)
        number = visible_pages(context).filter(page__in=ahead).values("page").distinct().count() + 1
        if document.owner.is_home or content.overwrite_url:
            path = slugs.planned_path(content)
        else:
            path = slugs.path_below(self.parent, content.slug, document.language)
        return _("/%(path)s, number %(number)d on its level") % {"path": path, "number": number}


def undo_move(change: Change, context: ToolContext) -> None:
    data = change.undo_data
    document = Document.lock(change.target, data["language"])
    if document.owner.parent_id != data["new_parent"]:
        raise Conflict(_("%s has been moved since.") % document.label)
    parent = Page.objects.filter(pk=data["parent"]).first()
    if data["parent"] and not parent:
        raise Conflict(_("The page that %s was below has been deleted.") % document.label)
    before = Page.objects.filter(pk=data["before"], parent=parent).first()
    _move(document, Position(parent, before), context)


class MoveResource(WriteTool):
    name = "move_resource"
    description = gettext_lazy("Moves a page in the tree. Visitors see that at once.")
    prompt = (
        "Move a page, with the pages below it. This is live at once. Give one of: parent "
        "(last below that page), before (just ahead of that page), top_level."
    )
    parameters = schema(
        "resource", resource=NAME, parent=NAME, before=NAME, top_level={"type": "boolean"}
    )
    permissions = ["cms.change_page"]
    groups = ("Publish content",)
    undoers = {"move": undo_move}
    activity_label = gettext_lazy("Moving the page…")
    done_label = gettext_lazy("Moved the page")

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> Change:
        document, position = _plan(arguments, context)
        _check(document, position, context)
        return Change(**_shown(document, position, context))

    def write(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        document, position = _plan(arguments, context)
        warning = _offline_warning(document.owner, position.parent)
        moved = _move(document, position, context)
        details = {"path": f"/{slugs.planned_path(moved.content)}", "warning": warning}
        return moved.summary() | filled(details)


def _plan(arguments: dict[str, Any], context: ToolContext) -> tuple[Document, Position]:
    document = find_page(arguments["resource"], context)
    if arguments.get("parent") == TOP_LEVEL:
        arguments = {**arguments, "parent": "", "top_level": True}
    parent, before = (
        find_page(arguments[key], context).owner if arguments.get(key) else None
        for key in ("parent", "before")
    )
    places = [parent] if parent else []
    places += [before.parent] if before else []
    places += [None] if arguments.get("top_level") else []
    if len(set(places)) != 1:
        raise ToolError(_("Give one of parent, before and top_level."))
    position = Position(places[0], before)
    if before == document.owner or position == Position.of(document.owner):
        raise ToolError(_("The page is already there."))
    return document, position


def _check(document: Document, position: Position, context: ToolContext) -> None:
    page, parent, user = document.owner, position.parent, rights.fresh_user(context)
    if not (
        page_permissions.user_can_move_page(user, page, page.site)
        and (parent is None or parent.has_add_permission(user))
        and page_permissions.user_can_move_descendants(user, page, page.site, parent)
    ):
        raise Denied(_("You may not move %s there.") % document.label)
    if parent and page.is_home:
        raise ToolError(_("The home page cannot be below another page."))
    if parent and parent.path.startswith(page.path):
        raise ToolError(_("A page cannot be moved below itself."))
    if parent != page.parent:
        drafts = current(PageContent).filter(page=page).values_list("language", "slug")
        for language, slug in {*drafts, *page.urls.values_list("language", "slug")}:
            slugs.Siblings(parent, language, page.site_id, page).check(slug)


def _offline_warning(page: Page, parent: Page | None) -> str:
    if parent is None or parent.is_home:
        return ""
    live = page.urls.filter(path__isnull=False, managed=True).order_by("language")
    lost = [language_name(url.language) for url in live if parent.get_path(url.language) is None]
    message = _("Visitors cannot reach it (%s) until the page above it is published.")
    return message % ", ".join(lost) if lost else ""


def _shown(document: Document, position: Position, context: ToolContext) -> dict[str, Any]:
    page, note = document.owner, ""
    if position.parent != page.parent:
        note = _("The pages below it move too. Old addresses are not redirected.")
        note = note if page.numchild else _("The old address is not redirected.")
        note = f"{_offline_warning(page, position.parent)} {note}".lstrip()
    return {
        "label": _("%s: Place in the site") % document.title,
        "target": document.target,
        "before": Position.of(page).describe(document, context),
        "after": position.describe(document, context),
        "url": document.url,
        "live": True,
        "note": note,
    }


def _move(document: Document, position: Position, context: ToolContext) -> Document:
    document = document.reload()
    _check(document, position, context)
    page, shown = document.owner, _shown(document, position, context)
    old = Position.of(page)
    if position.before:
        target, side = position.before, "left"
    elif last := position.siblings(page).last():
        target, side = last, "right"
    else:
        target, side = (
            position.parent or page.get_root(),
            "last-child" if position.parent else "right",
        )
    try:
        with history.page_operation(operations.MOVE_PAGE, page, context):
            _move_with_addresses(page, target, side, context)
    except IntegrityError:
        raise ToolError(_("A page would get the address of another. Change its slug.")) from None
    rights.forget_grants(context.user)
    places = {"parent": old.parent, "before": old.before, "new_parent": position.parent}
    undo = {"version": 1, "kind": "move", "language": document.language}
    context.record(Change(**shown, undo_data=undo | {k: v and v.pk for k, v in places.items()}))
    return document.reload()


def _move_with_addresses(page: Page, target: Page, side: str, context: ToolContext) -> None:
    """Mends the addresses that the CMS's move gets wrong.

    It readdresses the pages below in only one of two languages that fall back on each other, and it
    gives unpublished pages an address again, which puts the pages below those back on the site.
    """
    urls = PageUrl.objects.filter(page__path__startswith=page.path)
    doubtful = urls.filter(Q(page=page) | Q(page__parent=page) | Q(path=None))
    parents_first = list(doubtful.order_by("page__path").values_list("page", "language"))
    page.move_page(target, side, user=context.user)
    for page_id, language in parents_first:
        # Loaded each time, because a page keeps the addresses that it has read.
        Page.objects.get(pk=page_id).update_urls_from_content(language)
