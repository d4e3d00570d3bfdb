"""Finds what differs between two versions, and marks it in their rendered HTML."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from html.parser import HTMLParser
from itertools import accumulate
from typing import Any

from django.utils.html import VOID_ELEMENTS, escape

from aitools.cms.content.blocks import digest
from aitools.cms.content.documents import Document

MARK = "data-aitools-changed"


@dataclass(frozen=True)
class Snapshot:
    """All that is compared of a version, read while the database still holds it."""

    blocks: dict[int, str]
    """A digest of each block's content and nesting, by its plugin, in reading order."""
    bodies: dict[int, tuple[str, str]]
    """The stamp and the HTML of each text block."""
    fields: dict[str, str]
    """Its own texts, as a template would print them."""
    settings: str

    @classmethod
    def of(cls, document: Document | None) -> "Snapshot":
        if document is None:
            return cls({}, {}, {}, "")
        blocks = document.tree().values()
        units = map(document.field_text, document.kind.fields)
        return cls(
            {
                b.plugin.pk: digest([b.stamp, b.state, b.slot, b.parent and b.parent.stamp])
                for b in blocks
            },
            {b.plugin.pk: (b.stamp, b.values["body"]) for b in blocks if b.is_text},
            {u.path.field: u.value if u.format == "html" else escape(u.value) for u in units},
            digest([values for __, values in document.own_rows()]),
        )


class Marks:
    """Marks what `shown` has and `other` lacks, or has elsewhere."""

    def __init__(self, shown: Snapshot, other: Snapshot) -> None:
        self.shown, self.other = shown, other
        plugins = list(shown.blocks)
        unmatched = _unmatched(list(shown.blocks.values()), list(other.blocks.values()))
        self.changed = {plugins[index] for index in unmatched}

    def in_block(self, plugin: Any, html: str) -> str:
        if plugin.pk not in self.changed:
            return html
        pieces = _pieces(html)
        return _marked(html, [pieces[index] for index in self._within(plugin.pk, len(pieces))])

    def in_page(self, html: str) -> str:
        """Own fields are marked wherever the template prints one as all of an element's content."""
        head, start, body = html.partition("<body")
        values = {v.strip() for k, v in self.shown.fields.items() if v != self.other.fields.get(k)}
        for value in filter(None, values):
            marked = _marked(value, _pieces(value)).replace("\\", r"\\")
            body = re.sub(rf"(>\s*){re.escape(value)}(?=\s*<)", rf"\g<1>{marked}", body)
        return head + start + body

    def _within(self, pk: int, count: int) -> list[int]:
        """Of a text, only the paragraphs that differ, if they can be told."""
        stamp, body = self.shown.bodies.get(pk, ("", ""))
        own, others = (
            [text[start:end] for start, end, __ in _pieces(text)]
            for text in (body, dict(self.other.bodies.values()).get(stamp, ""))
        )
        return (len(own) == count and _unmatched(own, others)) or list(range(count))


def _unmatched(own: list[str], others: list[str]) -> list[int]:
    steps = SequenceMatcher(None, own, others).get_opcodes()
    return [
        index for tag, start, end, *__ in steps if tag != "equal" for index in range(start, end)
    ]


Piece = tuple[int, int, str]
"""Where an outermost element or text starts and ends, with the element's name."""


def _marked(html: str, pieces: list[Piece]) -> str:
    """An attribute and no wrapper, because a site's styles count on what is inside what."""
    parts, done = [], 0
    for start, end, tag in pieces:
        if tag:
            cut = start + len(tag) + 1
            parts += [html[done:cut], f" {MARK}", html[cut:end]]
        else:
            parts += [html[done:start], f"<span {MARK}>", html[start:end], "</span>"]
        done = end
    return "".join(parts) + html[done:]


def _pieces(html: str) -> list[Piece]:
    starts = _Outermost(html).starts
    ends = [*(start for start, __ in starts[1:]), len(html)]
    found = ((start, end, tag) for (start, tag), end in zip(starts, ends, strict=False))
    return [
        (start, start + len(text), tag)
        for start, end, tag in found
        if (text := html[start:end].rstrip())
    ]


class _Outermost(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.starts: list[tuple[int, str]] = []
        self._open: list[str] = []
        self._lines = [0, *accumulate(len(line) + 1 for line in html.split("\n"))]
        self.feed(html)
        self.close()

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        self._note(tag)
        if tag not in VOID_ELEMENTS:
            self._open.append(tag)

    def handle_endtag(self, tag: str) -> None:
        while tag in self._open and self._open.pop() != tag:
            pass

    def handle_data(self, data: str) -> None:
        self._note("")

    def _note(self, tag: str) -> None:
        if not self._open:
            line, column = self.getpos()
            self.starts.append((self._lines[line - 1] + column, tag))
