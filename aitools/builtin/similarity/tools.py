import logging
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from aitools import Tool, ToolContext, ToolError
from aitools.builtin.keywords import bm25_scores
from aitools.builtin.similarity.sources import Source, get_sources, settings_problem
from aitools.conf import get_settings
from aitools.models.passages import Passage, StaleMark

if TYPE_CHECKING:
    from aitools.builtin.similarity.vectors import Candidate

logger = logging.getLogger("aitools")

# As context, the query is the user's whole message. Its start says what it is about.
QUERY_LENGTH = 1000
TEXT_LENGTH = 700
RERANKED_HITS = 20
KEYWORD_WEIGHT = 0.15
# Of TOOL_TIMEOUT, how much a search may spend on indexing what was edited.
CATCH_UP_SHARE = 0.2
_FIRST_BATCH, _LARGEST_BATCH = 30, 900

OPTIONS = {
    "min_similarity": {
        "type": "number",
        "title": _("Minimum similarity"),
        "description": _("From 0 to 1. With small models, good hits start at about 0.2."),
        "minimum": 0,
        "maximum": 1,
        "default": 0.2,
    },
    "limit": {"type": "integer", "title": _("Limit"), "minimum": 1, "maximum": 15, "default": 5},
    "rerank": {
        "type": "boolean",
        "title": _("Rerank"),
        "description": _("Sort the best 20 hits again, favouring those with the query's words."),
        "default": False,
    },
}


@dataclass(frozen=True, kw_only=True)
class Hit:
    title: str
    text: str
    similarity: float
    """1 is the same meaning."""
    target: Any = None
    """A model instance or "app.model:pk". Only those who may see it can read the log row."""
    url: str = ""
    details: dict[str, Any] = field(default_factory=dict)
    """More keys for the model to read, such as an id."""

    def as_json(self) -> dict[str, Any]:
        return {
            **self.details,
            "title": Truncator(self.title).chars(200),
            "text": Truncator(self.text).chars(TEXT_LENGTH),
            "url": self.url,
            "similarity": round(self.similarity, 2),
        }


class SearchTool(Tool):
    """Gives any search function a minimum similarity, a limit, reranking and the log."""

    parameters = {
        "type": "object",
        "properties": {"query": {"type": "string", "description": "A question or a description"}},
        "required": ["query"],
    }
    config_schema = {"type": "object", "properties": OPTIONS}
    read_only = True
    requires = {"bm25s": "django-aitools[search]"}
    activity_label = _("Searching…")
    done_label = _("Searched")

    def search(self, query: str, count: int, context: ToolContext) -> Iterable[Hit]:
        """At least the `count` best hits among those that the user may see, in any order."""
        raise NotImplementedError

    def rerank(self, query: str, hits: list[Hit]) -> list[Hit]:
        """The hits in a better order. Names and numbers mean little to an embedding model."""
        scores = bm25_scores(query, [f"{hit.title} {hit.text}" for hit in hits])
        weight = KEYWORD_WEIGHT / (max(scores, default=0) or 1)
        pairs = zip(hits, scores, strict=True)
        return [hit for hit, __ in sorted(pairs, key=lambda p: -p[0].similarity - weight * p[1])]

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        if not (query := arguments["query"].strip()[:QUERY_LENGTH]):
            raise ToolError(_("The query is empty."))
        limit, minimum = self.config["limit"], self.config["min_similarity"]
        count = RERANKED_HITS if self.config["rerank"] else limit
        hits = [hit for hit in self.search(query, count, context) if hit.similarity >= minimum]
        hits = sorted(hits, key=lambda hit: -hit.similarity)[:count]
        if self.config["rerank"]:
            hits = self.rerank(query, hits)[:limit]
        for hit in hits:
            if hit.target:
                context.record_read(hit.target)
        return {"hits": [hit.as_json() for hit in hits]}


