"""Lets the cards that waited under format 1 be approved, although cards now read differently."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from operator import eq

from django.utils.translation import gettext as _

from aitools import Change, Conflict, ToolContext
from aitools.cms.content.blocks import Path
from aitools.cms.content.documents import Document
from aitools.cms.content.registry import owner_at
from aitools.cms.text.matching import Splice, spliced
from aitools.toolkit import resolve_reference


def old_card(context: ToolContext) -> list[Change] | None:
    """The card that was approved, if it is of format 1.

    Its addresses were positions, so with a gap in those they could now mean other blocks.
    """
    call = context.approved
    if not call or not call.preview or "basis" in call.preview[0]:
        return None
    for document in _documents(call.targets):
        if any(at != f"{b.slot}:{b.plugin.position}" for at, b in document.tree().items()):
            raise _stale(document)
    return call.get_preview()


def require_untouched(context: ToolContext) -> None:
    """Raise Conflict if anything on the approved card has been written since it was made."""
    call = context.approved
    for document in _documents(call.targets) if call else ():
        times = [document.version.modified, getattr(document.owner, "changed_date", None)]
        times += [getattr(document.content, "changed_date", None)]
        times += [block.plugin.changed_date for block in document.tree().values()]
        if call and max(filter(None, times)) > call.created_at:
            raise _stale(document)


def ticked_texts(
    card: list[Change], context: ToolContext
) -> Iterator[tuple[Document, dict[Path, str]]]:
    """A replacement as its card has it. Each tick box there holds a whole text with one match."""
    splices: dict[tuple[str, str], dict[tuple[str, str], list[Splice]]] = defaultdict(dict)
    for change in card:
        if change.key and context.is_selected(change.key):
            target, language, place = change.key.split("/")[:3]
            start = _shared(change.before, change.after)
            end = _shared(change.before[start:][::-1], change.after[start:][::-1])
            piece = start, len(change.before) - end, change.after[start : len(change.after) - end]
            splices[target, language].setdefault((place, change.before), []).append(piece)
    for (target, language), texts in splices.items():
        document, values = Document.current(resolve_reference(target), language), {}
        now = {str(unit.path): unit for unit in document.texts()}
        for (place, before), pieces in texts.items():
            if place not in now or now[place].value != before:
                raise _stale(document)
            values[now[place].path] = spliced(before, pieces)
        yield document, values


def _shared(one: str, other: str) -> int:
    """The length of what both begin with."""
    return sum(takewhile(bool, map(eq, one, other)))


def _documents(targets: list[str]) -> Iterator[Document]:
    for kind, owner in filter(None, map(owner_at, targets)):
        yield from Document.read_all(kind.current().filter(**{kind.owner_field: owner}))


def _stale(document: Document) -> Conflict:
    return Conflict(_("%s has been changed since.") % document.label)
