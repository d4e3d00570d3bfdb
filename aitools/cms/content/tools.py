"""Base classes of the content tools."""

from collections.abc import Callable, Sequence
from typing import Any

from cms.models import Page
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from djangocms_alias.models import Alias

from aitools import Change, Conflict, Tool, ToolContext
from aitools.cms.content import caches, history, publication, rights
from aitools.cms.content.documents import Document
from aitools.cms.content.edit_requests import ignored_blanks, requested_edits
from aitools.cms.content.edits import Edit, check_edits, undo_edit, write_edits
from aitools.cms.content.removal import undo_create
from aitools.tools.change import resolve_reference

STRING = {"type": "string"}
NAME = {"type": ["string", "integer"]}
PUBLISH_OPTION = {
    "type": "object",
    "properties": {
        "publish": {
            "type": "boolean",
            "default": False,
            "title": gettext_lazy("Publish at once"),
            "description": gettext_lazy(
                "The whole draft goes live with the edit, if the user may publish it."
            ),
        }
    },
}


def schema(*required: str, **properties: Any) -> dict[str, Any]:
    needed = {"required": list(required)} if required else {}
    return {"type": "object", "properties": properties, **needed}


def list_of(items: dict[str, Any]) -> dict[str, Any]:
    if items["type"] == "object":
        items = {**items, "additionalProperties": False}
    return {"type": "array", "items": items}


class ContentTool(Tool):
    starts_enabled = True

    def has_permission(self, user: Any) -> bool:
        return user.is_staff

    def may_see(self, target: str, context: ToolContext) -> bool:
        owner = resolve_reference(target)
        if isinstance(owner, Page):
            return rights.may_see_page(owner, context)
        if isinstance(owner, Alias):
            return rights.may_see_chunks(context.user)
        return super().may_see(target, context)


class ReadTool(ContentTool):
    read_only = True
    groups: Sequence[str] = ("Read content",)


class WriteTool(ContentTool):
    """Subclasses define `preview` and `write`."""

    groups = ("Edit content",)
    undoers: dict[str, Callable[[Change, ToolContext], None]] = {
        "edit": undo_edit,
        "create": undo_create,
        "publish": publication.undo_publish,
        "unpublish": publication.undo_unpublish,
    }
    """By the "kind" in a change's `undo_data`. A change without any needs no undoing."""

    def write(self, arguments: dict[str, Any], context: ToolContext) -> Any:
        raise NotImplementedError

    def run(self, arguments: dict[str, Any], context: ToolContext) -> Any:
        with history.assisting(context, clear_cache=self.config["clear_cache"]):
            return self.write(arguments, context)

    def undo(self, changes: list[Change], context: ToolContext) -> None:
        with history.assisting(context, clear_cache=self.config["clear_cache"]):
            self.take_back(changes, context)

    def take_back(self, changes: list[Change], context: ToolContext) -> None:
        for change in reversed(changes):
            if not change.undo_data:
                continue
            # Refusals name the page, so they are not for someone who has lost sight of it.
            owner = resolve_reference(change.target)
            if owner is None or not self.may_see(change.target, context):
                raise Conflict(_("The page or chunk is gone, or is hidden from you."))
            self.undoers[change.undo_data["kind"]](change, context)

    def clear_caches(self, changes: list[Change]) -> None:
        caches.clear_for_changes(changes)


class DraftTool(WriteTool):
    """Writes edits to drafts, and publishes those if its record says so."""

    config_schema = PUBLISH_OPTION

    def is_meant_to_go_live(self, document: Document) -> bool:
        return True

    def publishes(self, document: Document, context: ToolContext) -> bool:
        is_wanted = self.config["publish"] and self.is_meant_to_go_live(document)
        return is_wanted and publication.may_publish(document, context)

    def preview_publishing(self, document: Document, context: ToolContext) -> list[Change]:
        """What goes live besides the edits."""
        if not self.publishes(document, context):
            return []
        pending = publication.pending_changes(document, context)
        return [
            *pending,
            publication.publish_notice(document, publication.warnings(document, context)),
        ]

    def save(self, document: Document, edits: list[Edit], context: ToolContext) -> Document:
        if not self.publishes(document, context):
            offer = self.is_meant_to_go_live(document)
            return write_edits(document, edits, context, offer_publishing=offer)
        pending = publication.pending_changes(document, context)
        draft = write_edits(document, edits, context, live=True)
        return publication.publish_with(pending, draft, context)


class EditTool(DraftTool):
    """Edits the one page or chunk that `find_document` returns."""

    def find_document(self, arguments: dict[str, Any], context: ToolContext) -> Document:
        raise NotImplementedError

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
        document, edits = self._plan(arguments, context)
        live = self.publishes(document, context)
        changes = [edit.as_change(document, live=live) for edit in edits]
        return changes + self.preview_publishing(document, context)

    def write(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        document, edits = self._plan(arguments, context)
        saved = self.save(document, edits, context)
        result = {**saved.summary(), "changed": [edit.label(document) for edit in edits]}
        notes = [edit.note for edit in edits if edit.note]
        if kept := ignored_blanks(document, arguments):
            notes.append(_("%s stays. To clear it, give it alone.") % ", ".join(kept))
        if notes:
            result["note"] = " ".join(notes)
        return {**result, "edit_url": saved.url}

    def _plan(self, arguments: dict[str, Any], context: ToolContext) -> tuple[Document, list[Edit]]:
        document = self.find_document(arguments, context)
        document.require_editable(context)
        edits = requested_edits(document, arguments, context)
        check_edits(document, edits, context)
        return document, edits
