"""Parts a text into the paragraphs that a model gets, and puts the markup back around its answers.

A model sees no attribute: a link is <a id="1">, and our code restores what that stood for.
"""

import html
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _

from aitools.cms.content.blocks import digest
from aitools.cms.text.markup import ENTITY, INLINE, MARKUP, has_tags, unescape

_TOKEN = re.compile(
    rf"((?s:<cms-plugin\b[^<>]*+></cms-plugin>|(?i:<pre\b.*?(?:</pre>|\Z)))|{MARKUP})"
)
_NAME = re.compile(r"<(/?)([a-zA-Z][\w-]*)")
_ID = re.compile(r"""\sid\s*=\s*["']?(\d+)""", re.IGNORECASE)
_VOID = {"br", "cms-plugin", "img", "wbr"}
_WITHIN_A_LINE = {*INLINE.split("|"), *_VOID}


class BadAnswer(Exception):
    """The text says what is wrong with it, for the model and for the reviewer."""


@dataclass(frozen=True)
class Segment:
    raw: str
    is_html: bool = False
    limit: int | None = None
    keeps_emphasis: bool = True
    """Whether tags such as <strong> have to stay too. Links and embedded plugins always do."""

    @property
    def digest(self) -> str:
        return digest(self.raw)[:12]

    @property
    def question(self) -> str:
        return self._encoded[0] if self.is_html else self.raw

    def restore(self, answer: str) -> str:
        """What takes this segment's place. Raises BadAnswer."""
        answer = answer.strip()
        if not re.sub(MARKUP, "", answer).strip():
            raise BadAnswer(_("The answer is empty."))
        if self.is_html:
            return self._with_markup(answer)
        if has_tags(answer) and not has_tags(self.raw):
            raise BadAnswer(_("The answer has HTML, and the field takes plain text."))
        if "\n" not in self.raw:
            answer = " ".join(answer.splitlines())
        if self.limit and len(answer) > self.limit:
            raise BadAnswer(_("The answer is longer than %d characters.") % self.limit)
        return answer

    @cached_property
    def _encoded(self) -> tuple[str, list[tuple[str, str]]]:
        """The question, and each of its tags with the markup that it stands for."""
        pieces, tags, number = [], [], 0
        for index, token in enumerate(_TOKEN.split(self.raw)):
            if index % 2 == 0:
                words = re.sub(f"(?={ENTITY})&", "&amp;", unescape(token))
                pieces.append(words.replace("<", "&lt;").replace(">", "&gt;"))
                continue
            closing, name = _name(token)
            has_attributes = "=" in token
            number += has_attributes
            pieces.append(_short(closing, name, str(number) if has_attributes else ""))
            tags.append((pieces[-1], token))
        return "".join(pieces), tags

    def _with_markup(self, answer: str) -> str:
        markup, pieces, given = dict(self._encoded[1]), [], []
        for index, token in enumerate(re.split(f"({MARKUP})", answer)):
            if index % 2 == 0:
                pieces.append(html.escape(unescape(token), quote=False))
                continue
            (closing, name), number = _name(token), _ID.search(token)
            if closing and name in _VOID:
                continue
            given.append(_short(closing, name, number[1] if number else ""))
            if given[-1] not in markup:
                raise BadAnswer(_("The answer has markup that the text does not have."))
            pieces.append(markup[given[-1]])
        expected = [short for short, __ in self._encoded[1]]
        if self._essential(given) != self._essential(expected):
            raise BadAnswer(_("The answer has lost or repeated a link or other markup."))
        if given != expected and not (_is_nested(expected) and _is_nested(given)):
            raise BadAnswer(_("The answer's tags are in the wrong order."))
        return "".join(pieces)

    def _essential(self, tags: list[str]) -> Counter[str]:
        return Counter(t for t in tags if "id=" in t or (self.keeps_emphasis and t != "<br/>"))


class Parted:
    """A text as its segments with words, and all that stands between them."""

    def __init__(
        self, value: str, format: str, limit: int | None = None, *, keeps_emphasis: bool = True
    ) -> None:
        self.segments: list[Segment] = []
        self._between = [""]
        is_html = format == "html"
        for piece, is_boundary in _runs(value) if is_html else [(value, False)]:
            words = unescape(_TOKEN.sub("", piece)) if is_html else piece
            if is_boundary or not any(map(str.isalpha, words)):
                self._between[-1] += piece
                continue
            ahead, raw, behind = piece.partition(piece.strip())
            self._between[-1] += ahead
            self.segments.append(Segment(raw, is_html, limit, keeps_emphasis))
            self._between.append(behind)

    def join(self, replacements: Iterable[str]) -> str:
        pairs = zip(self._between, [*replacements, ""], strict=True)
        return "".join(between + text for between, text in pairs)


def embedded_in(raw: str) -> list[str]:
    return sorted(re.findall(r"<cms-plugin\b[^<>]*>", raw))


def _runs(value: str) -> Iterable[tuple[str, bool]]:
    run: list[str] = []
    for index, token in enumerate(_TOKEN.split(value)):
        if index % 2 == 0 or _name(token)[1] in _WITHIN_A_LINE:
            run.append(token)
        else:
            yield from [("".join(run), False), (token, True)]
            run = []
    yield "".join(run), False


def _name(tag: str) -> tuple[str, str]:
    found = _NAME.match(tag)
    return (found[1], found[2].lower()) if found else ("", "")


def _short(closing: str, name: str, number: str) -> str:
    attribute = f' id="{number}"' if number else ""
    return f"<{closing}{name}{attribute}{'/' if name in _VOID else ''}>"


def _is_nested(tags: list[str]) -> bool:
    opened: list[str] = []
    for closing, name in map(_name, tags):
        if name in _VOID:
            continue
        if not closing:
            opened.append(name)
        elif not opened or opened.pop() != name:
            return False
    return not opened
