"""Turns a list, a subtree or an audit's rows into the items of a change set."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any

from cms.utils.i18n import get_default_language_for_site
from django.apps import apps
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from djangocms_versioning.constants import UNPUBLISHED

from aitools import ToolContext, ToolError
from aitools.cms.audits.checks import get_check
from aitools.cms.audits.findings import Scope
from aitools.cms.change_sets.models import ChangeItem, ChangeSet
from aitools.cms.content import lookup
from aitools.cms.content.documents import Document, language_name
from aitools.cms.limits import naming_item
from aitools.cms.translation_memory import memory
from aitools.conf import get_settings

Task = ChangeSet.Task
_BATCH = 500


def select(
    change_set: ChangeSet, arguments: dict[str, Any], context: ToolContext
) -> list[ChangeItem]:
    """Unsaved, with parents before their children."""
    resources = arguments.get("resources")
    if bool(resources) == bool(arguments.get("parent") or arguments.get("check")):
        raise ToolError(_("Give resources, or else a parent or a check."))
    _require_size(len(resources or ()))
    if change_set.task == Task.ALT_TEXT:
        items = _distinct(_pictures(change_set, arguments, context))
    else:
        items = _distinct(_documents(change_set, arguments, context))
    if change_set.task == Task.TRANSLATE:
        items = _with_sources(items, context)
    if not items:
        raise ToolError(_("There is nothing to do there."))
    for item in items:
        item.change_set = change_set
        # Whoever names a page or a picture wants a text for it. A translation is far more work.
        is_named = bool(resources) and change_set.task != Task.TRANSLATE
        item.overwrite = arguments.get("overwrite", is_named)
    return items


def item_for(document: Document, language: str = "") -> ChangeItem:
    return ChangeItem(
        kind=document.kind.name,
        owner_id=document.owner.pk,
        language=language or document.language,
        label=_label(document.title, language or document.language),
    )


def _documents(
    change_set: ChangeSet, arguments: dict[str, Any], context: ToolContext
) -> Iterator[tuple[Any, ChangeItem]]:
    translates = change_set.task == Task.TRANSLATE
    target = change_set.language if translates else ""
    scope = Scope.from_arguments(arguments, context)
    if name := arguments.get("check"):
        for finding in _findings(name, change_set, scope):
            yield _place(finding.document), item_for(finding.document, finding.language)
        return
    if translates and not target:
        raise ToolError(_("Give the language to translate into."))
    for name in arguments.get("resources", ()):
        with naming_item(str(name)):
            found = lookup.find_document(name, context, None if translates else scope.language)
        yield _place(found), item_for(found, target)
    if arguments.get("parent"):
        language = scope.language or lookup.get_language(None, context)
        for __, contents in scope.in_any_language():
            own = contents if translates else contents.filter(language=language)
            for document in map(Document, own.iterator(_BATCH)):
                yield _place(document), item_for(document, target)


def _pictures(
    change_set: ChangeSet, arguments: dict[str, Any], context: ToolContext
) -> Iterator[tuple[Any, ChangeItem]]:
    if not apps.is_installed("filer"):
        raise ToolError(_("This site has no media library."))
    if names := arguments.get("resources"):
        find_file = import_module("aitools.cms.media_library").find_file
        images: Iterable[Any] = (find_file(name, context) for name in names)
    else:
        # One alt text serves all languages, so the language only says which one to write in.
        scope = Scope.from_arguments({"parent": arguments.get("parent")}, context)
        findings = _findings(arguments.get("check", "missing_alt_texts"), change_set, scope)
        images = filter(None, (finding.image for finding in findings))
    language = change_set.language or get_default_language_for_site(context.site_id)
    for image in images:
        label = Truncator(image.label).chars(255)
        yield (), ChangeItem(kind="image", owner_id=image.pk, language=language, label=label)


def _findings(name: str, change_set: ChangeSet, scope: Scope) -> Iterator[Any]:
    check = get_check(name)
    is_for_documents = change_set.task == Task.REWRITE and check.task != Task.ALT_TEXT
    if check.task != change_set.task and not is_for_documents:
        raise ToolError(_("That task does not solve this check."), task=check.task or None)
    return check.findings(scope)


def _distinct(placed: Iterable[tuple[Any, ChangeItem]]) -> list[ChangeItem]:
    found: dict[tuple[str, int, str], tuple[Any, ChangeItem]] = {}
    for place, item in placed:
        found.setdefault((item.kind, item.owner_id, item.language), (place, item))
        _require_size(len(found))
    return [item for __, item in sorted(found.values(), key=lambda pair: pair[0])]


def _with_sources(items: list[ChangeItem], context: ToolContext) -> list[ChangeItem]:
    """A translation keeps its source. A new one is made from the site's main language."""
    main = get_default_language_for_site(context.site_id)
    titles: dict[tuple[str, int], dict[str, str]] = defaultdict(dict)
    sources = {}
    for kind in map(lookup.get_kind, {item.kind for item in items}):
        ids = [item.owner_id for item in items if item.kind == kind.name and kind.has_languages]
        for batch in (ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH)):
            contents = kind.current().filter(**{f"{kind.owner_field}__in": batch})
            rows = contents.values_list("state", "language", kind.owner_field, kind.title_field)
            for __, language, owner, title in sorted(
                rows, key=lambda row: (row[0] == UNPUBLISHED, row[1] != main, row[1])
            ):
                titles[kind.name, owner][language] = title
            for row in memory.newest(kind).filter(owner_id__in=batch).defer("blocks", "texts"):
                sources[kind.name, row.owner_id, row.language] = row.source_language
    for item in items:
        own = titles[item.kind, item.owner_id]
        source = sources.get((item.kind, item.owner_id, item.language), "")
        source = source if source in own else next(iter(own), "")
        if source and source != item.language:
            item.source_language, item.label = source, _label(own[source], item.language)
    return [item for item in items if item.source_language]


def _place(document: Document) -> tuple[str, str]:
    """A page's path in its tree sorts after those of its ancestors."""
    return document.kind.name, getattr(document.owner, "path", "")


def _label(title: str, language: str) -> str:
    return f"{Truncator(title).chars(200)} ({language_name(language)})"


def _require_size(count: int) -> None:
    if count > (limit := get_settings().MAX_CHANGE_SET_SIZE):
        message = _(
            "A change set has at most %d documents. Split the work: start one for each section "
            "with parent, or for each language."
        )
        raise ToolError(message % limit)
