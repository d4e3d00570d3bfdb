from dataclasses import dataclass, replace
from typing import Any

from cms import operations
from cms.models import Page, PageContent, PageUrl
from cms.utils import page_permissions
from django.db import IntegrityError
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.cms.compat import versions
from aitools.cms.compat.permissions import forget_grants, fresh_user
from aitools.cms.content import descriptions, lookup
from aitools.cms.content.documents import Document, language_name
from aitools.cms.editing import history, redirects
from aitools.cms.kinds import page_addresses
from aitools.cms.limits import filled
from aitools.cms.tool_base import NAME, DocumentTool, schema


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
        """A line for each language, with the address and the menu that visitors really get."""
        page, ahead = document.owner, self.siblings(document.owner)
        if self.before:
            ahead = ahead.filter(path__lt=self.before.path)
        live = {each.language: each for each in PageContent.objects.filter(page=page)}
        lines = []
        for content in document.kind.current().filter(page=page).order_by("pk"):
            language = content.language
            others = document.kind.visible(context).filter(page__in=ahead, language=language)
            if language in live and (path := self._live_path(live[language])) is not None:
                line = page_addresses.url_of(path, language)
                listed = PageContent.objects.filter(language=language, in_navigation=True)
                if live[language].in_navigation:
                    number = listed.filter(page__in=others.values("page")).count() + 1
                    line = _("%(address)s, number %(number)d in its menu") % {
                        "address": line,
                        "number": number,
                    }
                else:
                    line = _("%(address)s, number %(number)d on its level") % {
                        "address": line,
                        "number": others.count() + 1,
                    }
            else:
                line = _("no address, number %d on its level") % (others.count() + 1)
            lines.append(f"{language_name(language)}: {line}")
        above = self.parent and descriptions.name_of(self.parent, document.language)
        return "\n".join([_("Below %s") % above if above else _("Top level"), *sorted(lines)])

    def addresses_given_up(self, document: Document) -> list[str]:
        """Those that the page would exchange for another."""
        live = PageContent.objects.filter(page=document.owner).order_by("language")
        return [
            page_addresses.url_of(old, each.language)
            for each in live
            if (old := versions.live_path(each.page, each.language))
            and self._live_path(each) not in (None, old)
        ]

    def _live_path(self, live: PageContent) -> str | None:
        if live.page.is_home or versions.overwrite_url_of(live):
            return page_addresses.planned_path(live)
        if self.parent is None or self.parent.is_home:
            return versions.slug_of(live)
        base = self.parent.get_path(live.language)
        return None if base is None else f"{base}/{versions.slug_of(live)}"


def undo_move(document: Document, change: Change, context: ToolContext) -> None:
    data = change.undo_data
    if document.owner.parent_id != data["new_parent"]:
        raise Conflict(_("%s has been moved since.") % document.label)
    parent = Page.objects.filter(pk=data["parent"]).first()
    if data["parent"] and not parent:
        raise Conflict(_("The page that %s was below has been deleted.") % document.label)
    before = Page.objects.filter(pk=data["before"], parent=parent).first()
    _move(document, Position(parent, before), context)


class MoveResource(DocumentTool[tuple[Document, Position]]):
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
    undoers = {"move": undo_move, "redirects": redirects.undo_redirects}
    activity_label = gettext_lazy("Moving the page…")
    done_label = gettext_lazy("Moved the page")

    def plan(self, arguments: dict[str, Any], context: ToolContext) -> tuple[Document, Position]:
        document, position = _find(arguments, context)
        _check(document, position, context)
        return document, position

    def show(self, plan: tuple[Document, Position], context: ToolContext) -> list[Change]:
        document, position = plan
        change, old = Change(**_shown(*plan, context)), position.addresses_given_up(document)
        notes = [change.note, *(redirects.notes(old, context) if old else ())]
        return [replace(change, note=" ".join(filter(None, notes)))]

    def carry_out(
        self, plan: tuple[Document, Position], arguments: dict[str, Any], context: ToolContext
    ) -> dict[str, Any]:
        document, position = plan
        warning = _offline_warning(document.owner, position.parent)
        with redirects.following(document, context) as moves:
            moved = _move(document, position, context)
        details = {"path": f"/{page_addresses.planned_path(moved.content)}", "warning": warning}
        return moved.summary() | filled(details) | redirects.corrections(moves, context)


def _find(arguments: dict[str, Any], context: ToolContext) -> tuple[Document, Position]:
    document = lookup.find_document(arguments["resource"], context, kind="page")
    if arguments.get("parent") == lookup.TOP_LEVEL:
        arguments = {**arguments, "parent": "", "top_level": True}
    parent, before = (
        lookup.find_document(arguments[key], context, kind="page").owner
        if arguments.get(key)
        else None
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
    page, parent, user = document.owner, position.parent, fresh_user(context)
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
        contents = versions.with_slug(document.kind.current())
        drafts = contents.filter(page=page).values_list("language", "slug")
        for language, slug in {*drafts, *page.urls.values_list("language", "slug")}:
            page_addresses.Siblings(parent, language, page.site_id, page).check(slug)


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
        note = _("The pages below it move too.") if page.numchild else ""
        note = f"{_offline_warning(page, position.parent)} {note}".strip()
    return {
        "label": _("%s: Place in the site") % document.title,
        "target": document.target,
        "language": document.language,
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
    forget_grants(context.user)
    document.kind.after_publishing(Page.objects.get(pk=page.pk))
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
        versions.readdress(page_id, language)
