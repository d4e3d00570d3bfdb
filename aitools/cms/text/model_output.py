"""Makes HTML of what a model gives for it, which is often bare text, Markdown or a whole file."""

import re
from collections import Counter

from django.utils.html import linebreaks
from django.utils.translation import gettext as _
from markdown_it import MarkdownIt

from aitools import ToolError
from aitools.cms.text.markup import INLINE, TAG, has_tags, unescape

_MARKDOWN = MarkdownIt("commonmark", {"breaks": True, "html": False, "xhtmlOut": False})
_MARKDOWN.enable("table")
# Only marks that prose does not have: "5 * 3" and one line such as "1. Mai" stay text.
_INLINE_MARKS = re.compile(r"\*\*\w[^*\n]*+\*\*|\[[^\[\]\n]++\]\((?:https?:|mailto:|tel:|/)")
_BLOCK_MARKS = re.compile(r"^(?:#{1,6} \w|[-*] .*+\n[-*] |1\. .*+\n2\. |\| ?:?---)", re.MULTILINE)
_FENCE = re.compile(r"\s*+```[\w+]*+[ \r]*+\n(.*)\n```\s*+", re.DOTALL)
_BODY = re.compile(r"<body(?:\s[^<>]*+)?>", re.IGNORECASE)
_PARAGRAPH = re.compile(r"\s*+<p>((?:(?!</?p[\s>]).)*+)</p>\s*+", re.DOTALL)
_WITHIN_A_LINE = {*INLINE.split("|"), "br", "img", "cms-plugin"}
_VOID = {"area", "br", "col", "hr", "img", "source", "wbr"}


def unfenced(content: str) -> str:
    """Without the Markdown code fence around all of it."""
    fenced = _FENCE.fullmatch(content)
    return fenced[1] if fenced else content


def as_html(content: str) -> str:
    """A whole text block."""
    content = _BODY.split(unfenced(content), maxsplit=1)[-1]
    content = re.sub(r"</(?:body|html)>", "", content).strip()
    if not content:
        return ""
    if has_tags(content):
        is_bare = all(name in _WITHIN_A_LINE for name, __ in _tags(content))
        # Bare text, parted by empty lines, would run together. A line end alone is only a space.
        paragraphs = re.split(r"\n[ \r]*+\n\s*+", content)
        if is_bare and len(paragraphs) > 1:
            return "".join(f"<p>{each}</p>" for each in paragraphs)
        return content
    if _BLOCK_MARKS.search(content) or _INLINE_MARKS.search(content):
        return _MARKDOWN.render(content).strip()
    return linebreaks(unescape(content), autoescape=True)


def readings(find: str, replace: str) -> list[tuple[str, str]]:
    """What find and replace may mean, the likeliest first."""
    if not has_tags(find + replace):
        is_marked = _INLINE_MARKS.search(replace) and not _INLINE_MARKS.search(find)
        if is_marked:
            return [(find, _MARKDOWN.renderInline(replace)), (find, replace)]
        return [(find, replace)]
    if _left_open(find) != _left_open(replace):
        raise ToolError(_("replace must open and close the same tags as find, or give no tags."))
    # Models put <p> around words from the middle of a paragraph.
    bare = _unwrapped(find), _unwrapped(replace)
    if not has_tags(find):
        return [bare]
    return [(find, replace), bare] if bare[0] != find else [(find, replace)]


def _unwrapped(text: str) -> str:
    paragraph = _PARAGRAPH.fullmatch(text)
    return paragraph[1] if paragraph else text


def _tags(text: str) -> list[tuple[str, bool]]:
    """The name of each tag, and whether it closes an element."""
    tags = re.findall(TAG, text) if has_tags(text) else []
    return [(re.split(r"[\s/>]", tag.lstrip("</"))[0].lower(), tag[1] == "/") for tag in tags]


def _left_open(text: str) -> dict[str, int]:
    """The sanitiser would close these far from the edit, and restyle all in between."""
    counts: Counter[str] = Counter()
    for name, closes in _tags(text):
        counts[name] += -1 if closes else 1
    return {name: count for name, count in counts.items() if count and name not in _VOID}
