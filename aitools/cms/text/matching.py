"""Finds what a person would type, and writes back only the words that differ.

All else keeps its bytes, and no word moves to another line, cell or link.
"""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Literal

from aitools.cms.text import boundaries
from aitools.cms.text.markup import EMBEDDED, INLINE, Folded, as_typed, has_tags, unescape

Splice = tuple[int, int, str]
"""The start and end of a piece of a text, and what takes its place."""
Doubt = Literal["", "done", "partial", "address", "unclear"]

_TOKEN = re.compile(r"\d+(?:[.,:]\d+)+|\w+|\s+|\.\.\.|.", re.DOTALL)
# Stands where text was deleted, until the elements that this left empty are gone too.
_GAP = "\x00"
_EMPTIED = re.compile(
    rf"<({INLINE}|p|li|ul|ol|h[1-6])(?:\s[^<>]*)?>{_GAP}+</\1>"
    rf"|<tr(?:\s[^<>]*)?>(?:[\s{_GAP}]*+<t[dh](?:\s[^<>]*)?>{_GAP}++</t[dh]>)++[\s{_GAP}]*+</tr>"
)
_EXCERPT_MARGIN = 40


@dataclass(frozen=True)
class Terms:
    find: str
    replace: str = ""
    ignore_case: bool = False
    partial: bool = False
    """Also match inside words and numbers."""


@dataclass(frozen=True)
class Match:
    excerpt: str
    """The match among its neighbouring words."""
    splices: tuple[Splice, ...]
    doubt: Doubt = ""
    """Why it is not to be replaced.

    "done": it is part of words that read like the replacement, as “Acme” in “Acme Ltd”.
    "partial": it is part of a longer word or number. "address": it is a word in an address.
    "unclear": the new words could belong on either side of a break or of a link's edge.
    """


def find_text(source: str, terms: Terms, *, is_html: bool = True) -> list[Match]:
    """Matches in the readable text. `replace` is text, and no tag is added or broken."""
    folded = Folded(source, "text" if is_html else "plain")
    needle = Folded(as_typed(terms.find), "plain").text
    result = Folded(as_typed(terms.replace), "plain").text
    matches = []
    for start, end, doubt in _search(folded, needle, terms):
        pieces = _by_line(folded, start, end, terms) or _by_word(folded, start, terms)
        splices: list[Splice] = []
        for first, last, text in pieces or ():
            text = html.escape(text, quote=False) if is_html else text
            splices += _splices(folded, first, last, text, after_previous=first > start)
        if lies_within(folded.text, start, end, result):
            doubt = "done"
        elif pieces is None:
            doubt = doubt or "unclear"
        matches.append(Match(_excerpt(folded, start, end), tuple(splices), doubt))
    return matches


def find_markup(source: str, terms: Terms) -> list[Match]:
    """Matches for a `find` or a `replace` that holds tags. `replace` goes in as it is."""
    folded = Folded(source, "source" if has_tags(terms.find) else "text")
    matches = []
    for start, end, doubt in _search(folded, Folded(terms.find, folded.mode).text, terms):
        splices = _splices(folded, start, end, terms.replace, after_previous=False)
        if folded.breaks.intersection(range(start + 1, end - 1)):
            doubt = doubt or "unclear"
        matches.append(Match(_excerpt(folded, start, end), tuple(dict.fromkeys(splices)), doubt))
    return matches


def lies_within(text: str, start: int, end: int, longer: str) -> bool:
    """Whether this range of the text is a part of an occurrence of `longer`."""
    around = text[max(end - len(longer), 0) : start + len(longer)]
    return len(longer) > end - start and longer in around


def changes(source: str, match: Match) -> bool:
    """False for a match that already reads like its replacement, as one in another case may."""
    first = min((splice[0] for splice in match.splices), default=0)
    last = max((splice[1] for splice in match.splices), default=0)
    moved = [(start - first, end - first, text) for start, end, text in match.splices]
    return spliced(source[first:last], moved) != source[first:last]


def spliced(source: str, splices: Iterable[Splice]) -> str:
    pieces, position = [], 0
    for start, end, text in sorted(dict.fromkeys(splices), key=lambda splice: splice[:2]):
        pieces += [source[position:start], text]
        position = max(position, end)
    result, emptied = "".join(pieces) + source[position:], 1
    while emptied:
        result, emptied = _EMPTIED.subn(_GAP, result)
    return result.replace(_GAP, "")


def _search(folded: Folded, needle: str, terms: Terms) -> Iterator[tuple[int, int, Doubt]]:
    if not needle.strip(f" {EMBEDDED}"):
        return
    pattern, position = re.compile(re.escape(needle), re.IGNORECASE * terms.ignore_case), 0
    while found := pattern.search(folded.text, position):
        doubt: Doubt = ""
        if folded.mode != "source" and boundaries.splits_address(folded.text, *found.span()):
            doubt = "address"
        elif not terms.partial and boundaries.splits_word(folded.lines, *found.span()):
            doubt = "partial"
        if not folded.inside_tags.intersection(found.span()):
            yield *found.span(), doubt
        # A whole match may begin inside one that is not: “5 5” in “15 5 5”.
        position = found.start() + len(needle.split(" ")[0] or " ") if doubt else found.end()


