"""Cuts a document into the sentences, headings, table rows and labels that a person would name."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from django.utils.translation import override

from aitools.cms.content.blocks import TextUnit
from aitools.cms.content.documents import Document
from aitools.cms.text.markup import EMBEDDED, Folded

TEXT, HEADING, ALT_TEXT = "text", "heading", "alt text"
LONGEST = 400
# A cell does not end a line: “€390” means nothing without the rest of its row.
_LINE_END = re.compile(
    r"</?(?:p|div|h[1-6]|li|tr|br|dt|dd|blockquote|pre|(?:fig)?caption)(?:[\s/][^<>]*+)?>", re.I
)
# Not after “14.” or “Dr.”, which a capital follows in the middle of a sentence.
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\s\d\.)(?<!\s\d\d\.)(?<!\b[^\W\d]\.)(?<!\b[A-Z][a-z]\.) (?![a-z\d])"
    rf"|(?<=[\u3002\uff01\uff1f])|{EMBEDDED}"
)


@dataclass(frozen=True, eq=False)
class Sentence:
    document: Document
    unit: TextUnit
    span: tuple[int, int]
    """Where its line is in the unit's value."""
    text: str
    role: str
    """What it is on the page, in English: “text”, “heading”, “title”, “link / button”."""
    under: str = ""
    """The heading above it."""


def sentences_of(document: Document) -> Iterator[Sentence]:
    """In reading order."""
    heading, slot = "", ""
    for unit in document.texts():
        if slot != (slot := unit.path.block.partition(":")[0]):
            heading = ""
        own_role = _role(document, unit)
        for span, is_heading in _lines(unit):
            role = HEADING if is_heading else own_role
            for text in _split(unit.value[slice(*span)], unit, role):
                yield Sentence(document, unit, span, text, role, "" if role == HEADING else heading)
                heading = text if role == HEADING else heading


def plain(text: str) -> str:
    """As a sentence's `text` is spelt: with straight quotes and single spaces."""
    return Folded(text, "plain").text.strip()


def _role(document: Document, unit: TextUnit) -> str:
    if not unit.path.block:
        return unit.path.field.replace("_", " ")
    if "head" in unit.path.field:
        return HEADING
    if unit.format == "html":
        return TEXT
    with override("en"):
        name = document.tree()[unit.path.block].name.lower()
    return f"{name} {ALT_TEXT}" if re.search(r"(?<![a-z])alt(?![a-z])", unit.path.field) else name


def _lines(unit: TextUnit) -> Iterator[tuple[tuple[int, int], bool]]:
    start, is_heading = 0, False
    for end in _LINE_END.finditer(unit.value) if unit.format == "html" else ():
        yield (start, end.start()), is_heading
        start, is_heading = end.end(), end[0][1] in "hH"
    yield (start, len(unit.value)), is_heading


def _split(line: str, unit: TextUnit, role: str) -> Iterator[str]:
    text = Folded(line, "text" if unit.format == "html" else "plain").text
    # A title or a label is replaced as a whole.
    is_prose = unit.format == "html" and role != HEADING
    for piece in _SENTENCE_END.split(text) if is_prose else text.split(EMBEDDED):
        if len(piece) > LONGEST:
            yield from textwrap.wrap(piece, LONGEST, break_on_hyphens=False)
        elif re.search(r"\w", piece):
            yield piece.strip()
