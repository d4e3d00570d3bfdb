"""What the similarity search adds, on a site that has set it up."""

import logging
from collections.abc import Sequence

from django.db.models import QuerySet

from aitools import ToolContext, ToolError
from aitools.builtin.similarity.sources import settings_problem
from aitools.builtin.similarity.tools import Hit, SimilaritySearch
from aitools.cms.content.lookup import Scopes

logger = logging.getLogger("aitools")
_HITS = 4


class _WithinScopes(SimilaritySearch):
    def __init__(self, scopes: Scopes) -> None:
        super().__init__({"sources": [f"{kind.name}s" for kind in scopes]})
        self.by_model = {kind.model: contents for kind, contents in scopes.items()}

    def filter_queryset(self, queryset: QuerySet, context: ToolContext) -> QuerySet:
        return self.by_model[queryset.model]


def similar_passages(message: str, scopes: Scopes, context: ToolContext) -> list[Hit]:
    """The nearest first. There are none without a working search, and the words then decide."""
    if settings_problem() or SimilaritySearch.missing_requirements():
        return []
    try:
        hits = list(_WithinScopes(scopes).search(message, _HITS, context))
    except ToolError as error:
        logger.warning("Sentences are found by their words alone: %s", error)
        return []
    return sorted(hits, key=lambda hit: -hit.similarity)[:_HITS]


def similarities(message: str, texts: Sequence[str]) -> list[float]:
    # Late, because it imports numpy.
    from aitools.builtin.similarity.embedding import embed

    vectors = embed([message, *texts])
    return (vectors[1:] * vectors[0]).sum(axis=1).tolist()
