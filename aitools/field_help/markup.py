"""Keeps a model from adding links, pictures or scripts to the HTML that it rewrites."""

from html.parser import HTMLParser
from typing import Any

_HARMLESS = {(name, ()) for name in ("p", "br", "b", "i", "strong", "em", "ul", "ol", "li")}


def adds_markup(source: str, answer: str) -> bool:
    """Whether the answer has a tag, with its attributes, that the source lacks."""
    return bool(_Tags(answer).found - _Tags(source).found - _HARMLESS)


class _Tags(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.found: set[tuple[str, Any]] = set()
        self.feed(html)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found.add((tag, tuple(attrs)))

    def handle_comment(self, data: str) -> None:
        # A browser may end one sooner than this parser, and take the rest for tags.
        self.found.add(("!", data))

    def handle_decl(self, decl: str) -> None:
        self.handle_comment(decl)

    handle_pi = unknown_decl = handle_comment
