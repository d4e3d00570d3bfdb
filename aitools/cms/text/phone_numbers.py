"""Knows a phone number however it is written, and what its tel: link has to dial."""

import re
from urllib.parse import unquote

_NUMBER = re.compile(r"\+?\(?[0-9][0-9\s()./\u2010-\u2015-]*")
_TEL = re.compile(r"tel:((?:[0-9+()./ -]|%2[0B])+)", re.IGNORECASE)
# No country's code begins like another's, so the first digits tell how long it is.
_COUNTRY = re.compile(r"\+(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})")
_MIN_DIGITS = 7


def number_in(text: str) -> str | None:
    """The text's one phone number, as digits. An international one starts with "+"."""
    digits = (re.sub(r"\(0\)|[^0-9+]", "", found) for found in _NUMBER.findall(text))
    numbers = [re.sub("^00", "+", each) for each in digits if len(each) >= _MIN_DIGITS]
    return numbers[0] if len(numbers) == 1 else None


def changes_number(old: str, new: str) -> bool:
    return number_in(old) is not None and number_in(new) not in (None, number_in(old))


def dialled_by(address: str) -> str | None:
    tel = _TEL.match(address)
    return tel and number_in(unquote(tel[1]))


def is_same(one: str, other: str) -> bool:
    """Whether two numbers are the same, apart from a country's code that only one has."""
    if one.startswith("+") == other.startswith("+"):
        return one == other
    return _national(one) == _national(other)


def ends_alike(one: str, other: str) -> bool:
    """Whether one could be the other without its area or country."""
    one, other = one.lstrip("+0"), other.lstrip("+0")
    return one.endswith(other) or other.endswith(one)


def redial(address: str, old_text: str, new_text: str) -> tuple[int, int, str] | None:
    """The piece of a tel: address that changes along with the number in a text."""
    tel, dialled = _TEL.match(address), dialled_by(address)
    old, new = number_in(old_text), number_in(new_text)
    if not (tel and dialled and old and new and old != new and ends_alike(dialled, old)):
        return None
    written = spellings(new_text, new_text)[0]
    if tel[1] in spellings(old_text, old_text) and not re.search(r"\s", written):
        return *tel.span(1), written
    if old.startswith("+") or new.startswith("+"):
        # A new number without a country is in the country of the old one.
        country = _COUNTRY.match(old) if new.startswith("0") else None
        return *tel.span(1), country[0] + new[1:] if country else new
    if dialled.startswith("+") and old[0] == new[0] == "0" and not dialled.endswith(old):
        # After a country's code, the leading zero is usually dropped.
        old, new = old[1:], new[1:]
    return (*tel.span(1), dialled.removesuffix(old) + new) if dialled.endswith(old) else None


def spellings(text: str, find: str) -> list[str]:
    """Each way in which a plain text writes the phone number in `find`."""
    wanted = number_in(find)
    found = [
        re.split(r"(?<=[0-9])(?=[^0-9]*+$)", written)[0][:40]
        for written in (_NUMBER.findall(text) if wanted else ())
        if (number := number_in(written)) and wanted and ends_alike(number, wanted)
    ]
    return list(dict.fromkeys(found))


def last_digits_pattern(text: str) -> str:
    """For a database: a pattern that finds the number's end, whatever stands between its digits."""
    return "(?:%20|[^0-9]){0,7}".join((number_in(text) or "")[-4:])


def _national(number: str) -> str:
    return _COUNTRY.sub("", number).removeprefix("0")
