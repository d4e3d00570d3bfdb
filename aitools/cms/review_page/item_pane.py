"""The document on the right: its texts beside their sources, its flags and its differences."""

from functools import partial
from typing import Any

from aitools import Change, ToolContext, ToolError
from aitools.api import Refused
from aitools.cms.change_sets import review
from aitools.cms.change_sets.models import ChangeItem
from aitools.cms.change_sets.tasks import task_of, work_on
from aitools.cms.content.documents import language_name
from aitools.cms.preview.drawing import draw_change
from aitools.cms.review_page.corrections import Correction
from aitools.cms.review_page.item_list import TICKABLE
from aitools.toolkit import PagePreview, readable_text, shown_change

State = ChangeItem.State


def pane_of(item: ChangeItem, context: ToolContext) -> dict[str, Any]:
    """For item.html. Looking at an item is what finds out that its page has changed."""
    user, flags = context.user, [flag["message"] for flag in item.flags if "key" not in flag]
    work, changes, picture = work_on(item, context), [], ""
    try:
        review.refresh(item, user=user)
        picture, changes = work.picture(), review.changes_of(item, user=user)
    except (Refused, ToolError) as refusal:
        flags.append(str(refusal))
    document = work.written()
    return {
        "flags": list(dict.fromkeys(flags)),
        "texts": [_row(item, text) for text in review.texts_of(item)],
        "changes": [shown_change(change) for change in changes],
        "picture": picture,
        "url": document.url if document else "",
        "source_language": item.source_language and language_name(item.source_language),
        "language": language_name(item.language),
        "can_be_shown": can_be_shown(item),
        "can_tick": item.state in TICKABLE,
        "can_correct": item.state in (State.READY, State.FLAGGED),
        "can_ask_again": item.state in (State.READY, State.FLAGGED, State.SKIPPED),
    }


def can_be_shown(item: ChangeItem) -> bool:
    has_page = not task_of(item.change_set).is_live_at_once
    return has_page and item.state in (State.READY, State.APPLIED)


def previews_of(item: ChangeItem, context: ToolContext) -> list[PagePreview]:
    """It is compared with what visitors see, so the marks also show what the draft held already."""
    if not can_be_shown(item):
        return []
    current = work_on(item, context).written()
    before = current and (current.live() or (None if item.is_written else current))
    write = partial(review.write_item, item, context)
    return [PagePreview(item.label, partial(draw_change, context, before, write))]


def _row(item: ChangeItem, text: review.Text) -> dict[str, Any]:
    plain = readable_text if text.format == "html" else str
    format: Any = text.format
    change = Change(label=text.label, before=text.before, after=text.after, format=format)
    return {
        "text": text,
        "source": "" if text.source == text.before else plain(text.source),
        "before": plain(text.before),
        "after": plain(text.after or ""),
        "diff": shown_change(change)["diff"] if text.before and text.after is not None else None,
        "correction": Correction(item, text),
    }
