from collections.abc import Iterator
from typing import Any

from cms.toolbar.utils import get_object_preview_url
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from djangocms_versioning.constants import DRAFT, PUBLISHED, UNPUBLISHED

from aitools import ToolContext, ToolError
from aitools.cms import limits
from aitools.cms.content import lookup
from aitools.cms.content.documents import Document
from aitools.cms.content.kinds import ContentKind
from aitools.cms.content.outline import outline
from aitools.cms.content.partial_matches import best_partial_matches
from aitools.cms.content.registry import DEFAULT_KIND
from aitools.cms.content.searching import containing, unsearched
from aitools.cms.grounding import intent
from aitools.cms.tool_base import BOOLEAN, EXCLUDE_OPTION, NAME, STRING, ReadTool, list_of, schema


class GetResources(ReadTool):
    name = "get_resources"
    description = gettext_lazy("Lists pages or posts, and searches all the words of the site.")
    prompt = (
        'List pages, or posts with kind "post". query searches all words of the site. parent lists '
        "the children of a page."
    )
    parameters = schema(
        query=STRING,
        parent=NAME,
        kind=STRING,
        state={"type": "string", "enum": [DRAFT, PUBLISHED, UNPUBLISHED]},
        language=STRING,
        offset=limits.OFFSET,
    )
    config_schema = EXCLUDE_OPTION
    activity_label = gettext_lazy("Searching the pages…")
    done_label = gettext_lazy("Searched the pages")

    def get_choices(self, context: ToolContext) -> dict[str, list[Any]]:
        is_needless = intent.is_answered(context)
        return {name: [] for name in self.parameters["properties"] if is_needless}

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        def describe(contents: list[Any]) -> list[dict[str, Any]]:
            return [_row(Document(content), context) for content in contents]

        query = _query(arguments)
        scopes = list(self._scopes(arguments, context))
        lists = [
            kind.listing(containing(kind, contents, query) if query else contents)
            for kind, contents in scopes
        ]
        own = _Chain([lookup.in_language(each, arguments, context) for each in lists])
        found = limits.paged(own, arguments, describe)
        if found["results"] or not query or (arguments.get("offset") and own[0:1]):
            return found
        # The words may be of another language than the one that the user is working in.
        if arguments.get("language"):
            scopes = [(kind, lookup.in_language(each, arguments, context)) for kind, each in scopes]
        else:
            found = limits.paged(_Chain(lists), arguments, describe)
        if found["results"] or arguments.get("offset"):
            return found
        rows = [
            _row(Document(content), context) | {"has_only": words}
            for content, words in best_partial_matches(scopes, query)
        ]
        return {"results": rows} | limits.filled(
            {"partial": bool(rows), "not_searched": unsearched()}
        )

    def _scopes(
        self, arguments: dict[str, Any], context: ToolContext
    ) -> Iterator[tuple[ContentKind, QuerySet]]:
        query = _query(arguments)
        exclude, parent = self.config["exclude"], arguments.get("parent")
        if parent and arguments.get("kind", DEFAULT_KIND) not in ("", DEFAULT_KIND):
            parent = None
        name = arguments.get("kind") or (DEFAULT_KIND if parent or not query else "")
        for kind, contents in lookup.visible(
            context, *filter(None, [name]), exclude=exclude
        ).items():
            if parent == lookup.TOP_LEVEL:
                contents = contents.filter(Q(page__parent=None) | Q(page__parent__is_home=True))
            elif parent:
                above = lookup.find_document(parent, context, kind=kind.name, exclude=exclude)
                contents = contents.filter(page__parent=above.owner)
            if state := arguments.get("state"):
                contents = contents.filter(state=state)
            yield kind, contents


def _query(arguments: dict[str, Any]) -> str:
    return arguments.get("query", "").strip().strip("*")


class _Chain:
    """Several querysets that are sliced as one."""

    def __init__(self, lists: list[QuerySet]) -> None:
        self.lists = lists

    def __getitem__(self, wanted: slice) -> list[Any]:
        rows: list[Any] = []
        start, size = wanted.start, wanted.stop - wanted.start
        for each in self.lists:
            found = list(each[start : start + size])
            start = 0 if found or not start else start - each.count()
            rows += found
        return rows[:size]


def _row(document: Document, context: ToolContext) -> dict[str, Any]:
    context.record_read(document.target)
    details = {**document.kind.describe(document.content), "edit_url": document.url}
    return document.summary() | limits.filled(details)


class GetResourceDetail(ReadTool):
    name = "get_resource_detail"
    description = gettext_lazy("Reads pages and posts: their fields, slots, blocks and links.")
    prompt = (
        "Read pages or posts by title, path or id: the draft if there is one, unless live. Long "
        "pages come in parts."
    )
    parameters = schema(
        "resources",
        resources=list_of(NAME),
        language=STRING,
        live=BOOLEAN,
        part={"type": "integer"},
    )
    config_schema = EXCLUDE_OPTION
    activity_label = gettext_lazy("Reading the page…")
    done_label = gettext_lazy("Read the page")

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        names = arguments["resources"]
        limits.check_batch(names)
        results: list[dict[str, Any]] = []
        for index, name in enumerate(names):
            document = self._find(name, arguments, context)
            head = _detail(document)
            # The head has the template that applies, where the field may only say "inherit".
            detail = head | outline(document, int(arguments.get("part") or 1)) | head
            if results and limits.size_of([*results, detail]) > limits.result_budget():
                return {"results": results, "more": True, "ask_again_for": names[index:]}
            context.record_read(document.target)
            results.append(detail)
        return {"results": results}

    def _find(self, name: str | int, arguments: dict[str, Any], context: ToolContext) -> Document:
        language, exclude = arguments.get("language"), self.config["exclude"]
        document = lookup.find_document(name, context, language, exclude=exclude)
        if not arguments.get("live"):
            return document
        if live := document.live():
            return live
        raise ToolError(_("%s is not published. Leave out live.") % document.label)


def _detail(document: Document) -> dict[str, Any]:
    content = document.content
    languages = document.siblings().exclude(state="archived").values_list("language", flat=True)
    preview_url = get_object_preview_url(content, document.language)
    details = {
        **document.kind.details(content),
        "languages": sorted(set(languages)),
        "url": document.kind.address(content),
        "edit_url": document.url,
        "preview_url": preview_url if preview_url != document.url else None,
        "locked_by": str(document.version.locked_by or ""),
        "slots": document.slots,
    }
    return document.summary() | limits.filled(details)
