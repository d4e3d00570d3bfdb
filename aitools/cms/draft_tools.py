"""Base classes of the tools that edit drafts, and may publish them at once."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from aitools import Change, Conflict, ToolContext, ToolError
from aitools.cms.content.documents import Document
from aitools.cms.editing import redirects, writing
from aitools.cms.editing.edit_arguments import ignored_blanks, requested_edits
from aitools.cms.editing.edits import Edit
from aitools.cms.editing.publication import Publication, may_publish, publish_offer
from aitools.cms.limits import filled
from aitools.cms.preview.tools import ShownOnPage
from aitools.cms.tool_base import DocumentTool, PlanT


@dataclass(frozen=True)
class Destination:
    """Where one document's edits go."""

    publication: Publication | None = None
    """Set if they go live at once, with all else that the draft holds."""
    offers_publishing: bool = True

    def shown(self, changes: Sequence[Change]) -> list[Change]:
        if not self.publication:
            return list(changes)
        return [*(replace(change, live=True) for change in changes), *self.publication.changes()]

    def write(self, plan: writing.Plan, context: ToolContext) -> Document:
        if self.publication and plan.document.reload().fingerprint != plan.document.fingerprint:
            raise Conflict(_("%s has been changed since.") % plan.document.label)
        may_move = any(change.live for change in plan.changes)
        with redirects.following(plan.document, context) if may_move else nullcontext():
            written = writing.write_plan(plan, context)
            is_offered = self.offers_publishing and not self.publication
            offer = publish_offer(written.draft, context) if is_offered else None
            for change in written.changes:
                is_live = bool(change.live or self.publication)
                context.record(replace(change, live=is_live, publish=None if is_live else offer))
        return self.publication.write(context, written.draft) if self.publication else written.draft


class DraftTool(ShownOnPage, DocumentTool[PlanT]):
    config_schema = {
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
    has_format_1_wording = True

    def destination(self, document: Document, context: ToolContext) -> Destination:
        if self.config["publish"] and may_publish(document, context):
            return Destination(Publication.of(document, context))
        return Destination()


class EditTool(DraftTool[tuple[writing.Plan, Destination]]):
    """Edits the one document that `find_document` returns."""

    def find_document(self, arguments: dict[str, Any], context: ToolContext) -> Document:
        raise NotImplementedError

    def edits(
        self, document: Document, arguments: dict[str, Any], context: ToolContext
    ) -> list[Edit]:
        return requested_edits(document, arguments, context)

    def plan(
        self, arguments: dict[str, Any], context: ToolContext
    ) -> tuple[writing.Plan, Destination]:
        document = self.find_document(arguments, context)
        document.require_editable(context)
        plan = writing.plan_edits(document, self.edits(document, arguments, context), context)
        if not plan.changes:
            raise ToolError(_("Nothing would change: it already reads like that."))
        return plan, self.destination(document, context)

    def show(self, plan: tuple[writing.Plan, Destination], context: ToolContext) -> list[Change]:
        return plan[1].shown(plan[0].changes)

    def carry_out(
        self,
        plan: tuple[writing.Plan, Destination],
        arguments: dict[str, Any],
        context: ToolContext,
    ) -> dict[str, Any]:
        edits, destination = plan
        may_move = destination.publication or any(change.live for change in edits.changes)
        addresses = may_move and redirects.Readdressing(edits.document.owner, context.site_id)
        saved, prefix = destination.write(edits, context), f"{edits.document.label}: "
        notes = [change.note for change in edits.changes if change.note]
        if kept := ignored_blanks(edits.document, arguments):
            notes.append(_("%s stays. To clear it, give it alone.") % ", ".join(kept))
        changed = [change.label.removeprefix(prefix) for change in edits.changes]
        details = {"changed": changed, "note": " ".join(notes), "edit_url": saved.url}
        links = redirects.corrections(addresses.moves(), context) if addresses else {}
        return saved.summary() | filled(details) | links
