"""Base classes of the content tools."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, Generic, TypeVar

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from aitools import Change, Conflict, Tool, ToolContext, ToolError
from aitools.cms.content.documents import Document
from aitools.cms.content.lookup import find_document
from aitools.cms.content.registry import get_kinds, owner_at
from aitools.cms.editing import caches, history, publication, redirects, writing
from aitools.cms.editing.creation import undo_create
from aitools.cms.editing.edits import Edit
from aitools.cms.editing.format_1 import cards as format_1
from aitools.cms.editing.undoing import STILL_LIVE, EditUndo
from aitools.cms.known_addresses import known_to_site
from aitools.cms.limits import filled
from aitools.cms.preview.tools import ShownOnPage
from aitools.toolkit import lock_targets

STRING = {"type": "string"}
BOOLEAN = {"type": "boolean"}
NAME = {"type": ["string", "integer"]}
FIELDS = {"type": "object", "additionalProperties": True}

PlanT = TypeVar("PlanT")


def schema(*required: str, **properties: Any) -> dict[str, Any]:
    needed = {"required": list(required)} if required else {}
    return {"type": "object", "properties": properties, **needed}


def list_of(items: dict[str, Any]) -> dict[str, Any]:
    if items["type"] == "object":
        items = {**items, "additionalProperties": False}
    return {"type": "array", "items": items}


# Not every provider takes a schema that refers to itself, so the deeper levels are checked in code.
BLOCKS = list_of(
    schema("type", type=STRING, fields=FIELDS, children={"type": "array", "items": FIELDS})
)
EXCLUDE_OPTION = schema(
    exclude={
        "type": "array",
        "items": {"type": "integer", "minimum": 1},
        "default": [],
        "title": gettext_lazy("Excluded pages"),
        "description": gettext_lazy("Page ids. These pages and all below them are left out."),
    }
)


def allows_any(user: Any, action: str, *, but: str = "") -> bool:
    return any(kind.allows(user, action) for name, kind in get_kinds().items() if name != but)


class ContentTool(Tool):
    starts_enabled = True
    context_tool = "find_sentences"

    def has_permission(self, user: Any) -> bool:
        return user.is_staff

    def may_see(self, target: str, context: ToolContext) -> bool:
        if found := owner_at(target):
            return found[0].may_see(found[1], context)
        return super().may_see(target, context)


class ReadTool(ContentTool):
    read_only = True
    groups: Sequence[str] = ("Read content",)


class WriteTool(ContentTool):
    """Subclasses define `preview`, `write` and `take_back`, which run as the user in the CMS."""

    groups: Sequence[str] = ("Edit content",)

    def write(self, arguments: dict[str, Any], context: ToolContext) -> Any:
        raise NotImplementedError

    def take_back(self, changes: list[Change], context: ToolContext) -> str | None:
        raise NotImplementedError

    def run(self, arguments: dict[str, Any], context: ToolContext) -> Any:
        with history.assisting(context, clear_cache=self.config["clear_cache"]):
            return self.write(arguments, context)

    def undo(self, changes: list[Change], context: ToolContext) -> str | None:
        with history.assisting(context, clear_cache=self.config["clear_cache"]):
            return self.take_back(changes, context)

    def clear_caches(self, changes: list[Change]) -> None:
        caches.clear_for_changes(changes)

    def known_addresses(self, addresses: Sequence[str], context: ToolContext) -> Iterable[str]:
        return known_to_site(addresses, context)


class DocumentTool(WriteTool, Generic[PlanT]):
    """Plans a call once. The check against the approved card and the write both use that plan."""

    undoers: dict[str, Callable[[Document, Change, ToolContext], None]] = {
        "create": undo_create,
        "redirects": redirects.undo_redirects,
        "publish": publication.undo_publish,
        "unpublish": publication.undo_unpublish,
    }
    """By the "kind" in a change's `undo_data`, for all but edits."""
    has_format_1_wording = False
    """Whether a card of format 1 can be compared with a new one."""
    _planned: tuple[ToolContext, PlanT] | None = None

    def plan(self, arguments: dict[str, Any], context: ToolContext) -> PlanT:
        """Checks everything, and writes nothing."""
        raise NotImplementedError

    def show(self, plan: PlanT, context: ToolContext) -> list[Change]:
        raise NotImplementedError

    def carry_out(self, plan: PlanT, arguments: dict[str, Any], context: ToolContext) -> Any:
        raise NotImplementedError

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
        old_card = format_1.old_card(context)
        self._planned = context, self.plan(arguments, context)
        if old_card and not self.has_format_1_wording:
            format_1.require_untouched(context)
            return old_card
        return self.show(self._planned[1], context)

    def write(self, arguments: dict[str, Any], context: ToolContext) -> Any:
        if self._planned and self._planned[0] is context:
            return self.carry_out(self._planned[1], arguments, context)
        plan = self.plan(arguments, context)
        # No card was shown, so the core has had no targets to lock.
        lock_targets(change.target for change in self.show(plan, context))
        return self.carry_out(plan, arguments, context)

    def take_back(self, changes: list[Change], context: ToolContext) -> str | None:
        groups = list(self._by_document(changes, context))
        # Plain edits are all checked first, so that a large undo is refused before its first part.
        checked = {
            index: EditUndo.of(document, group, context)
            for index, (document, group) in enumerate(groups)
            if all(map(_is_edit, group))
        }
        for index, (document, group) in enumerate(groups):
            for change in (each for each in reversed(group) if not _is_edit(each)):
                self.undoers[change.undo_data["kind"]](document.reload(), change, context)
            if edits := list(filter(_is_edit, group)):
                (checked.get(index) or EditUndo.of(document.reload(), edits, context)).write(
                    context
                )
            context.checkpoint(index + 1, len(groups))
        return str(STILL_LIVE) if any(each.note == STILL_LIVE for each in context.changes) else None

    def _by_document(
        self, changes: list[Change], context: ToolContext
    ) -> Iterator[tuple[Document, list[Change]]]:
        """The last document first. A change without undo data needs no undoing."""
        undoable = [change for change in reversed(changes) if change.undo_data]
        for (target, language), group in groupby(undoable, _document_of):
            # Refusals name the page, so they are not for someone who has lost sight of it.
            found = owner_at(target)
            if not (found and found[0].may_see(found[1], context)):
                raise Conflict(_("The content is gone, or is hidden from you."))
            yield Document.current(found[1], language), list(group)[::-1]


