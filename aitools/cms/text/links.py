"""The links in a text, and when a replacement changes where one leads."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from aitools.cms.text import boundaries, phone_numbers
from aitools.cms.text.markup import MARKUP, readable, unescape
from aitools.cms.text.matching import Splice, Terms, lies_within, spliced

_HREF = re.compile(r'(?:\s+[^\s=>]+(?:="[^"]*")?)*?\s+href="([^"]*)"')
_SCHEME = re.compile(r"\A(?:https?://|mailto:)")


@dataclass(frozen=True)
class Link:
    """Where its address and its label are in a piece of HTML."""

    source: str
    address_span: tuple[int, int]
    label_span: tuple[int, int]

    @property
    def address(self) -> str:
        return unescape(self.source[slice(*self.address_span)])

    def label(self, splices: Sequence[Splice] = ()) -> str:
        """What it shows once these splices of the source, which lie inside it, are made."""
        first, last = self.label_span
        moved = [(start - first, end - first, text) for start, end, text in splices]
        return readable(spliced(self.source[first:last], moved))

    def leading_to(self, address: str) -> Splice:
        return *self.address_span, html.escape(address)


def links_in(source: str) -> Iterator[Link]:
    opened = None
    for tag in re.finditer(MARKUP, source):
        if tag[0].startswith("<a "):
            href = _HREF.match(source, tag.start() + 2)
            opened = href and (href.span(1), tag.end())
        elif tag[0] == "</a>" and opened:
            yield Link(source, opened[0], (opened[1], tag.start()))
            opened = None


def following_label(address: str, old_label: str, new_label: str) -> str | None:
    """The new address of a link whose label shows what it dials or leads to, and changes."""
    if piece := phone_numbers.redial(address, old_label, new_label):
        return spliced(address, [piece])
    if old_label == new_label:
        return None
    old, new = _address_in(old_label), _address_in(new_label)
    if not (old and new and old != new and _sort_of(old) == _sort_of(new)):
        return None
    bare = re.escape(_SCHEME.sub("", old).rstrip("/"))
    shown = re.match(rf"(?:{_SCHEME.pattern})?(?:www\.)??({bare})/?(?:[?#]|\Z)", address)
    if not shown:
        return None
    start = 0 if _SCHEME.match(new) else shown.start(1)
    if new.startswith("www."):
        start = len(address[:start].removesuffix("www."))
    return address[:start] + new.rstrip("/") + address[shown.end(1) :]


def _address_in(label: str) -> str | None:
    words = (word.strip("()<>\"'.,;:!?") for word in label.split())
    addresses = [word for word in words if boundaries.is_address(word) and word.strip("/")]
    return addresses[0] if len(addresses) == 1 else None


def _sort_of(address: str) -> tuple[bool, bool]:
    return "@" in address, address.startswith("/")


def readdressed(address: str, label: str, terms: Terms) -> str | None:
    """The address after a replacement that is about addresses or phone numbers, if it changes.

    A word is not an address: “oak” to “ash” leaves /oak-care/ alone.
    """
    if dialled := phone_numbers.dialled_by(address):
        wanted = phone_numbers.number_in(terms.find)
        # A link that shows a number dials what it shows.
        if wanted and phone_numbers.is_same(dialled, wanted) and not phone_numbers.number_in(label):
            return following_label(address, terms.find, terms.replace)
        return None
    find, replace = unescape(terms.find).strip(), unescape(terms.replace).strip()
    if not (boundaries.is_address(find) and replace) or re.search(r"\s", replace):
        return None
    splices = [
        (*found.span(), replace)
        for found in re.finditer(re.escape(find), address, re.IGNORECASE * terms.ignore_case)
        if (terms.partial or not boundaries.splits_name(address, *found.span()))
        and not lies_within(address, *found.span(), replace)
    ]
    changed = spliced(address, splices)
    return changed if changed != address else None
