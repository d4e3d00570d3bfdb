"""The pages of a card, each with the waiting calls that change it."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from aitools.calls import conflicts, outcomes
from aitools.calls.path import readmit
from aitools.exceptions import Conflict
from aitools.models import Call
from aitools.preview.rehearsal import scratch_caches
from aitools.preview.subjects import Drawing, Showable, Side, Subject
from aitools.preview.viewer import PagePreview
from aitools.runs.execution import caller_of_call
from aitools.tools.context import ToolContext
from aitools.tools.registry import get_registry


@dataclass(frozen=True)
class _Part:
    """What one call does to one page."""

    call: Call
    subject: Subject
    unticked: list[str]


def subjects_of(call: Call) -> list[Subject]:
    tool_class = get_registry().classes.get(call.tool_class)
    if not (tool_class and issubclass(tool_class, Showable)):
        return []
    return tool_class().subjects(call.get_preview())


def previews_of(calls: Iterable[Call], unticked: Mapping[int, list[str]]) -> list[PagePreview]:
    """`unticked` has the keys of the changes to leave out, by call."""
    pages = defaultdict(list)
    for call in calls:
        for subject in subjects_of(call):
            part = _Part(call, subject, unticked[call.pk])
            pages[subject.key, call.pk if subject.is_new else None].append(part)
    return [PagePreview(parts[0].subject.label, partial(_draw, parts)) for parts in pages.values()]


def _draw(parts: list[_Part], side: Side) -> Drawing:
    # Even asking for rights fills a cache.
    with scratch_caches():
        admitted = [(part, *_admit(part)) for part in parts]

    def apply() -> Any:
        return [_rehearse(*each) for each in admitted][-1]

    part, tool, context = admitted[0]
    return tool.draw(part.subject, context, apply, side)


def _admit(part: _Part) -> tuple[Any, ToolContext]:
    offer, context = readmit(part.call, caller_of_call(part.call))
    return offer.tool, context


def _rehearse(part: _Part, tool: Showable, context: ToolContext) -> Any:
    call = context.approved = copy.copy(part.call)
    call.preview = [change.as_json() for change in part.subject.changes]
    call.unticked = part.unticked
    context.selected = frozenset(c.key for c in part.subject.changes).difference(part.unticked)
    require_same = partial(conflicts.require_same, call)
    try:
        written = tool.rehearse(part.subject, copy.deepcopy(call.arguments), context, require_same)
    except Conflict as conflict:
        message = _("“%s” has changed since this was proposed, so it cannot be approved as it is.")
        raise Conflict(message % part.subject.label) from conflict
    # The next call's check reads from this row what its sibling has changed.
    outcomes.set_changes(call, context)
    Call.objects.filter(pk=call.pk).update(changes=call.changes)
    return written
