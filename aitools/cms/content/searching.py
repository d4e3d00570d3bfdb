"""Filters that find a text in the database, however it is stored."""

import json
import re
import unicodedata
from collections.abc import Iterable
from functools import reduce
from html.entities import codepoint2name
from operator import or_
from typing import Any

from cms.models import CMSPlugin
from cms.plugin_pool import plugin_pool
from django.contrib.contenttypes.models import ContentType
from django.db.models import CharField, JSONField, Q, QuerySet, TextField
from djangocms_text.models import AbstractText, Text

from aitools.cms.content.markup import INLINE, search_words

# Databases refuse very long patterns. No name is longer, and a word's start is as good as the word.
_MAX_NAME = 1000
_MAX_WORD = 60
_TAGS_IN_WORD = rf"<(?<=\w<)/?(?:{INLINE})(?: [^>]*)?>(?:</?(?:{INLINE})>)*\w"
_SPLIT_WORD = f"[\xad\u200b]|&shy;|&#173;|{_TAGS_IN_WORD}"
# One string, as a part of such a word matches as well.
_MARKUP_WORDS = (
    "abbr blockquote caption code div figure img small span strong sub table tbody thead "
    "alt class data height href rel src style target title width blank noopener noreferrer "
    "color background text-align center left right font size cms-plugin link amp nbsp quot"
)


def containing(contents: QuerySet, text: str, fields: Iterable[str]) -> QuerySet:
    """Those that have each word of the text in one of the fields or in a text plugin."""
    content_type = ContentType.objects.get_for_model(contents.model)
    texts = Text.objects.filter(placeholder__content_type=content_type)
    for word in search_words(text) or [text.strip()]:
        # A subquery: the join through placeholders and plugins is 200 times slower.
        in_body = texts.filter(_in_html("body", word)).values("placeholder__object_id")
        contents = contents.filter(
            reduce(or_, (contains(field, word) for field in fields), Q(pk__in=in_body))
        )
    return contents


def contains(field: str, word: str) -> Q:
    word = word[:_MAX_WORD]
    # SQLite ignores the case of ASCII letters only, except in a regular expression.
    if word.isascii():
        return Q(**{f"{field}__icontains": word})
    return Q(**{f"{field}__iregex": "".join(map(_spellings, word))})


def equals(field: str, text: str) -> Q:
    text = text[:_MAX_NAME]
    if text.isascii():
        return Q(**{f"{field}__iexact": text})
    return Q(**{f"{field}__iregex": f"^{re.escape(text)}$"})


def has_split_word(field: str) -> Q:
    """A soft hyphen or a tag in the middle of a word hides it from `contains`."""
    return Q(**{f"{field}__regex": _SPLIT_WORD})


def plugin_models() -> set[Any]:
    return {plugin.model._meta.concrete_model for plugin in plugin_pool.registered_plugins}


def text_fields_of(model: Any) -> list[str]:
    """The fields of a plugin's model that hold free text."""
    if issubclass(model, AbstractText):
        return ["body"]
    inherited = {each.name for each in CMSPlugin._meta.fields}
    fields = (f for f in model._meta.fields if isinstance(f, CharField | TextField | JSONField))
    return [each.name for each in fields if each.name not in inherited and not each.choices]


def _in_html(field: str, word: str) -> Q:
    """“table” and “strong” are words too. Only for such is the slower pattern needed."""
    if word.lower() not in _MARKUP_WORDS:
        return contains(field, word)
    outside_tags = rf"(?<![&]){re.escape(word)}[^<>]*(?:<|$)"
    return contains(field, word) & Q(**{f"{field}__iregex": outside_tags})


def _spellings(letter: str) -> str:
    """An “ö” is an entity in imported HTML, an escape in JSON, and two characters if pasted."""
    if letter.isascii():
        return re.escape(letter)
    forms = {letter, unicodedata.normalize("NFD", letter), json.dumps(letter).strip('"')}
    if name := codepoint2name.get(ord(letter)):
        forms |= {f"&{name};", f"&#{ord(letter)};"}
    return f"(?:{'|'.join(map(re.escape, sorted(forms)))})"