class SimilaritySearch(SearchTool):
    name = "similarity_search"
    description = _("Finds pages, chunks or rows by their meaning.")
    prompt = (
        "Search the site's content by meaning, when you do not know its exact words or where it "
        "is. Each hit is one passage, not the whole text."
    )
    requires = dict.fromkeys(
        ["bm25s", "huggingface_hub", "numpy", "onnxruntime", "tokenizers", "tqdm"],
        "django-aitools[embeddings]",
    )

    @classmethod
    def get_config_schema(cls, config: dict[str, Any]) -> dict[str, Any]:
        sources = {
            "type": "array",
            "items": {"type": "string", "enum": [] if settings_problem() else list(get_sources())},
            "title": _("Sources"),
            "description": _("With none ticked, all of them are searched."),
            "default": [],
        }
        return {
            **cls.config_schema,
            "properties": {"sources": sources, **cls.config_schema["properties"]},
        }

    def clean_config(self) -> None:
        if problem := settings_problem():
            message = _("An administrator must correct EMBEDDINGS in the AITOOLS setting: %s")
            raise ValidationError({"sources": message % problem})

    def filter_queryset(self, queryset: QuerySet, context: ToolContext) -> QuerySet:
        """Narrow what the user may see of one source: PageContent, AliasContent or rows."""
        return queryset

    def may_see(self, target: str, context: ToolContext) -> bool:
        label, __, key = target.partition(":")
        return context.user.is_superuser or any(
            source.present(source.visible(context), [key], context)
            for source in ([] if settings_problem() else get_sources().values())
            if source.model._meta.label_lower == label
        )

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        result = super().run(arguments, context)
        if StaleMark.objects.filter(source__in=[each.name for each in self._sources()]).exists():
            result["note"] = "The index is not up to date yet, so recent changes may be missing."
        return result

    def search(self, query: str, count: int, context: ToolContext) -> Iterator[Hit]:
        # Late, because they import numpy.
        from aitools.builtin.similarity.embedding import embed
        from aitools.builtin.similarity.vectors import get_store

        [vector], store = embed([query]), get_store()
        deadline = time.monotonic() + get_settings().TOOL_TIMEOUT * CATCH_UP_SHARE
        for source in self._sources():
            queryset = self.filter_queryset(source.visible(context), context)
            if queryset.query.is_empty():
                continue
            _catch_up(source, deadline)
            ranked = store.rank(source.name, vector, self.config["min_similarity"])
            best = list(islice(_permitted(ranked, source, queryset, context), count))
            passages = Passage.objects.only("text").in_bulk([pk for pk, __, __ in best])
            for pk, similarity, row in best:
                if passage := passages.get(pk):
                    described = source.describe(row, context)
                    yield Hit(text=passage.text, similarity=similarity, **described)

    def _sources(self) -> list[Source]:
        sources = get_sources()
        return [sources[name] for name in self.config["sources"] or sources]


def _catch_up(source: Source, deadline: float) -> None:
    from aitools.builtin.similarity.index import Indexer

    indexer = Indexer(source)
    if not indexer.is_prepared():
        indexer.reset()
    try:
        for __ in indexer.catch_up():
            if time.monotonic() > deadline:
                break
    except Exception:
        # One row that cannot be read must not end all searching. Its mark stays.
        logger.exception("Could not bring the search index of %s up to date", source.name)


def _permitted(
    ranked: "Iterator[Candidate]", source: Source, queryset: QuerySet, context: ToolContext
) -> Iterator[tuple[int, float, Any]]:
    """The id and similarity of the best passage of each row in the queryset, and that row."""
    seen: set[str] = set()
    size = _FIRST_BATCH
    while batch := list(islice(ranked, size)):
        rows = source.present(queryset, {key for __, key, *rest in batch} - seen, context)
        for pk, key, language, similarity in batch:
            if key not in seen and (key, language) in rows:
                seen.add(key)
                yield pk, similarity, rows[key, language]
        size = min(size * 4, _LARGEST_BATCH)
