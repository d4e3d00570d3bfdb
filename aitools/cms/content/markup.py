"""Finds and replaces, in stored HTML or plain text, what a person would type.

A person types neither entities, nor non-breaking spaces, nor curly quotes, nor the tags in the
middle of a phrase. So both sides are folded to a plain form that remembers where each character
came from, and only the words that differ are written back. All else keeps its bytes.
"""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate
from typing import Literal

import nh3

Mode = Literal["plain", "text", "source"]
"""Not HTML at all; the readable text of HTML; or HTML with its tags."""
Splice = tuple[int, int, str]

TAG = r"""</?[a-zA-Z][^\s<>/]*+(?:"[^"]*+"|'[^']*+'|[^<>"'])*+>"""
ENTITY = r"&#?\w{1,32};"
_CHARACTERS = r"(?P<run>[a-zA-Z0-9]+(?![\u0300-\u036f]))|\.\.\.|.[\u0300-\u036f]*"
_PLAIN_UNIT = re.compile(_CHARACTERS, re.DOTALL)
_HTML_UNIT = re.compile(f"(?P<tag>{TAG})|(?P<entity>{ENTITY})|{_CHARACTERS}", re.DOTALL)
_TOKEN = re.compile(r"\w+|\s+|\.\.\.|.", re.DOTALL)
_INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\u2060\ufeff"))
_LOOKALIKES = str.maketrans("‘’‚“”„«»‐‑‒–—−", '\'\'\'"""""------') | _INVISIBLE
INLINE = "a|abbr|b|bdi|cite|code|del|em|i|ins|kbd|mark|q|s|small|span|strong|sub|sup|u|wbr"
_INLINE_TAG = re.compile(rf"</?(?:{INLINE})[\s/>]")
# Stands where text was deleted, until the elements that this left empty are gone too.
_GAP = "\x00"
_EMPTIED = re.compile(
    rf"<({INLINE}|p|li|ul|ol|h[1-6])(?:\s[^<>]*)?>{_GAP}+</\1>"
    rf"|<tr(?:\s[^<>]*)?>(?:[\s{_GAP}]*+<t[dh](?:\s[^<>]*)?>{_GAP}++</t[dh]>)++[\s{_GAP}]*+</tr>"
)
_EXCERPT_MARGIN = 40
_MAX_SEARCH_WORDS = 6
_MAX_DIFFED_TOKENS = 1000


@dataclass(frozen=True)
class Match:
    excerpt: str
    """The match among its neighbouring words."""
    splices: tuple[Splice, ...]
    """Start, end and new text of each piece of the source that the replacement changes."""
    is_done: bool = False
    """It is part of words that read like the replacement: “Acme” in an existing “Acme Ltd”."""


class _Folded:
    def __init__(self, source: str, mode: Mode) -> None:
        self.characters: list[str] = []
        self.spans: list[tuple[int, int]] = []
        self.inside_tags: set[int] = set()
        for unit in (_PLAIN_UNIT if mode == "plain" else _HTML_UNIT).finditer(source):
            if unit.lastgroup == "run":
                self.characters += unit[0]
                self.spans += ((index, index + 1) for index in range(*unit.span()))
            elif unit.lastgroup == "tag":
                self._add_tag(unit, mode)
            else:
                text = html.unescape(unit[0]) if unit.lastgroup == "entity" else unit[0]
                self._add("…" if text == "..." else text, unit.span())
        self.text = "".join(self.characters)

    def _add_tag(self, tag: re.Match[str], mode: Mode) -> None:
        if mode == "source":
            first = len(self.characters)
            self._add(tag[0], tag.span())
            self.inside_tags.update(range(first + 1, len(self.characters)))
        elif "cms-plugin" in tag[0][:12]:
            # An embedded plugin shows words of its own, so no phrase runs through it.
            self._add("\ufffc", (tag.start(), tag.start()))
        elif not _INLINE_TAG.match(tag[0]):
            self._add(" ", (tag.start(), tag.start()))

    def _add(self, text: str, span: tuple[int, int]) -> None:
        text = unicodedata.normalize("NFC", text).translate(_LOOKALIKES)
        if not text and self.spans and self.spans[-1][1] == span[0]:
            # A soft hyphen goes with the letter before it.
            self.spans[-1] = (self.spans[-1][0], span[1])
        for character in text:
            if not character.isspace():
                self.characters.append(character)
                self.spans.append(span)
            elif self.characters[-1:] != [" "]:
                self.characters.append(" ")
                self.spans.append(span)

    def search(self, needle: str, ignore_case: bool) -> Iterator[tuple[int, int]]:
        if needle.strip(" \ufffc"):
            for found in re.finditer(re.escape(needle), self.text, re.I if ignore_case else 0):
                if not self.inside_tags.intersection(found.span()):
                    yield found.span()

    def excerpt(self, start: int, end: int) -> str:
        text = self.text[max(start - _EXCERPT_MARGIN, 0) : end + _EXCERPT_MARGIN]
        return text.replace("\ufffc", "").strip()[:300]

    def splices(self, start: int, end: int, text: str, *, after_previous: bool) -> Iterator[Splice]:
        """Put the text in place of these characters, leaving the tags between them."""
        if spans := [span for span in self.spans[start:end] if span[0] < span[1]]:
            yield (*spans[0], text or _GAP)
            yield from ((*span, _GAP) for span in spans[1:])
        else:
            position = self.spans[start - 1][1] if after_previous else self.spans[start][0]
            yield position, position, text