class EditsTool(ShownOnPage, DocumentTool[writing.Plan]):
    """Makes edits to one draft, with the card, conflicts, trial render, caches and undo of any."""

    def has_permission(self, user: Any) -> bool:
        return allows_any(user, "change")

    def find_document(self, arguments: dict[str, Any], context: ToolContext) -> Document:
        return find_document(arguments["resource"], context, arguments.get("language"))

    def edits(self, document: Document, arguments: dict[str, Any]) -> Sequence[Edit]:
        raise NotImplementedError

    def plan(self, arguments: dict[str, Any], context: ToolContext) -> writing.Plan:
        document = self.find_document(arguments, context)
        plan = writing.plan_edits(document, self.edits(document, arguments), context)
        if not plan.changes:
            raise ToolError(_("Nothing would change."))
        return plan

    def show(self, plan: writing.Plan, context: ToolContext) -> list[Change]:
        return plan.changes

    def carry_out(
        self, plan: writing.Plan, arguments: dict[str, Any], context: ToolContext
    ) -> dict[str, Any]:
        written = writing.write_plan(plan, context)
        offer = publication.publish_offer(written.draft, context)
        for change in written.changes:
            context.record(change if change.live else replace(change, publish=offer))
        note = " ".join(change.note for change in plan.changes if change.note)
        outcome = {
            "block": "".join(written.blocks[:1]),
            "note": note,
            "edit_url": written.draft.url,
        }
        return written.draft.summary() | filled(outcome)


def _document_of(change: Change) -> tuple[str, str]:
    return change.target, change.language or change.undo_data["language"]


def _is_edit(change: Change) -> bool:
    return change.undo_data["kind"] in ("edit", "plugin")
