"""Finds the links that spell out an address of this site, and so do not follow a page."""

from collections.abc import Collection, Iterator
from functools import partial, reduce
from operator import or_
from urllib.parse import urlsplit

from django.db.models import Q

from aitools import ToolContext
from aitools.cms.content import lookup
from aitools.cms.content.documents import Document
from aitools.cms.content.searching import stored_where
from aitools.cms.content.text_filters import contains
from aitools.cms.text.links import links_in


def path_on_site(address: str, context: ToolContext) -> str:
    """With a slash at its end, or "" if the address leads elsewhere."""
    try:
        parts = urlsplit(address.strip())
    except ValueError:
        return ""
    hosts = ("", context.site.domain.lower().removeprefix("www."))
    is_here = (
        parts.scheme in ("", "http", "https") and parts.netloc.lower().removeprefix("www.") in hosts
    )
    return f"{parts.path.rstrip('/')}/" if is_here and parts.path.startswith("/") else ""


def documents_linking_to(addresses: Collection[str], context: ToolContext) -> list[Document]:
    """Those that the user may see, with a link to one of the addresses or to anything below it."""
    starts = tuple({f"{address.rstrip('/')}/" for address in addresses if address})
    if not starts:
        return []
    return [
        document
        for kind, contents in lookup.visible(context).items()
        for document in Document.read_all(
            stored_where(kind, contents, partial(_might_hold, starts)).order_by("pk")
        )
        if any(path_on_site(each, context).startswith(starts) for each in _addresses_in(document))
    ]


def _might_hold(starts: Collection[str], column: str) -> Q:
    return reduce(or_, (contains(column, start.rstrip("/")) for start in starts))


def _addresses_in(document: Document) -> Iterator[str]:
    yield from (unit.value for unit in document.links())
    for unit in document.texts():
        if unit.format == "html":
            yield from (link.address for link in links_in(unit.value))
