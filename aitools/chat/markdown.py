"""The model's Markdown as HTML that can run nothing and fetch nothing."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from django.utils.html import format_html, linebreaks
from django.utils.safestring import SafeString, mark_safe

_TAGS = {
    *("p", "br", "hr", "strong", "em", "s", "code", "pre", "blockquote", "a", "small", "h3"),
    *("ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td"),
}
_ATTRIBUTES = {"a": {"href", "target"}, "ol": {"start"}}
_IMAGE = re.compile(r"!\[[^\[\]]*\]\(")
_SPARE = 5000


class _TooLarge(Exception):
    """The text's tables are out of all proportion to it, so it is shown as it was written."""


def render_markdown(text: str) -> SafeString:
    import nh3

    # A few characters can use a long address again, or add a table row of many empty cells.
    allowance = {"addresses": _SPARE + 10 * len(text), "tokens": _SPARE + 2 * len(text)}
    try:
        rendered = _parser().render(text, allowance)
    except _TooLarge:
        rendered = linebreaks(text, autoescape=True)
    html = nh3.clean(
        rendered,
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        url_schemes={"http", "https", "mailto", "tel"},
        # A wide table scrolls, which a keyboard must be able to do too.
        set_tag_attribute_values={"table": {"tabindex": "0"}},
    )
    return mark_safe(html)


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"breaks": True})
    # An image becomes a link, so nothing is fetched unasked.
    parser.inline.ruler.at("image", _skip_image_mark)
    parser.block.ruler.at("table", _bounded_table, {"alt": ["paragraph", "reference"]})
    parser.add_render_rule("td_open", lambda *args: "<td><p>")
    parser.add_render_rule("td_close", lambda *args: "</p></td>")
    parser.add_render_rule("link_open", _open_link)
    parser.add_render_rule("link_close", _close_link)
    # One level, as the answer's headings all stand under the panel's title.
    parser.add_render_rule("heading_open", lambda *args: "<h3>")
    parser.add_render_rule("heading_close", lambda *args: "</h3>")
    return parser


def _bounded_table(state: Any, start: int, end: int, silent: bool) -> bool:
    from markdown_it.rules_block import table

    is_table = table(state, start, end, silent)
    if is_table and len(state.tokens) > state.env["tokens"]:
        raise _TooLarge
    return is_table


def _skip_image_mark(state: Any, silent: bool) -> bool:
    is_image = _IMAGE.match(state.src, state.pos, state.posMax) is not None
    state.pos += is_image
    return is_image


def _open_link(renderer: Any, tokens: Sequence[Any], index: int, options: Any, env: Any) -> str:
    address = tokens[index].attrs["href"]
    env["addresses"] -= len(address)
    destination = _outside_destination(address) if env["addresses"] >= 0 else None
    env["destination"] = destination
    if destination is None:
        return "<a>"
    return format_html('<a href="{}"{}>', address, _NEW_TAB if destination else "")


def _close_link(renderer: Any, tokens: Sequence[Any], index: int, options: Any, env: Any) -> str:
    destination = env["destination"]
    return format_html("</a> <small>({})</small>", destination) if destination else "</a>"


_NEW_TAB = mark_safe(' target="_blank"')


def _outside_destination(address: str) -> str | None:
    """Where a link leads: empty for this site, None if a browser might read it another way."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return None
    if parts.scheme in ("mailto", "tel"):
        return parts.path or None
    if parts.scheme or address.startswith("//"):
        return parts.hostname
    return ""
