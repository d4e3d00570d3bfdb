"""Gives a content tool's cards “Show on the page”."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext as _

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.cms.content.documents import Document
from aitools.cms.content.registry import get_kinds, owner_at
from aitools.cms.preview.drawing import draw_change, require_visible
from aitools.toolkit import Drawing, Showable, Side, Subject

# A change is labelled "Title (Language): part".
_DOCUMENT_LABEL = re.compile(r".*?\([^()]*\)(?=: |$)|.*", re.S)


class ShownOnPage(Showable):
    """For a `DocumentTool` that writes nothing but the database."""

    plan: Callable[..., Any]
    show: Callable[..., list[Change]]
    carry_out: Callable[..., Any]

    def plan_part(self, subject: Subject, arguments: dict[str, Any], context: ToolContext) -> Any:
        """A tool that writes many documents overrides this to plan only the subject's."""
        return self.plan(arguments, context)

    def subjects(self, changes: list[Change]) -> list[Subject]:
        owners = {kind.owner_model._meta.label_lower for kind in get_kinds().values()}
        groups = defaultdict(list)
        for change in changes:
            if change.language and change.target.partition(":")[0] in owners:
                groups[f"{change.target}/{change.language}"].append(change)
            elif not change.target and change.live is False:
                # A new draft. A picture that is stored along with it is live, and has no page.
                groups[f"{change.label}/{change.after}"].append(change)
        return [
            Subject(key, _DOCUMENT_LABEL.findall(str(own[0].label))[0], own, not own[0].target)
            for key, own in groups.items()
        ]

    def rehearse(
        self,
        subject: Subject,
        arguments: dict[str, Any],
        context: ToolContext,
        require_same: Callable[[list[Change]], None],
    ) -> Document:
        try:
            plan = self.plan_part(subject, arguments, context)
        except Denied:
            raise
        except ToolError as error:
            # It could be planned for the card, so it is the content that has changed.
            raise Conflict(str(error)) from error
        shown = [Change(**change.as_json()) for change in self.show(plan, context)]
        require_same([c for s in self.subjects(shown) if s.key == subject.key for c in s.changes])
        self.carry_out(plan, arguments, context)
        first = subject.changes[0]
        if subject.is_new:
            alike = (c for c in context.changes if (c.label, c.after) == (first.label, first.after))
            first = next(alike)
        return Document.current(_owner(first), first.language)

    def draw(
        self, subject: Subject, context: ToolContext, apply: Callable[[], Any], side: Side
    ) -> Drawing:
        before = None if subject.is_new else document_of(subject)
        if before and any(change.live for change in subject.changes):
            require_visible(before, context)
            before = before.live()
        return draw_change(context, before, apply, side)


def document_of(subject: Subject) -> Document | None:
    """The current version of a subject that is not new. None if it lacks the language so far."""
    return Document.load(_owner(subject.changes[0]), subject.changes[0].language)


def _owner(change: Change) -> Any:
    if found := owner_at(change.target):
        return found[1]
    raise Denied(_("The content is gone, or is hidden from you."))
