"""Whether a match is a whole word or number, and whether a text is an address."""

import re
import unicodedata

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese have no spaces between words, and
# Korean joins its particles to them.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f]"
)
_INSIDE_NUMBER = re.compile(
    r"(?<=\d[.,:'])(?=\d)|(?<=\d)(?=[.,:']\d)"
    # As in “.5” and “1/2”.
    r"|(?<=(?<!\S)\.)(?=\d)|(?<=\b\d/)(?=\d\b)|(?<=\b\d)(?=/\d\b)"
)
# “can't” and “O'Neill” are one word each, unlike “oak's” and “l'atelier”.
_AT_APOSTROPHE = re.compile(r"(?<=\wn)'t\b|(?<=\wn')t\b|(?<=\bO)'[A-Z]|(?<=\bO')[A-Z]")
_IN_GROUPS = re.compile(
    # “12 500”, but no part of a phone number.
    r"(?<![\w+)/.,-])(?<![\d)] )[1-9]\d{0,2}(?: \d{3})++(?! ?\d)"
    # “2026-05-12” and “12/05/2026”.
    r"|(?<![\w/-])(?:\d{4}-[01]\d-[0-3]\d|[0-3]?\d/[0-3]?\d/(?:\d\d){1,2})(?![\d/-])"
)
_LONGEST_NUMBER = 30
_ADDRESS = re.compile(
    r"[(\"']?(?:/[\w.]|www\.|[a-z]++://|mailto:|[\w.+-]++@\w"
    r"|[\w/-]++\.(?i:pdf|docx?|xlsx?|jpe?g|png|zip)\b"
    r"|[a-z0-9_/-]{2,}+(?:\.[a-z0-9_-]+?)*?\.[a-z]{2,7}(?![\w.-]*\w))",
    re.ASCII,
)
_LONGEST_ADDRESS = 300


def is_address(text: str) -> bool:
    """Whether it is a URL, a path, a host, a file name or an email address, or a part of one."""
    text = text.strip()[:_LONGEST_ADDRESS]
    return not re.search(r"\s", text) and bool("/" in text or "@" in text or _ADDRESS.match(text))


def splits_word(text: str, start: int, end: int) -> bool:
    """A line break in the text ends a number, which a space need not."""
    return any(_is_inside_word(text, at) or _is_inside_groups(text, at) for at in (start, end))


def splits_address(text: str, start: int, end: int) -> bool:
    """Whether the range is a mere word in an address that is written out in the text."""
    first, *others = text[start:end].split(" ")
    words = {(start, start + len(first)), (end - len([first, *others][-1]), end)}
    return any(_is_part_of_address(text, *word) for word in words if word[0] < word[1])


def _is_part_of_address(text: str, start: int, end: int) -> bool:
    before = re.split(r"[^!-~À-ž]", text[max(start - _LONGEST_ADDRESS, 0) : start])[-1]
    after = re.split(r"[^!-~]", text[end : end + _LONGEST_ADDRESS])[0]
    found = text[start:end]
    if not re.search(r"\w", before + after):
        return False
    if is_address(found):
        return splits_name(before + found + after, len(before), len(before + found))
    # It may begin behind a label or a bracket, as in “Mail:oak@example.com”.
    starts = (before, *(re.split(edge, before)[-1] for edge in (r"[^!-~]", r"[:<\[]")))
    return any(_ADDRESS.match(each + found + after) for each in starts)


def splits_name(address: str, start: int, end: int) -> bool:
    """Whether the range cuts a name in an address: “/oak” does in “/oak-care/”, not in “/oak/”."""
    found, before, after = address[start:end], address[:start], address[end:]
    # What stands before “info@” is part of the name, while a host may have further labels.
    lead = r"[\w.+-]" if "@" in found else r"[\w-]"
    cuts_start = re.match(r"\w", found) and re.fullmatch(lead, before[-1:])
    cuts_end = re.search(r"\w\Z", found) and re.match(r"[\w-]|\.\w", after)
    return bool(cuts_start or cuts_end)


def _is_inside_word(text: str, index: int) -> bool:
    if not 0 < index < len(text):
        return False
    is_in_word = _is_letter(text[index - 1]) and _is_letter(text[index])
    return is_in_word or any(each.match(text, index) for each in (_INSIDE_NUMBER, _AT_APOSTROPHE))


def _is_inside_groups(text: str, index: int) -> bool:
    numbers = _IN_GROUPS.finditer(text, max(index - _LONGEST_NUMBER, 0), index + _LONGEST_NUMBER)
    return any(each.start() < index < each.end() for each in numbers)


def _is_letter(character: str) -> bool:
    # The vowel signs of Indic scripts are marks, and no word ends before one.
    return unicodedata.category(character)[0] in "LMN" and not _UNSPACED.match(character)
