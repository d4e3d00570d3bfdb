"""Finds a replacement's matches in the targets of links, phone numbers included."""

import html
import re
from collections.abc import Iterator
from urllib.parse import unquote

from aitools.cms.content.markup import ENTITY, TAG, Match, Splice, lies_within, unescape

_HREF = re.compile(r'(?:\s+[^\s=>]+(?:="[^"]*")?)*?\s+href="([^"]*)"')
_NUMBER = re.compile(r"\+?\(?[0-9][0-9\s()./\u2010-\u2015-]*")
_TEL = re.compile(r"tel:((?:[0-9+()./ -]|%2[0B])+)", re.IGNORECASE)
_MIN_DIGITS = 7


def find_links(source: str, find: str, replace: str, *, ignore_case: bool = False) -> list[Match]:
    """Where a target holds the text, or dials the number in it however that is written."""
    find, replace = unescape(find), unescape(replace)
    needle = re.compile(re.escape(html.escape(find, quote=False)), ignore_case * re.I)
    # "contact" to "get in touch" is about words, and would break a link to /contact/.
    fits_address = bool(find) and not re.search(r"\s", replace)
    matches = []
    for link in _links(source):
        splices = list(_spelled(link, needle, html.escape(replace))) if fits_address else []
        tel = _TEL.match(source, *link.span(1))
        if tel and not splices and (number := _redial(tel[1], find, replace)):
            splices = [(*tel.span(1), number)]
        for start, end, new in splices:
            is_done = lies_within(source, start, end, new)
            matches.append(Match(unescape(link[1])[:300], ((start, end, new),), is_done))
    return matches


def find_contact_links(source: str, find: str, replace: str) -> list[Match]:
    """The links that must follow when a phone number or email address changes in the text."""
    scheme = "tel:" if phone_number(find) else "mailto:" if "@" in find else None
    matches = find_links(source, find, replace) if scheme else []
    return [match for match in matches if match.excerpt.startswith(scheme or "")]


def dials(text: str, find: str, replace: str) -> bool:
    """Whether a plain text, such as a plugin's field, has a link to the number that changes."""
    return any(_redial(tel[1], find, replace) for tel in _TEL.finditer(text))


def phone_number(text: str) -> str | None:
    """The text's one phone number, as digits. An international one starts with "+"."""
    digits = (re.sub(r"\(0\)|[^0-9+]", "", found) for found in _NUMBER.findall(text))
    numbers = [re.sub("^00", "+", each) for each in digits if len(each) >= _MIN_DIGITS]
    return numbers[0] if len(numbers) == 1 else None


def spellings(text: str, find: str) -> list[str]:
    """Each way in which a plain text writes the phone number in `find`."""
    wanted = (phone_number(find) or "").lstrip("+0")
    found = []
    for written in _NUMBER.findall(text) if wanted else ():
        digits = (phone_number(written) or "").lstrip("+0")
        if digits and (digits.endswith(wanted) or wanted.endswith(digits)):
            found.append(re.split(r"(?<=[0-9])(?=[^0-9]*+$)", written)[0][:40])
    return list(dict.fromkeys(found))


def _redial(target: str, find: str, replace: str) -> str | None:
    """What a link has to dial after the change, or None if it is to another number."""
    dialled, old, new = map(phone_number, (unquote(target), find, replace))
    if not (dialled and old and new) or old == new:
        return None
    if old.startswith("+"):
        return new if old.endswith(dialled.lstrip("0")) else None
    if new.startswith("+"):
        return new if dialled.endswith(old.removeprefix("0")) else None
    if dialled.startswith("+") and old[0] == new[0] == "0":
        # After a country's code, the leading zero is usually dropped.
        old, new = old[1:], new[1:]
    return dialled.removesuffix(old) + new if dialled.endswith(old) else None


def _links(source: str) -> Iterator[re.Match[str]]:
    for tag in re.finditer(TAG, source):
        if tag[0].startswith("<a ") and (link := _HREF.match(source, tag.start() + 2)):
            yield link


def _spelled(link: re.Match[str], needle: re.Pattern[str], new: str) -> Iterator[Splice]:
    entities = re.compile(ENTITY).finditer(link.string, *link.span(1))
    inside = {index for each in entities for index in range(each.start() + 1, each.end())}
    for found in needle.finditer(link.string, *link.span(1)):
        if not inside.intersection(found.span()):
            yield (*found.span(), new)
