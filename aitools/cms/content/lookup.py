"""Finds the content that a person means, among what the user may see."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches
from functools import reduce
from operator import or_
from typing import Any

from cms.utils.i18n import get_default_language_for_site, get_language_list
from django.conf.locale import LANG_INFO
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from aitools import ToolContext, ToolError
from aitools.cms.content.documents import Document
from aitools.cms.content.kinds import MAX_NAMESAKES, ContentKind
from aitools.cms.content.registry import DEFAULT_KIND, get_kinds
from aitools.cms.content.text_filters import NOTHING, contains, has_id
from aitools.cms.text.markup import search_words

MAX_CANDIDATES = 10
ALL_LANGUAGES = "all"
# As a parent. As a page, it is the home page.
TOP_LEVEL = "/"
# What people and models put around a name: quotes, "the … page", and our own "(English)".
_DECORATION = re.compile(r"^the |[\"'“”„]| ?\([^()]*\)$| ?(?:page|chunk)$| post$", re.IGNORECASE)
_ID = re.compile(r"(?:[\w.]+:)?\d+")
# A wrong or swapped letter in a word of five or more.
_CLOSE = 0.8

Scopes = dict[ContentKind, QuerySet]
"""The contents to look among, by kind."""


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


def get_kind(name: str) -> ContentKind:
    if kind := get_kinds().get(name.strip().lower()):
        return kind
    raise ToolError(_("There is no such kind of content."), kinds=list(get_kinds()))


def visible(context: ToolContext, *kinds: str, exclude: Sequence[int] = ()) -> Scopes:
    """Of these kinds, or of all. `exclude` has the ids of pages to leave out with all below."""
    scopes = {kind: kind.visible(context) for kind in map(get_kind, kinds or get_kinds())}
    if exclude and (pages := get_kind(DEFAULT_KIND)) in scopes:
        left_out = list(pages.owner_model.objects.filter(pk__in=exclude))
        scopes[pages] = (
            scopes[pages].exclude(page__in=left_out).exclude(page__in=pages.below(left_out))
        )
    return scopes


def find_document(
    name: str | int,
    context: ToolContext,
    language: str | None = None,
    *,
    kind: str = "",
    exclude: Sequence[int] = (),
) -> Document:
    """By its title, its address, "post:12" or its id. What is hidden is answered as if missing.

    Without a `kind`, a page goes before others of the same name, unless the user has one open.
    Where a card will show it, the one title that is close to the name will do.
    """
    scopes, text = visible(context, *filter(None, [kind]), exclude=exclude), str(name).strip()
    if found := _by_id(scopes, name) or _by_name(scopes, text, context):
        return _choose(found, scopes, text, language, context)
    if kind and (other := _by_name(visible(context, exclude=exclude), text, context)):
        message = _("“%(name)s” is a %(other)s, not a %(kind)s.")
        message %= {"name": text, "other": other[0].kind.name, "kind": kind}
        if kind == "chunk":
            advice = _("Call the tool for resources, such as edit_resource, with “%s”.")
            message += " " + advice % other[0].reference
        raise ToolError(message)
    titles = _titles_like(text, scopes)
    is_guessable = context.may_guess and not _ID.fullmatch(text)
    if is_guessable and len(close := _close_to(text, titles)) == 1:
        return _choose(_by_name(scopes, close[0], context), scopes, close[0], language, context)
    message = _("There is no chunk “%s”.") if kind == "chunk" else _("There is no page “%s”.")
    if not (similar := get_close_matches(text[:100], titles, MAX_CANDIDATES, cutoff=0)):
        raise ToolError(message % text[:100])
    advice = _("Call again with a similar name, or search for its words with get_resources.")
    raise ToolError(f"{message % text[:100]} {advice}", similar=similar)


def undecorated(text: str) -> list[str]:
    """The name as it was given, and without what stands around it."""
    return list(dict.fromkeys(filter(None, [text, _DECORATION.sub("", text).strip()])))


def _by_id(scopes: Scopes, name: str | int) -> list[Document]:
    """A number, "post:5" or "cms.page:5" is an id above all, so that any candidate has a name."""
    prefix, __, number = str(name).strip().lower().rpartition(":")
    for index, (kind, contents) in enumerate(scopes.items()):
        is_bare_number = isinstance(name, int) and index == 0
        if is_bare_number or prefix in (kind.name, kind.owner_model._meta.label_lower):
            return [Document(each) for each in contents.filter(has_id(kind.owner_field, number))]
    return []


def _by_name(scopes: Scopes, text: str, context: ToolContext) -> list[Document]:
    open_model = context.page.get("target", "").partition(":")[0]
    kinds = sorted(scopes, key=lambda kind: kind.owner_model._meta.label_lower != open_model)
    for name in undecorated(text):
        for kind in kinds:
            # Digits alone are an id only of the first kind, which is the one that was asked for.
            if name.isdecimal() and kind is not next(iter(scopes)):
                continue
            if found := kind.named(scopes[kind], name, context):
                return [Document(content) for content in found]
    return []


def _choose(
    found: list[Document], scopes: Scopes, text: str, language: str | None, context: ToolContext
) -> Document:
    wanted = get_language(language, context)
    documents = [each for each in found if each.language == wanted] or found
    owners = {each.target: each for each in reversed(documents)}
    if len(owners) > 1:
        message = _("“%s” fits several. Give the id of one, as a number.") % text[:100]
        if "resource" in found[0].summary() and len(scopes) > 1:
            message = _("“%s” fits several. Give the resource of one.") % text[:100]
        raise ToolError(message, candidates=list(_candidates(list(owners.values()))))
    document = documents[0]
    if not language or document.language == wanted:
        return document
    translations = scopes[document.kind].filter(**{document.kind.owner_field: document.owner})
    if content := translations.filter(language=wanted).first():
        return Document(content)
    message = _("“%s” does not exist in that language.") % document.title
    raise ToolError(message, languages=sorted(translations.values_list("language", flat=True)))


def _candidates(documents: list[Document]) -> Iterator[dict[str, Any]]:
    for document in documents[:MAX_CANDIDATES]:
        path = document.kind.planned_address(document.content)
        yield document.summary() | ({"path": path} if path else {})


def _titles_like(text: str, scopes: Scopes) -> set[str]:
    """Those with the start or the end of one of its words, or else any."""

    def titles(*, alike: bool) -> Iterator[str]:
        pieces = {piece for word in search_words(text) for piece in (word[:3], word[-3:])}
        for kind, contents in scopes.items():
            has_piece = reduce(or_, (contains(kind.title_field, each) for each in pieces), NOTHING)
            likely = contents.filter(has_piece) if alike else contents
            yield from likely.values_list(kind.title_field, flat=True)[:MAX_NAMESAKES]

    return set(titles(alike=True)) or set(titles(alike=False))


def _close_to(text: str, titles: set[str]) -> list[str]:
    """Misspelt, or cut short to some of its words. Other digits make another name."""
    words = re.findall(r"\w+", undecorated(text)[-1][:100].casefold()) if text else []

    def is_close(title: str) -> bool:
        own = re.findall(r"\w+", title.casefold())
        if not set(filter(str.isdecimal, words)) <= set(own):
            return False
        likeness = SequenceMatcher(None, " ".join(words), " ".join(own)).ratio()
        return set(words) <= set(own) or likeness >= _CLOSE

    return list(filter(is_close, titles)) if words else []
