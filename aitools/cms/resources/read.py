from functools import partial
from typing import Any

from cms.models import PageContent, PageUrl
from cms.toolbar.utils import get_object_preview_url
from django.db.models import OuterRef, Q, Subquery
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from aitools import ToolContext, ToolError
from aitools.cms.content import lookup, paging
from aitools.cms.content.documents import Document
from aitools.cms.content.edits import FIELDS, TEXT_FIELDS
from aitools.cms.content.outline import outline
from aitools.cms.content.searching import containing
from aitools.cms.content.tools import NAME, STRING, ReadTool, list_of, schema

EXCLUDE_OPTION = schema(
    exclude={
        "type": "array",
        "items": {"type": "integer", "minimum": 1},
        "default": [],
        "title": gettext_lazy("Excluded pages"),
        "description": gettext_lazy("Page ids. These pages and all below them are left out."),
    }
)


class GetResources(ReadTool):
    name = "get_resources"
    description = gettext_lazy("Lists pages, and searches their titles, descriptions and text.")
    prompt = "List pages, or search their titles and text. parent lists the children of a page."
    parameters = schema(query=STRING, parent=NAME, language=STRING, offset=paging.OFFSET)
    config_schema = EXCLUDE_OPTION
    activity_label = gettext_lazy("Searching the pages…")
    done_label = gettext_lazy("Searched the pages")

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        exclude = self.config["exclude"]
        contents = lookup.visible_pages(context, exclude)
        if (parent := arguments.get("parent")) == lookup.TOP_LEVEL:
            contents = contents.filter(Q(page__parent=None) | Q(page__parent__is_home=True))
        elif parent:
            contents = contents.filter(
                page__parent=lookup.find_page(parent, context, None, exclude).owner
            )
        if query := arguments.get("query", "").strip().strip("*"):
            contents = containing(contents, query, TEXT_FIELDS)
        urls = PageUrl.objects.filter(page=OuterRef("page"), language=OuterRef("language"))
        contents = contents.annotate(live_path=Subquery(urls.values("path")))
        contents = contents.order_by("page__path", "language")
        describe = partial(self._describe, context)
        own = lookup.in_language(contents, arguments, context)
        found = paging.paged(own, arguments, describe)
        if found["results"] or arguments.get("language") or not query:
            return found
        # The words may be of another language than the one that the user is working in.
        if arguments.get("offset") and own.exists():
            return found
        return paging.paged(contents, arguments, describe)

    def _describe(self, context: ToolContext, contents: list[PageContent]) -> list[dict[str, Any]]:
        rows = []
        for content in contents:
            document = Document(content)
            context.record_read(document.target)
            details = {
                "url": _live_url(content, content.live_path),
                "edit_url": document.url,
                "parent": content.page.parent_id,
                "description": Truncator(content.meta_description or "").chars(160),
            }
            rows.append(document.summary() | paging.filled(details))
        return rows


class GetResourceDetail(ReadTool):
    name = "get_resource_detail"
    description = gettext_lazy("Reads pages: their fields, slots, plugins and links.")
    prompt = (
        "Read pages, each given by title, path or id. Returns the draft if there is one, "
        "unless live is true. Long pages come in parts."
    )
    parameters = schema(
        "resources",
        resources=list_of(NAME),
        language=STRING,
        live={"type": "boolean"},
        part={"type": "integer"},
    )
    config_schema = EXCLUDE_OPTION
    activity_label = gettext_lazy("Reading the page…")
    done_label = gettext_lazy("Read the page")

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        names = arguments["resources"]
        paging.check_batch(names)
        results: list[dict[str, Any]] = []
        for index, name in enumerate(names):
            document = self._find(name, arguments, context)
            detail = _detail(document) | outline(document, int(arguments.get("part") or 1))
            if results and paging.size_of([*results, detail]) > paging.result_budget():
                return {"results": results, "more": True, "ask_again_for": names[index:]}
            context.record_read(document.target)
            results.append(detail)
        return {"results": results}

    def _find(self, name: str | int, arguments: dict[str, Any], context: ToolContext) -> Document:
        language = arguments.get("language")
        document = lookup.find_page(name, context, language, self.config["exclude"])
        if not arguments.get("live"):
            return document
        if live := document.live():
            return live
        raise ToolError(_("%s is not published. Leave out live.") % document.label)


def _detail(document: Document) -> dict[str, Any]:
    content, page = document.content, document.owner
    languages = document.siblings().exclude(state="archived").values_list("language", flat=True)
    preview_url = get_object_preview_url(content, document.language)
    details = {
        **{name: getattr(content, name) for name in FIELDS},
        "parent": page.parent_id,
        "template": content.get_template(),
        "languages": sorted(set(languages)),
        "url": _live_url(content, page.get_path(document.language, fallback=False)),
        "edit_url": document.url,
        "preview_url": preview_url if preview_url != document.url else None,
        "locked_by": str(document.version.locked_by or ""),
        "slots": document.slots,
    }
    return document.summary() | paging.filled(details)


def _live_url(content: PageContent, path: str | None) -> str | None:
    return None if path is None else PageUrl(path=path).get_absolute_url(content.language)
