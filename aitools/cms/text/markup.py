"""What stored HTML is made of, and the plain form in which it is searched.

A person types neither entities, nor non-breaking spaces, nor curly quotes, nor the tags in the
middle of a phrase. So a text is folded to a plain form that remembers where each character came
from.
"""

import html
import re
import unicodedata
from functools import cached_property
from typing import Literal

import nh3

Mode = Literal["plain", "text", "source"]
"""Not HTML at all; the readable text of HTML; or HTML with its tags."""

TAG = r"""</?[a-zA-Z][^\s<>/]*+(?:"[^"]*+"|'[^']*+'|[^<>"'])*+>"""
# A comment, a script or a style sheet counts as one tag, since nobody reads what is inside.
MARKUP = (
    rf"(?s:<!--.*?(?:-->|\Z)|(?i:<script\b.*?(?:</script>|\Z)|<style\b.*?(?:</style>|\Z)))|{TAG}"
)
ENTITY = r"&#?\w{1,32};"
INLINE = "a|abbr|b|bdi|cite|code|del|em|i|ins|kbd|mark|q|s|small|span|strong|sub|sup|u|wbr"
EMBEDDED = "\ufffc"
"""Stands for an embedded plugin, which shows words of its own, so no phrase runs through it."""

_CHARACTERS = r"(?P<run>[a-zA-Z0-9]+(?![\u0300-\u036f]))|\.\.\.|.[\u0300-\u036f]*"
_PLAIN_UNIT = re.compile(_CHARACTERS, re.DOTALL)
_HTML_UNIT = re.compile(f"(?P<tag>{MARKUP})|(?P<entity>{ENTITY})|{_CHARACTERS}", re.DOTALL)
_INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\u2060\ufeff"))
_LOOKALIKES = str.maketrans("‘’‚“”„«»‐‑‒–—−", '\'\'\'"""""------') | _INVISIBLE
_INLINE_TAG = re.compile(rf"</?(?:{INLINE})[\s/>]", re.IGNORECASE)
_LINK_TAG = re.compile(r"</?a[\s>]", re.IGNORECASE)
_ANY_MARKUP = re.compile(rf"{MARKUP}|<[a-zA-Z/!?].*", re.DOTALL)
_WORDS_ATTRIBUTE = re.compile(
    r"""\s(?:alt|title|aria-label)=(?:"([^"]*)"|'([^']*)')""", re.IGNORECASE
)
_MAX_SEARCH_WORDS = 6


class Folded:
    def __init__(self, source: str, mode: Mode) -> None:
        self.mode = mode
        self.spans: list[tuple[int, int]] = []
        """Where in the source each character of `text` is."""
        self.inside_tags: set[int] = set()
        self.breaks: set[int] = set()
        """The spaces that stand for the end of a line, a cell or a block."""
        self.link_edges: set[int] = set()
        """The characters before which a link begins or ends."""
        self._characters: list[str] = []
        for unit in (_PLAIN_UNIT if mode == "plain" else _HTML_UNIT).finditer(source):
            if unit.lastgroup == "run":
                self._characters += unit[0]
                self.spans += ((index, index + 1) for index in range(*unit.span()))
            elif unit.lastgroup == "tag":
                self._add_tag(unit)
            else:
                text = html.unescape(unit[0]) if unit.lastgroup == "entity" else unit[0]
                self._add("…" if text == "..." else text, unit.span())
                if text == "\n" and mode == "plain":
                    self.breaks.add(len(self.spans) - 1)
        self.text = "".join(self._characters)

    @cached_property
    def lines(self) -> str:
        """`text`, with a line break for each of the `breaks`."""
        return "".join("\n" if at in self.breaks else each for at, each in enumerate(self.text))

    def _add_tag(self, tag: re.Match[str]) -> None:
        first = len(self.spans)
        if self.mode == "source":
            self._add(tag[0], tag.span())
            self.inside_tags.update(range(first + 1, len(self.spans)))
        elif "cms-plugin" in tag[0][:12]:
            self._add(EMBEDDED, (tag.start(), tag.start()))
        elif _LINK_TAG.match(tag[0]):
            self.link_edges.add(first)
        elif not _INLINE_TAG.match(tag[0]):
            self._add(" ", (tag.start(), tag.start()))
            self.breaks.add(len(self.spans) - 1)

    def _add(self, text: str, span: tuple[int, int]) -> None:
        text = unicodedata.normalize("NFC", text).translate(_LOOKALIKES)
        if not text and self.spans and self.spans[-1][1] == span[0]:
            # A soft hyphen goes with the letter before it.
            self.spans[-1] = (self.spans[-1][0], span[1])
        for character in text:
            if not character.isspace():
                self._characters.append(character)
                self.spans.append(span)
            elif self._characters[-1:] != [" "]:
                self._characters.append(" ")
                self.spans.append(span)


def has_tags(text: str) -> bool:
    """Whether a text is meant as HTML. "a < b" and "<your name>" are not."""
    tags = re.findall(r"<(/?)([a-zA-Z][\w-]*+)(?:\s[^<>]*+)?/?>", text)
    return any(closing or name.lower() in nh3.ALLOWED_TAGS for closing, name in tags)


def has_same_markup(one: str, other: str) -> bool:
    """Whether two pieces of HTML differ in nothing but the words between their tags."""
    is_all_in_tags = "<" not in re.sub(MARKUP, "", other)
    return is_all_in_tags and re.findall(MARKUP, one) == re.findall(MARKUP, other)


def adds_markup(old: str, new: str) -> bool:
    """Whether a browser would find a tag or comment, even an open one, that `old` lacks."""
    return not set(_ANY_MARKUP.findall(new)) <= set(_ANY_MARKUP.findall(old))


def unescape(text: str) -> str:
    # html.unescape() alone would also turn the "&copy" of a query string into ©.
    return re.sub(ENTITY, lambda entity: html.unescape(entity[0]), text)


def readable(source: str) -> str:
    return Folded(source, "text").text.replace(EMBEDDED, "").strip()


def words_in_attributes(source: str) -> list[str]:
    """The tooltips and alt texts. Those of an embedded plugin's tag are only for the editor."""
    tags = (tag for tag in re.findall(MARKUP, source) if re.match(r"<(?!cms-plugin)\w", tag))
    values = (unescape("".join(each)) for tag in tags for each in _WORDS_ATTRIBUTE.findall(tag))
    return [each for each in dict.fromkeys(values) if each.strip()]


def as_typed(text: str) -> str:
    return unicodedata.normalize("NFC", unescape(text).translate(_INVISIBLE))


def search_words(text: str) -> list[str]:
    """The longest words of a text: those are stored as typed, whatever stands between them."""
    words = re.findall(r"\w+", as_typed(text))
    return sorted(dict.fromkeys(words), key=len, reverse=True)[:_MAX_SEARCH_WORDS]
