"""Ranks short texts by the words that they share with a query."""

import re
from collections.abc import Sequence

_STEM_LENGTH = 6


def stems(text: str) -> list[str]:
    """Words, also those inside get_weather or getWeather, cut so that their forms match."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())
    return [word[:_STEM_LENGTH].removesuffix("s") or word for word in words]


def bm25_scores(query: str, texts: Sequence[str]) -> list[float]:
    """One score for each text: 0 if it has no word of the query."""
    import bm25s
    from bm25s.stopwords import STOPWORDS_EN

    ignored = set(stems(" ".join(STOPWORDS_EN)))
    wanted = [stem for stem in dict.fromkeys(stems(query)) if stem not in ignored]
    corpus = [stems(text) for text in texts]
    if not wanted or not any(corpus):
        return [0.0] * len(texts)
    index = bm25s.BM25()
    index.index(corpus, show_progress=False)
    return index.get_scores(wanted).tolist()
