"""Word-level differences, for the approval card, the log and the terminal."""

import re
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher
from html.parser import HTMLParser
from typing import Any, Literal

from aitools.tools.change import Change, as_text

Kind = Literal["same", "removed", "added", "folded"]

CONTEXT_WORDS = 12
LARGE_DELETION = 200
# Matching is quadratic at worst. Past this, the stretch is matched by sentence, then shown whole.
_MAX_MATCHED_PAIRS = 4_000_000

# A number is one word, with its separators.
_WORDS = re.compile(r"\d+(?:[.,:]\d+)+|\w+|\s+|[^\w\s]")
_SENTENCES = re.compile(r"[^.\n>]*[.\n>]|[^.\n>]+")
_SPACED_WORDS = re.compile(r"\S+\s*|\s+")
_BLOCKS = frozenset(
    {"blockquote", "br", "div", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "li", "p", "pre", "tr"}
)


@dataclass(frozen=True)
class Piece:
    """Untrusted text. "folded" is unchanged text that a reader may unfold."""

    kind: Kind
    text: str


@dataclass(frozen=True, kw_only=True)
class Diff:
    pieces: list[Piece]
    """The readable text."""
    source: list[Piece]
    """The markup; empty unless the change is HTML."""
    markup_changed: bool
    """Tags or attributes of existing HTML differ, so the source must be shown as well."""
    markup_only: bool
    large_deletion: bool

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def compare(change: Change) -> Diff:
    before, after = as_text(change.before), as_text(change.after)
    is_html = change.format == "html"
    old, new = _Reading(before, is_html), _Reading(after, is_html)
    pieces = _pieces(old.text, new.text)
    lost = len(old.text) - len(new.text)
    # All markup of new HTML is a change, but only attributes say something that its text does not.
    tags_differ = old.tags != new.tags if before and after else any(tag[1] for tag in new.tags)
    markup_only = is_html and old.text == new.text and before != after
    return Diff(
        pieces=_fold(pieces),
        source=_fold(_pieces(before, after)) if is_html else [],
        markup_changed=markup_only or tags_differ,
        markup_only=markup_only,
        large_deletion=lost >= LARGE_DELETION or (lost >= 40 and lost * 2 > len(old.text)),
    )


def changed_words(before: str, after: str) -> list[tuple[str, str]]:
    """The (removed, added) text of each place where two texts differ."""
    return [(old, new) for old, new in _stretches(before, after) if old != new]


def readable_text(html: str) -> str:
    return _Reading(html, True).text


class _Reading(HTMLParser):
    """The text of HTML, a line a block, and apart from it the tags."""

    def __init__(self, source: str, is_html: bool) -> None:
        super().__init__()
        self.text = source
        self.tags: list[tuple[str, Any]] = []
        self._parts: list[str] = []
        if is_html:
            self.feed(source)
            self.close()
            lines = (line.strip(" ") for line in "".join(self._parts).split("\n"))
            self.text = "\n".join(filter(None, lines))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append((tag, attrs))
        self._parts.append("\n" if tag in _BLOCKS else " " if tag in ("td", "th") else "")

    def handle_endtag(self, tag: str) -> None:
        self.tags.append((f"/{tag}", None))
        self._parts.append("\n" if tag in _BLOCKS else "")

    def handle_comment(self, data: str) -> None:
        self.tags.append(("!--", data))

    def handle_data(self, data: str) -> None:
        self._parts.append(re.sub(r"[ \t\r\n]+", " ", data))


def _stretches(before: str, after: str, unit: re.Pattern[str] = _WORDS) -> list[tuple[str, str]]:
    """Both texts cut into matching stretches, each either equal or different."""
    old, new = unit.findall(before), unit.findall(after)
    head = _shared_length(old, new)
    tail = _shared_length(old[head:][::-1], new[head:][::-1])
    start, end = "".join(old[:head]), "".join(old[len(old) - tail :])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(old) * len(new) <= _MAX_MATCHED_PAIRS:
        # Spaces would match everywhere and cut one rewritten phrase into many.
        matcher = SequenceMatcher(str.isspace, old, new)
        middle = [("".join(old[i:j]), "".join(new[k:m])) for _, i, j, k, m in matcher.get_opcodes()]
    elif unit is _WORDS:
        middle = _by_sentence("".join(old), "".join(new))
    else:
        middle = [("".join(old), "".join(new))]
    return [pair for pair in [(start, start), *middle, (end, end)] if any(pair)]


def _shared_length(old: list[str], new: list[str]) -> int:
    differing = (i for i, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _by_sentence(before: str, after: str) -> list[tuple[str, str]]:
    stretches = []
    for old, new in _stretches(before, after, _SENTENCES):
        small = old != new and len(old) * len(new) <= _MAX_MATCHED_PAIRS
        stretches += _stretches(old, new) if small else [(old, new)]
    return stretches


def _pieces(before: str, after: str) -> list[Piece]:
    pieces = []
    for old, new in _stretches(before, after):
        pieces += (
            [Piece("same", old)] if old == new else [Piece("removed", old), Piece("added", new)]
        )
    return [piece for piece in pieces if piece.text]


def _fold(pieces: list[Piece]) -> list[Piece]:
    folded = []
    for index, piece in enumerate(pieces):
        words = _SPACED_WORDS.findall(piece.text) if piece.kind == "same" else []
        start = CONTEXT_WORDS if index > 0 or len(pieces) == 1 else 0
        stop = len(words) - (CONTEXT_WORDS if index < len(pieces) - 1 else 0)
        if stop - start < CONTEXT_WORDS:
            folded.append(piece)
            continue
        folded += [
            Piece("same", "".join(words[:start])),
            Piece("folded", "".join(words[start:stop])),
            Piece("same", "".join(words[stop:])),
        ]
    return [piece for piece in folded if piece.text]


def shown_change(change: Change) -> dict[str, Any]:
    """The `item` of the template admin/aitools/includes/change.html."""
    # A tool may have built the address from what the model wrote.
    is_link = change.url.lower().startswith(("/", "http://", "https://"))
    return {"change": change, "diff": compare(change), "url": change.url if is_link else ""}
