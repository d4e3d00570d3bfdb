"""Finds the page or chunk that a person means, among those that the user may see."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import reduce
from operator import or_
from typing import Any
from urllib.parse import unquote

from cms.models import Page, PageContent, PageUrl
from cms.utils.i18n import get_default_language_for_site, get_language_list
from django.conf.locale import LANG_INFO
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from djangocms_alias.models import AliasContent

from aitools import ToolContext, ToolError
from aitools.cms.content import rights
from aitools.cms.content.documents import Document, current
from aitools.cms.content.markup import search_words
from aitools.cms.content.searching import contains, equals
from aitools.cms.content.slugs import planned_path

MAX_CANDIDATES = 10
ALL_LANGUAGES = "all"
# As a parent. As a page, it is the home page.
TOP_LEVEL = "/"
# Enough for any name that is not hopelessly ambiguous.
_MAX_ROWS = 200
# What people and models put around a name: quotes, "the … page", and our own "(English)".
_DECORATION = re.compile(r"^the |[\"'“”„]| ?\([^()]*\)$| ?(?:page|chunk)$", re.IGNORECASE)


def get_language(requested: str | None, context: ToolContext) -> str:
    """The language that a call asks for, else the one the user is working in."""
    languages = get_language_list(context.site_id)
    code = (requested or context.language).lower()
    for candidate in (code, code.partition("-")[0]):
        if candidate in languages:
            return candidate
    if requested:
        for candidate in languages:
            info = LANG_INFO.get(candidate, {})
            if code in (info.get("name", "").lower(), info.get("name_local", "").lower()):
                return candidate
        raise ToolError(_("This site has no such language."), languages=languages)
    return get_default_language_for_site(context.site_id)


def in_language(contents: QuerySet, arguments: dict[str, Any], context: ToolContext) -> QuerySet:
    """Those in the language that a call asks for, which may be all."""
    if arguments.get("language") == ALL_LANGUAGES:
        return contents
    return contents.filter(language=get_language(arguments.get("language"), context))


def visible_pages(context: ToolContext, exclude: Sequence[int] = ()) -> QuerySet:
    """The current page contents that the user may see, outside the subtrees of `exclude`."""
    contents = current(PageContent).filter(
        rights.viewable(context), page__site=context.site_id, page__is_page_type=False
    )
    return contents.exclude(rights.within(Page.objects.filter(pk__in=exclude)))


def visible_chunks(context: ToolContext) -> QuerySet:
    contents = current(AliasContent).filter(Q(alias__site=None) | Q(alias__site=context.site_id))
    return contents if rights.may_see_chunks(context.user) else contents.none()


def find_page(
    name: str | int, context: ToolContext, language: str | None = None, exclude: Sequence[int] = ()
) -> Document:
    """The page with this id, path or title. A hidden page is answered like a missing one."""
    contents = visible_pages(context, exclude)
    text = str(name).strip()
    found = _by_id(contents, name, "cms.page", "page") or _pages_named(contents, text, context)
    if not found and (bare := _DECORATION.sub("", text).strip()):
        found = _pages_named(contents, bare, context) if bare != text else []
        if not found and bare.lower() == "home":
            found = pages_at(contents, "/", context)
    if not found:
        if visible_chunks(context).filter(chunks_named(text)).exists():
            raise ToolError(_("“%s” is a chunk, not a page. Use the tools for chunks.") % text)
        raise _not_found(_("There is no page “%s”.") % text[:100], contents, "title", text)
    return _choose(found, contents, text, language, context)


def find_chunk(name: str | int, context: ToolContext, language: str | None = None) -> Document:
    """The chunk with this name, static code or id."""
    contents = visible_chunks(context)
    text = str(name).strip()
    found = _by_id(contents, name, "djangocms_alias.alias", "alias")
    if not (found := found or chunks_called(contents, text)):
        raise _not_found(_("There is no chunk “%s”.") % text[:100], contents, "name", text)
    return _choose(found, contents, text, language, context)


def chunks_called(contents: QuerySet, text: str) -> list[AliasContent]:
    for name in dict.fromkeys(filter(None, [text, _DECORATION.sub("", text).strip()])):
        if found := list(contents.filter(chunks_named(name)).order_by("pk")[:_MAX_ROWS]):
            return found
    return []


def chunks_named(text: str) -> Q:
    return equals("name", text) | equals("alias__static_code", text) | _has_id("alias", text)


def _has_id(field: str, text: str) -> Q:
    return Q(**{field: int(text)}) if re.fullmatch("[0-9]{1,9}", text) else rights.NOTHING


def _by_id(contents: QuerySet, name: str | int, model: str, field: str) -> list[Any]:
    """A number or "cms.page:5" is an id above all, so that every candidate can be named."""
    if isinstance(name, str) and not name.startswith(f"{model}:"):
        return []
    return list(contents.filter(_has_id(field, str(name).removeprefix(f"{model}:"))))


def _pages_named(contents: QuerySet, text: str, context: ToolContext) -> list[PageContent]:
    found = pages_at(contents, text, context)
    if found and "/" in text:
        return found
    # Titles have no index. In a subquery, that scan is of one table and not of the whole join.
    named = PageContent.admin_manager.filter(equals("title", text) | _has_id("page", text))
    found += contents.filter(pk__in=named.values("pk"))[:_MAX_ROWS]
    if found or not text:
        return found
    return list(contents.filter(equals("menu_title", text) | equals("slug", text))[:_MAX_ROWS])


def pages_at(contents: QuerySet, address: str, context: ToolContext) -> list[PageContent]:
    path = unquote(re.sub(r"^https?://[^/]*|[?#].*", "", address)).strip("/")
    prefix, __, rest = path.partition("/")
    if prefix.lower() in get_language_list(context.site_id) and "/" in address:
        contents, path = contents.filter(language=prefix.lower()), rest
    if not path:
        return list(contents.filter(page__is_home=True)) if "/" in address else []
    urls = PageUrl.objects.filter(path__in={path, path.lower()}, site=context.site_id)
    live = set(urls.values_list("page", "language"))
    translations = contents.filter(page__in=[page for page, __ in live])
    if found := [each for each in translations if (each.page_id, each.language) in live]:
        return found
    # A page that has never been published has no URL row.
    drafts = contents.filter(slug=path.rpartition("/")[2].lower())[:MAX_CANDIDATES]
    return [each for each in drafts if planned_path(each).lower() == path.lower()]


def _choose(
    found: list[Any], contents: QuerySet, text: str, language: str | None, context: ToolContext
) -> Document:
    wanted = get_language(language, context)
    documents = [Document(content) for content in found]
    documents = [each for each in documents if each.language == wanted] or documents
    owners = {each.target: each for each in reversed(documents)}
    if len(owners) > 1:
        message = _("“%s” fits several. Give the id of one, as a number.") % text[:100]
        candidates = [_candidate(each) for each in list(owners.values())[:MAX_CANDIDATES]]
        raise ToolError(message, candidates=candidates)
    document = documents[0]
    if not language or document.language == wanted:
        return document
    translations = contents.filter(**{"page" if document.is_page else "alias": document.owner})
    if content := translations.filter(language=wanted).first():
        return Document(content)
    message = _("“%s” does not exist in that language.") % document.title
    raise ToolError(message, languages=sorted(translations.values_list("language", flat=True)))


def _candidate(document: Document) -> dict[str, Any]:
    path = {"path": f"/{planned_path(document.content)}"} if document.is_page else {}
    return {**document.summary(), **path}


def _not_found(message: str, contents: QuerySet, field: str, text: str) -> ToolError:
    """With the nearest names, so that a model can correct a typo in one step."""
    starts = (contains(field, word[:3]) for word in search_words(text))
    likely = contents.filter(reduce(or_, starts, rights.NOTHING))
    names = set(likely.values_list(field, flat=True)[:_MAX_ROWS])
    names = names or set(contents.values_list(field, flat=True)[:_MAX_ROWS])
    similar = get_close_matches(text[:100], names, MAX_CANDIDATES, cutoff=0)
    return ToolError(message, similar=similar) if similar else ToolError(message)