def _by_line(folded: Folded, start: int, end: int, terms: Terms) -> list[Splice] | None:
    """If `replace` has a line for each line or cell of the match, each goes to its own."""
    lines = re.split(r"\s*[\n\t]\s*", terms.replace.strip())
    edges = [start - 1, *(i for i in range(start + 1, end - 1) if i in folded.breaks), end]
    if len(lines) == 1 or len(lines) != len(edges) - 1:
        return None
    pieces: list[Splice] = []
    for (before, last), line in zip(pairwise(edges), lines, strict=True):
        in_line = _by_word(folded, before + 1, Terms(folded.text[before + 1 : last], line))
        if in_line is None:
            return None
        pieces += in_line
    return pieces


def _by_word(folded: Folded, start: int, terms: Terms) -> list[Splice] | None:
    """The ranges of the folded text that change, or None if it is unclear where a word goes."""
    pieces: list[Splice] = []
    for first, last, new in _differences(as_typed(terms.find), unescape(terms.replace)):
        if (placed := _place(folded, start + first, start + last, new)) is None:
            return None
        pieces += placed
    return pieces


@lru_cache(maxsize=8)
def _differences(find: str, replace: str) -> list[Splice]:
    """What differs between the words that both have, as ranges of the folded `find`."""
    old, new = _TOKEN.findall(find), _TOKEN.findall(replace)
    offsets = [0, *accumulate(len(Folded(token, "plain").text) for token in old)]
    # Spaces would match everywhere, pair off unrelated words and make matching quadratic.
    olds, news = ([i for i, each in enumerate(one) if not each.isspace()] for one in (old, new))
    matcher = SequenceMatcher(None, [old[i] for i in olds], [new[i] for i in news])
    kept = [
        (olds[i + step], news[j + step])
        for i, j, size in matcher.get_matching_blocks()
        for step in range(size)
    ]
    found = []
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *kept, (len(old), len(new))]):
        if (text := "".join(new[j + 1 : next_j])) != "".join(old[i + 1 : next_i]):
            found.append((offsets[i + 1], offsets[next_i], text))
    return found


def _place(folded: Folded, first: int, last: int, new: str) -> list[Splice] | None:
    """Puts the new words of one difference in the places of the old ones."""
    olds, news = folded.text[first:last].split(" "), re.split(r"\s+", new)
    breaks = [index for index in range(first, last) if index in folded.breaks]
    if [bool(word) for word in olds] == [bool(word) for word in news] or not new.strip(" ,.;:"):
        is_certain = not breaks or list(map(_is_number, olds)) == list(map(_is_number, news))
        if len(olds) == len(news) and is_certain:
            starts = accumulate((len(word) + 1 for word in olds), initial=first)
            pairs = zip(starts, olds, news, strict=False)
            return [(at, at + len(old), word) for at, old, word in pairs if old or word]
    grows = len(news) > len(olds)
    # A space that both have stays, since it may be a break or a non-breaking one.
    if len(olds) > 1 and len(news) > 1 and not (olds[0] or news[0]):
        if first in breaks and grows and not (_is_number(olds[1]) and _is_number(news[1])):
            return None
        first, new, olds, news = first + 1, new.lstrip(), olds[1:], news[1:]
    if len(olds) > 1 and len(news) > 1 and not (olds[-1] or news[-1]):
        if last - 1 in breaks and grows and not (_is_number(olds[-2]) and _is_number(news[-2])):
            return None
        last, new = last - 1, new.rstrip()
    crosses = any(first <= index < last for index in breaks) or any(
        index in folded.link_edges for index in range(first + 1, last)
    )
    return None if crosses and re.search(r"\w", new) else [(first, last, new)]


def _is_number(word: str) -> bool:
    return any(map(str.isdigit, word))


def _splices(
    folded: Folded, start: int, end: int, text: str, *, after_previous: bool
) -> Iterator[Splice]:
    """Put the text in place of these characters, leaving the tags between them."""
    spans = [
        folded.spans[index]
        for index in range(start, end)
        if folded.spans[index][0] < folded.spans[index][1]
    ]
    if spans:
        yield (*spans[0], text or _GAP)
        yield from ((*span, _GAP) for span in spans[1:])
    else:
        is_after = after_previous and start - 1 not in folded.breaks
        position = folded.spans[start - 1][1] if is_after else folded.spans[start][0]
        yield position, position, text


def _excerpt(folded: Folded, start: int, end: int) -> str:
    text = folded.text[max(start - _EXCERPT_MARGIN, 0) : end + _EXCERPT_MARGIN]
    return text.replace(EMBEDDED, "").strip()[:300]
