"""Chooses the few documents that are read for a message, however large the site is."""

import math
from collections import Counter
from collections.abc import Collection, Iterator

from aitools.cms.content.documents import Document
from aitools.cms.content.kinds import ContentKind
from aitools.cms.content.lookup import Scopes
from aitools.cms.content.searching import containing
from aitools.cms.content.text_filters import contains
from aitools.cms.grounding.words import telling_words
from aitools.cms.text.markup import search_words

MAX_DOCUMENTS = 60
"""A site with no more than these is read whole, so that no misspelling hides a page."""
_MAX_FOUND_BY_WORDS = 20
_MAX_FOR_A_WORD = 200
# The start of a word finds its other forms, and survives most slips.
_STEM = 5


def documents_for(message: str, scopes: Scopes, targets: Collection[str]) -> Iterator[Document]:
    """Those of the `targets`, such as "cms.page:5", and those with the message's rarest words."""
    ids = {
        kind: list(contents.values_list("pk", flat=True)[: MAX_DOCUMENTS + 1])
        for kind, contents in scopes.items()
    }
    if sum(map(len, ids.values())) > MAX_DOCUMENTS:
        best = _by_words(message, scopes)
        ids = {kind: [pk for own, pk in best if own is kind] for kind in scopes}
    for kind, contents in scopes.items():
        prefix = f"{kind.owner_model._meta.label_lower}:"
        owners = [each.removeprefix(prefix) for each in targets if each.startswith(prefix)]
        wanted = contents.filter(**{f"{kind.owner_field}__in": owners}).values_list("pk", flat=True)
        yield from Document.read_all(contents.filter(pk__in=[*ids[kind], *wanted]).order_by("pk"))


def _by_words(message: str, scopes: Scopes) -> list[tuple[ContentKind, int]]:
    telling = " ".join(word for word in message.split() if telling_words(word))
    scores: Counter[tuple[ContentKind, int]] = Counter()
    for stem in dict.fromkeys(word[:_STEM] for word in search_words(telling) if len(word) > 1):
        in_title = {
            kind: each.filter(contains(kind.title_field, stem)) for kind, each in scopes.items()
        }
        anywhere = {kind: containing(kind, each, stem) for kind, each in scopes.items()}
        for matches in (in_title, anywhere):
            found = [
                (kind, pk)
                for kind, contents in matches.items()
                for pk in contents.order_by("pk").values_list("pk", flat=True)[:_MAX_FOR_A_WORD]
            ]
            scores.update(dict.fromkeys(found, math.log(1 + _MAX_FOR_A_WORD / (len(found) or 1))))
    return [key for key, __ in scores.most_common(_MAX_FOUND_BY_WORDS)]