def has_tags(text: str) -> bool:
    """Whether a text is meant as HTML. "a < b" and "<your name>" are not."""
    tags = re.findall(r"<(/?)([a-zA-Z][\w-]*+)(?:\s[^<>]*+)?/?>", text)
    return any(closing or name.lower() in nh3.ALLOWED_TAGS for closing, name in tags)


def unescape(text: str) -> str:
    # html.unescape() alone would also turn the "&copy" of a query string into ©.
    return re.sub(ENTITY, lambda entity: html.unescape(entity[0]), text)


def readable(source: str) -> str:
    return _Folded(source, "text").text.replace("\ufffc", "").strip()


def search_words(text: str) -> list[str]:
    """The longest words of a text: those are stored as typed, whatever stands between them."""
    words = re.findall(r"\w+", _typed(text))
    return sorted(dict.fromkeys(words), key=len, reverse=True)[:_MAX_SEARCH_WORDS]


def find_text(
    source: str, find: str, replace: str, *, is_html: bool = True, ignore_case: bool = False
) -> list[Match]:
    """Matches in the readable text. `replace` is text, and no tag is added or broken."""
    folded = _Folded(source, "text" if is_html else "plain")
    needle, differences = _differences(_typed(find), unescape(replace))
    matches, result = [], _Folded(_typed(replace), "plain").text
    for start, end in folded.search(needle, ignore_case):
        splices: list[Splice] = []
        for first, last, text in differences:
            text = html.escape(text, quote=False) if is_html else text
            splices += folded.splices(start + first, start + last, text, after_previous=first > 0)
        is_done = lies_within(folded.text, start, end, result)
        matches.append(Match(folded.excerpt(start, end), tuple(splices), is_done))
    return matches


def lies_within(text: str, start: int, end: int, longer: str) -> bool:
    """Whether this range of the text is a part of an occurrence of `longer`."""
    around = text[max(end - len(longer), 0) : start + len(longer)]
    return len(longer) > end - start and longer in around


def find_markup(source: str, find: str, replace: str, *, ignore_case: bool = False) -> list[Match]:
    """Matches for a `find` or a `replace` that holds tags. `replace` goes in as it is."""
    mode: Mode = "source" if has_tags(find) else "text"
    folded = _Folded(source, mode)
    matches = []
    for start, end in folded.search(_Folded(find, mode).text, ignore_case):
        splices = folded.splices(start, end, replace, after_previous=False)
        matches.append(Match(folded.excerpt(start, end), tuple(dict.fromkeys(splices))))
    return matches


def changes(source: str, match: Match) -> bool:
    """False for a match that already reads like its replacement, as one in another case may."""
    first = min((splice[0] for splice in match.splices), default=0)
    last = max((splice[1] for splice in match.splices), default=0)
    moved = tuple((start - first, end - first, text) for start, end, text in match.splices)
    return replace_matches(source[first:last], [Match("", moved)]) != source[first:last]


def replace_matches(source: str, matches: Iterable[Match]) -> str:
    pieces, position = [], 0
    splices = (splice for match in matches for splice in match.splices)
    for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
        pieces += [source[position:start], text]
        position = max(position, end)
    result, emptied = "".join(pieces) + source[position:], 1
    while emptied:
        result, emptied = _EMPTIED.subn(_GAP, result)
    return result.replace(_GAP, "")


def _typed(text: str) -> str:
    return unicodedata.normalize("NFC", unescape(text).translate(_INVISIBLE))


@lru_cache(maxsize=8)
def _differences(find: str, replace: str) -> tuple[str, list[Splice]]:
    """The folded `find`, and the ranges in it that `replace` changes, word by word."""
    old, new = _TOKEN.findall(find), _TOKEN.findall(replace)
    folded = [_Folded(token, "plain").text for token in old]
    offsets = [0, *accumulate(map(len, folded))]
    if max(len(old), len(new)) > _MAX_DIFFED_TOKENS:
        return "".join(folded), [(0, offsets[-1], replace)]
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return "".join(folded), [
        (offsets[first], offsets[last], "".join(new[new_first:new_last]))
        for step, first, last, new_first, new_last in steps
        if step != "equal"
    ]
