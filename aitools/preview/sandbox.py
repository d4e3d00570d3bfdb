"""Serves a drawing so that nothing in it runs, and no outside address that is new is fetched.

New addresses are taken out of the markup. Should a browser read the markup in another way, the
Content-Security-Policy still keeps it to the hosts that the page used before.
"""

import re
from collections.abc import Iterable
from html import escape
from html.parser import HTMLParser

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.templatetags.static import static
from django.utils.html import format_html

from aitools.preview.subjects import Drawing

_FETCHING = {"src", "srcset", "imagesrcset", "poster", "background", "href", "xlink:href", "data"}
_LINKS = ("a", "area")
_FRAMES = ("iframe", "frame", "embed", "object")
# A backslash stands for a slash in an address, and can spell any letter in CSS.
_OUTSIDE = re.compile(r"//|\\|https?:", re.I)
_HOST = re.compile(r"(?:https?:)?//[a-z0-9.-]+(?::\d+)?(?=[/?#\s'\")]|$)", re.I)
_INLINE_PICTURE = re.compile(r"(?<![^\s,('\"])data:image/[a-z+]+;base64,[a-z0-9+/=]*", re.I)
_CSS_FETCH = re.compile(r"url\(|image-set\(|@import|\\", re.I)


def sandboxed(drawing: Drawing, request: HttpRequest) -> HttpResponse:
    own = [request.build_absolute_uri("/"), settings.STATIC_URL or "", settings.MEDIA_URL]
    own = [prefix for prefix in own if _HOST.match(prefix)]
    page = _Page(drawing.html, own, allowed=set())
    known: set[str] = set()
    if page.outside:
        known = page.outside & _Page(drawing.unchanged(), own, allowed=set()).outside
        page = _Page(drawing.html, own, allowed=known)
    marks = format_html('<link rel="stylesheet" href="{}">', static("aitools/preview/marks.css"))
    head, end, rest = "".join(page.parts).partition("</head>")
    return HttpResponse(head + marks + end + rest, headers=_headers([*own, *known]))


def _headers(addresses: Iterable[str]) -> dict[str, str]:
    found = {host.removeprefix("//") for each in addresses for host in _HOST.findall(each)}
    sources = " ".join(["'self'", "data:", *sorted(found)])
    policy = [
        # The origin stays, or the site's own fonts would be refused. No script can use it.
        "sandbox allow-same-origin",
        "default-src 'none'",
        f"style-src 'unsafe-inline' {sources}",
        *(f"{kind}-src {sources}" for kind in ("img", "font", "media")),
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'self'",
    ]
    return {
        "Content-Security-Policy": "; ".join(policy),
        "X-Frame-Options": "SAMEORIGIN",
        "X-DNS-Prefetch-Control": "off",
        "Referrer-Policy": "same-origin",
    }


class _Page(HTMLParser):
    """Writes a page anew, without its comments, its scripts and the addresses not `allowed`."""

    def __init__(self, html: str, own: list[str], allowed: set[str]) -> None:
        super().__init__()
        self.own, self.allowed = own, allowed
        self.parts: list[str] = []
        self.outside: set[str] = set()
        self._last_opened = ""
        self.feed(html)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]], end: str = "") -> None:
        self._last_opened, kept = "" if end else tag, {}
        for name, value in reversed(attrs):
            if tag in (*_FRAMES, "script") and name in (*_FETCHING, "srcdoc"):
                continue
            if tag == "meta" and name == "content" and "http-equiv" in dict(attrs):
                continue
            if tag in _LINKS and name.endswith("href"):
                # A browser may connect to a link's host as soon as the pointer is over it.
                kept[name] = "#" if self._is_outside(value or "") else value
            elif self._may_keep(name, value or ""):
                kept[name] = value
            else:
                kept["data-aitools-blocked"] = None
        if tag in _LINKS:
            # The sandbox opens no window, so a click does nothing.
            kept["target"] = "_blank"
        written = (f' {escape(name)}="{escape(kept[name] or "")}"' for name in reversed(kept))
        self.parts.append(f"<{escape(tag)}{''.join(written)}{end}>")

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs, "/")

    def handle_endtag(self, tag: str) -> None:
        self._last_opened = ""
        self.parts.append(f"</{escape(tag)}>")

    def handle_data(self, data: str) -> None:
        if self._last_opened == "style":
            # Inside an SVG, a browser would take a "<" for the start of a tag.
            self.parts.append(data.replace("<", r"\3c ") if self._may_keep("style", data) else "")
        elif self._last_opened != "script":
            self.parts.append(escape(data, quote=False))

    def handle_decl(self, decl: str) -> None:
        self.parts.append(f"<!{decl}>")

    def _may_keep(self, name: str, value: str) -> bool:
        fetches = _CSS_FETCH.search(value) if name == "style" else name in _FETCHING
        if not fetches or not self._is_outside(_INLINE_PICTURE.sub("", value)):
            return True
        self.outside.add(value)
        return value in self.allowed

    def _is_outside(self, value: str) -> bool:
        for prefix in self.own:
            value = re.sub(rf"(?<![^\s,('\"]){re.escape(prefix)}", "own/", value)
        return bool(_OUTSIDE.search(re.sub(r"[\t\r\n]", "", value)))
