"""Filters that find a word in a column, however it is stored there."""

import json
import re
import unicodedata
from html.entities import codepoint2name

from django.db.models import Q

from aitools.cms.text.markup import INLINE

NOTHING = Q(pk__in=[])
EVERYTHING = ~NOTHING

# Databases refuse very long patterns. No name is longer, and a word's start is as good as the word.
_MAX_NAME = 1000
_MAX_WORD = 60
# A quote is escaped in JSON, so the pattern has none.
_TAGS_IN_WORD = rf"<(?<=\w<)/?(?:{INLINE})(?: [^>]*)?>(?:</?(?:{INLINE})>)*\w"
_SPLIT_WORD = rf"[\xad\u200b]|&shy;|&#173;|\\u00ad|\\u200b|{_TAGS_IN_WORD}"
# One string, as a part of such a word matches as well.
_MARKUP_WORDS = (
    "abbr blockquote caption code div figure img small span strong sub table tbody thead "
    "alt class data height href rel src style target title width blank noopener noreferrer "
    "color background text-align center left right font size cms-plugin link amp nbsp quot"
)


def contains(field: str, word: str) -> Q:
    word = word[:_MAX_WORD]
    # SQLite ignores the case of ASCII letters only, except in a regular expression.
    if word.isascii():
        return Q(**{f"{field}__icontains": word})
    return Q(**{f"{field}__iregex": "".join(map(_spellings, word))})


def contains_outside_tags(field: str, word: str) -> Q:
    """“table” and “strong” are words too. Only for such is the slower pattern needed."""
    if word.lower() not in _MARKUP_WORDS:
        return contains(field, word)
    outside_tags = rf"(?<![&]){re.escape(word)}[^<>]*(?:<|$)"
    return contains(field, word) & Q(**{f"{field}__iregex": outside_tags})


def equals(field: str, text: str) -> Q:
    text = text[:_MAX_NAME]
    if text.isascii():
        return Q(**{f"{field}__iexact": text})
    return Q(**{f"{field}__iregex": f"^{re.escape(text)}$"})


def has_split_word(field: str) -> Q:
    """A soft hyphen or a tag in the middle of a word hides it from `contains`."""
    return Q(**{f"{field}__regex": _SPLIT_WORD})


def has_id(field: str, text: str) -> Q:
    return Q(**{field: int(text)}) if re.fullmatch("[0-9]{1,9}", text) else NOTHING


def _spellings(letter: str) -> str:
    """An “ö” is an entity in imported HTML, an escape in JSON, and two characters if pasted."""
    if letter.isascii():
        return re.escape(letter)
    forms = set()
    for case in {letter, letter.swapcase()[0]}:
        for form in (case, unicodedata.normalize("NFD", case)):
            forms |= {form, json.dumps(form).strip('"')}
        if name := codepoint2name.get(ord(case)):
            forms |= {f"&{name};", f"&#{ord(case)};"}
    return f"(?:{'|'.join(map(re.escape, sorted(forms)))})"
