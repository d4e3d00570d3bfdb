"""The contents that have the most telling words of a search that none matches whole."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from aitools.cms.content.kinds import ContentKind
from aitools.cms.content.searching import containing
from aitools.cms.text.markup import search_words

MAX_MATCHES = 5
# A word that more contents have tells none of them apart.
_COMMON = 200
_SHORTEST = 3


def best_partial_matches(
    scopes: Sequence[tuple[ContentKind, QuerySet]], query: str
) -> list[tuple[Any, list[str]]]:
    """Each with the words that it has. A word counts for more the fewer contents have it."""
    words = search_words(query)
    scores: dict[tuple[int, int], float] = defaultdict(float)
    has: dict[tuple[int, int], list[str]] = defaultdict(list)
    for word in (each for each in words if len(words) > 1 and len(each) >= _SHORTEST):
        holders = [
            (index, pk)
            for index, (kind, contents) in enumerate(scopes)
            for pk in containing(kind, contents, word).values_list("pk", flat=True)[:_COMMON]
        ]
        for holder in holders:
            scores[holder] += len(word) / len(holders)
            has[holder].append(word)
    best = sorted(scores, key=lambda holder: (-scores[holder], holder))[:MAX_MATCHES]
    found = {
        (index, content.pk): content
        for index, (kind, contents) in enumerate(scopes)
        for content in kind.listing(contents.filter(pk__in=[pk for at, pk in best if at == index]))
    }
    return [(found[holder], has[holder]) for holder in best if holder in found]
