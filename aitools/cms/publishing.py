"""The tools that take content live and offline."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from djangocms_versioning.constants import DRAFT, PUBLISHED, UNPUBLISHED

from aitools import Change, ToolContext, ToolError
from aitools.cms.content.documents import Document
from aitools.cms.content.lookup import ALL_LANGUAGES, find_document
from aitools.cms.editing import publication, redirects, trial
from aitools.cms.editing.publication import Publication
from aitools.cms.grounding import intent
from aitools.cms.limits import MAX_BATCH, MAX_DOCUMENTS, check_batch, filled
from aitools.cms.preview.tools import ShownOnPage, document_of
from aitools.cms.tool_base import NAME, STRING, DocumentTool, WriteTool, allows_any, list_of, schema
from aitools.toolkit import Subject

_WHEN = 'Only when the user asks, and after the edits are done. language can be "all".'


class _OfResources(WriteTool):
    groups = ("Publish content",)
    parameters = schema("resources", resources=list_of(NAME), language=STRING)

    def has_permission(self, user: Any) -> bool:
        return allows_any(user, "publish", but="chunk")


class _OfChunks(WriteTool):
    groups = ("Publish content",)
    parameters = schema("names", names=list_of(NAME), language=STRING)
    # Versioning asks no more than this of whoever publishes an alias.
    permissions = ["djangocms_alias.change_aliascontent"]


def _named(arguments: dict[str, Any], context: ToolContext) -> list[Document]:
    key, kind = ("resources", "") if "resources" in arguments else ("names", "chunk")
    check_batch(arguments[key], MAX_DOCUMENTS)
    is_all = arguments.get("language") == ALL_LANGUAGES
    language = None if is_all else arguments.get("language")
    documents = [find_document(name, context, language, kind=kind) for name in arguments[key]]
    if is_all:
        others = [Document(content) for each in documents for content in each.translations()]
        # A translation that someone took offline is not one of the drafts that are meant.
        documents += [each for each in others if each.state != UNPUBLISHED]
    distinct = {(document.target, document.language): document for document in documents}
    # Parents first: a page gets its address from theirs.
    return sorted(distinct.values(), key=lambda each: getattr(each.owner, "depth", 0))


def _other_drafts(documents: list[Document]) -> dict[str, Any]:
    """Most calls publish one language, and the user may well have meant all."""
    names = defaultdict(list)
    for document in documents[:MAX_BATCH]:
        for language in (
            document.translations().filter(state=DRAFT).values_list("language", flat=True)
        ):
            names[language].append(document.reference)
    return filled({"still_drafts_in_other_languages": dict(names)})


def _listed(key: str, results: list[dict[str, Any]]) -> dict[str, Any]:
    return {key: results[:MAX_BATCH]} | filled({f"more_{key}": len(results[MAX_BATCH:])})


class _Publish(ShownOnPage, DocumentTool[list[Publication]]):
    writes_in_parts = True

    def plan(self, arguments: dict[str, Any], context: ToolContext) -> list[Publication]:
        named = _named(arguments, context)
        if not (drafts := [each for each in named if each.state != PUBLISHED]):
            message = _("There is no draft to publish in this language: it is live as it is.")
            raise ToolError(message, **_other_drafts(named))
        coming: dict[str, set[str]] = {}
        for draft in drafts:
            coming.setdefault(draft.language, set()).add(draft.target)
            publication.check_publish(draft, context)
            # A card for a draft that cannot go live would be in vain. The write checks again.
            if not context.approved:
                trial.require_renders(draft, context)
        return [Publication.of(draft, context, coming[draft.language]) for draft in drafts]

    def plan_part(
        self, subject: Subject, arguments: dict[str, Any], context: ToolContext
    ) -> list[Publication]:
        draft = document_of(subject)
        if draft is None or draft.state == PUBLISHED:
            return []
        publication.check_publish(draft, context)
        return [Publication.of(draft, context)]

    def show(self, plan: list[Publication], context: ToolContext) -> list[Change]:
        return [change for each in plan for change in each.changes()]

    def known_addresses(self, addresses: Sequence[str], context: ToolContext) -> Sequence[str]:
        """All that the card shows is in the site's drafts."""
        return addresses

    def carry_out(
        self, plan: list[Publication], arguments: dict[str, Any], context: ToolContext
    ) -> dict[str, Any]:
        results = []
        moves: dict[str, str] = {}
        for done, each in enumerate(plan, 1):
            old = each.document.kind.address_given_up(each.document.content)
            published = each.write(context)
            url = published.kind.address(published.content) if done <= MAX_BATCH else ""
            moves |= {old: url} if old and url else {}
            results.append(
                published.summary() | filled({"url": url, "warning": " ".join(each.warnings)})
            )
            context.checkpoint(done, len(plan))
        others = _other_drafts([each.document for each in plan])
        return _listed("published", results) | others | redirects.corrections(moves, context)


class _Unpublish(DocumentTool[list[Document]]):
    writes_in_parts = True
    has_format_1_wording = True

    def plan(self, arguments: dict[str, Any], context: ToolContext) -> list[Document]:
        versions = [live for each in _named(arguments, context) if (live := each.live())]
        if not versions:
            raise ToolError(_("There is nothing to unpublish: it is not live."))
        for live in versions:
            live.require(live.version.check_unpublish, context)
        return versions

    def show(self, plan: list[Document], context: ToolContext) -> list[Change]:
        return [publication.unpublish_notice(live) for live in plan]

    def carry_out(
        self, plan: list[Document], arguments: dict[str, Any], context: ToolContext
    ) -> dict[str, Any]:
        results = []
        for done, live in enumerate(plan, 1):
            results.append(publication.unpublish(live, context).summary())
            context.checkpoint(done, len(plan))
        return _listed("unpublished", results)


class PublishResource(_Publish, _OfResources):
    name = "publish_resource"
    description = gettext_lazy("Publishes the drafts of pages and posts.")
    prompt = f"Publish the drafts of pages or posts. {_WHEN}"
    activity_label = gettext_lazy("Publishing the page…")
    done_label = gettext_lazy("Published the page")

    def get_choices(self, context: ToolContext) -> dict[str, list[Any]]:
        return intent.for_publishing(context)


class PublishChunk(_Publish, _OfChunks):
    name = "publish_chunk"
    description = gettext_lazy("Publishes the drafts of chunks (aliases).")
    prompt = f"Publish the drafts of chunks. {_WHEN}"
    activity_label = gettext_lazy("Publishing the alias…")
    done_label = gettext_lazy("Published the alias")


class UnpublishResource(_Unpublish, _OfResources):
    name = "unpublish_resource"
    description = gettext_lazy("Takes pages and posts off the live site. Their content is kept.")
    prompt = "Take pages or posts off the live site. Their content is kept."
    activity_label = gettext_lazy("Unpublishing the page…")
    done_label = gettext_lazy("Unpublished the page")


class UnpublishChunk(_Unpublish, _OfChunks):
    name = "unpublish_chunk"
    description = gettext_lazy("Takes chunks (aliases) off the live site. Their content is kept.")
    prompt = "Take chunks off the live site. Their content is kept."
    activity_label = gettext_lazy("Unpublishing the alias…")
    done_label = gettext_lazy("Unpublished the alias")
