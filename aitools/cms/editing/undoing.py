"""Takes a call's edits of one document back, in its draft."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext_lazy
from djangocms_versioning.constants import DRAFT, PUBLISHED, UNPUBLISHED

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.cms.content.documents import Document
from aitools.cms.editing import writing
from aitools.cms.editing.format_1 import undo_data as format_1
from aitools.cms.editing.inverses import inverse_edits
from aitools.cms.editing.publication import publish_offer

STILL_LIVE = gettext_lazy("Visitors still see the change until this draft is published.")


@dataclass(frozen=True)
class EditUndo:
    plan: writing.Plan
    opened_draft: bool
    was_released: bool
    """The draft that the edits went to has been published since."""

    @classmethod
    def of(cls, document: Document, changes: Sequence[Change], context: ToolContext) -> "EditUndo":
        """Raises Conflict or Denied if they cannot be taken back. It writes nothing."""
        is_old = changes[0].undo_data["version"] == 1
        edits = (format_1.inverse_edits if is_old else inverse_edits)(document, changes)
        try:
            plan = writing.plan_edits(document, edits, context)
        except (Conflict, Denied):
            raise
        except ToolError as error:
            raise Conflict(f"{document.label}: {error}") from error
        written_to = changes[0].undo_data.get("content", document.content.pk)
        was_released = document.state != DRAFT or written_to != document.content.pk
        return cls(plan, any(each.undo_data["opened_draft"] for each in changes), was_released)

    def write(self, context: ToolContext) -> None:
        """Archives a draft that the call had opened, if that is left as it began."""
        written = writing.write_plan(self.plan, context)
        draft = written.draft
        links: dict[str, Any] = {}
        if (
            self.opened_draft
            and (earlier := _last_released(draft))
            and earlier.fingerprint == draft.fingerprint
        ):
            draft.require(draft.version.check_archive, context)
            draft.version.archive(context.user)
            links = {"url": earlier.url}
        elif self.was_released and draft.live():
            links = {"publish": publish_offer(draft, context), "note": STILL_LIVE}
        for change in written.changes:
            own = {"url": links.get("url", change.url)} if change.live else links
            context.record(replace(change, undo_data={}, **own))


def _last_released(draft: Document) -> Document | None:
    released = draft.siblings().filter(language=draft.language, state__in=(PUBLISHED, UNPUBLISHED))
    content = released.order_by("pk").last()
    return Document(content) if content else None
