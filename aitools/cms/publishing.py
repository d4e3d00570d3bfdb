"""The tools that take pages and chunks live and offline."""

from collections import defaultdict
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from djangocms_versioning.constants import DRAFT, PUBLISHED, UNPUBLISHED

from aitools import Change, ToolContext, ToolError
from aitools.cms.content import publication
from aitools.cms.content.documents import Document
from aitools.cms.content.lookup import ALL_LANGUAGES, find_chunk, find_page
from aitools.cms.content.paging import check_batch, filled
from aitools.cms.content.tools import NAME, STRING, WriteTool, list_of, schema

_WHEN = 'Only when the user asks, and after the edits are done. language can be "all".'


class _OfPages(WriteTool):
    groups = ("Publish content",)
    parameters = schema("resources", resources=list_of(NAME), language=STRING)
    permissions = ["cms.change_page", "cms.publish_page"]


class _OfChunks(WriteTool):
    groups = ("Publish content",)
    parameters = schema("names", names=list_of(NAME), language=STRING)
    # Versioning asks no more than this of whoever publishes an alias.
    permissions = ["djangocms_alias.change_aliascontent"]


def _named(arguments: dict[str, Any], context: ToolContext) -> list[Document]:
    key, find = ("resources", find_page) if "resources" in arguments else ("names", find_chunk)
    check_batch(arguments[key])
    if (language := arguments.get("language")) == ALL_LANGUAGES:
        documents = [find(name, context) for name in arguments[key]]
        others = [Document(content) for each in documents for content in each.translations()]
        # A translation that someone took offline is not one of the drafts that are meant.
        documents += [each for each in others if each.state != UNPUBLISHED]
    else:
        documents = [find(name, context, language) for name in arguments[key]]
    distinct = {(document.target, document.language): document for document in documents}
    # Parents first: a page gets its address from theirs.
    return sorted(distinct.values(), key=lambda each: each.owner.depth if each.is_page else 0)


def _other_drafts(documents: list[Document]) -> dict[str, Any]:
    """Most calls publish one language, and the user may well have meant all."""
    ids = defaultdict(list)
    for document in documents:
        for language in (
            document.translations().filter(state=DRAFT).values_list("language", flat=True)
        ):
            ids[language].append(document.owner.pk)
    return filled({"still_drafts_in_other_languages": dict(ids)})


class _Publish(WriteTool):
    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
        changes = []
        for document in self._drafts(arguments, context):
            changes += publication.pending_changes(document, context)
            warnings = publication.warnings(document, context)
            changes.append(publication.publish_notice(document, warnings))
        return changes

    def write(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        results = []
        for document in self._drafts(arguments, context):
            warning = " ".join(publication.warnings(document, context))
            published = publication.publish(document.reload(), context)
            url = published.content.get_absolute_url() if published.is_page else None
            results.append(published.summary() | filled({"url": url, "warning": warning}))
        return {"published": results, **_other_drafts(_named(arguments, context))}

    def _drafts(self, arguments: dict[str, Any], context: ToolContext) -> list[Document]:
        named = _named(arguments, context)
        if not (drafts := [each for each in named if each.state != PUBLISHED]):
            message = _("There is no draft to publish in this language: it is live as it is.")
            raise ToolError(message, **_other_drafts(named))
        for draft in drafts:
            publication.check_publish(draft, context)
        return drafts


class _Unpublish(WriteTool):
    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
        return [publication.unpublish_notice(live) for live in self._live(arguments, context)]

    def write(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        documents = [
            publication.unpublish(live, context) for live in self._live(arguments, context)
        ]
        return {"unpublished": [document.summary() for document in documents]}

    def _live(self, arguments: dict[str, Any], context: ToolContext) -> list[Document]:
        versions = [live for each in _named(arguments, context) if (live := each.live())]
        if not versions:
            raise ToolError(_("There is nothing to unpublish: it is not live."))
        for live in versions:
            live.require(live.version.check_unpublish, context)
        return versions


class PublishResource(_Publish, _OfPages):
    name = "publish_resource"
    description = gettext_lazy("Publishes the drafts of pages.")
    prompt = f"Publish the drafts of pages. {_WHEN}"
    activity_label = gettext_lazy("Publishing the page…")
    done_label = gettext_lazy("Published the page")


class PublishChunk(_Publish, _OfChunks):
    name = "publish_chunk"
    description = gettext_lazy("Publishes the drafts of chunks (aliases).")
    prompt = f"Publish the drafts of chunks. {_WHEN}"
    activity_label = gettext_lazy("Publishing the chunk…")
    done_label = gettext_lazy("Published the chunk")


class UnpublishResource(_Unpublish, _OfPages):
    name = "unpublish_resource"
    description = gettext_lazy("Takes pages off the live site. Their content is kept.")
    prompt = "Take pages off the live site. Their content is kept."
    activity_label = gettext_lazy("Unpublishing the page…")
    done_label = gettext_lazy("Unpublished the page")


class UnpublishChunk(_Unpublish, _OfChunks):
    name = "unpublish_chunk"
    description = gettext_lazy("Takes chunks (aliases) off the live site. Their content is kept.")
    prompt = "Take chunks off the live site. Their content is kept."
    activity_label = gettext_lazy("Unpublishing the chunk…")
    done_label = gettext_lazy("Unpublished the chunk")
