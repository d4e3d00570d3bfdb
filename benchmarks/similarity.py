"""Similarity search: its recall beside keyword search, and its time as the index grows.

Set TEST_DATABASE_URL to a PostgreSQL server with pgvector to measure that store.
"""

import argparse
import statistics
import time
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from benchmarks.environment import django_site

QUESTIONS = tomllib.loads(Path(__file__).with_name("similarity_questions.toml").read_text("utf-8"))
EMBEDDINGS = {"MODEL": "Xenova/all-MiniLM-L6-v2", "SOURCES": {"auth.Group": ["name"]}}
PASSAGES_PER_ROW = 5


def search_with(user: Any, **config: Any) -> Callable[[str], list[int]]:
    """The ids that the tool finds, through the whole path of a call."""
    from aitools.api import call_tool
    from aitools.models import ToolRecord

    name = f"search_{uuid4().hex}"
    ToolRecord.objects.create(
        name=name, tool_class="similarity_search", enabled=True, config=config
    )
    return lambda query: [
        hit["id"] for hit in call_tool(name, {"query": query}, user=user).result["hits"]
    ]


def search_keywords(query: str) -> list[int]:
    """BM25 over each page's English title and text."""
    from aitools.builtin.keywords import bm25_scores
    from aitools.builtin.similarity.sources import get_sources

    source = get_sources()["pages"]
    pages = [entry for entry in source.read(list(source.all_keys())) if entry.language == "en"]
    scores = bm25_scores(query, [page.text for page in pages])
    ranked = sorted(zip(scores, pages, strict=True), key=lambda pair: -pair[0])
    return [int(page.key) for score, page in ranked if score]


def report_recall(user: Any) -> None:
    from cms.models import Page

    ids = dict(Page.objects.values_list("reverse_id", "pk"))
    print(f"{len(QUESTIONS)} model-labelled questions on {len(ids)} pages")
    for label, search in {
        "keywords (BM25)": search_keywords,
        "similarity": search_with(user, sources=["pages"]),
        "similarity, reranked": search_with(user, sources=["pages"], rerank=True),
    }.items():
        answers = [(ids[page], search(question)) for question, page in QUESTIONS.items()]
        first, five = (sum(right in found[:n] for right, found in answers) for n in (1, 5))
        print(f"  {label:22} recall at 5: {five / len(answers):.2f} ({five}), at 1: {first}")


def grow_index(size: int) -> None:
    """Add rows whose vectors are those of the site's pages with noise, so that many are close."""
    from django.contrib.auth.models import Group
    from django.db import connection

    from aitools.builtin.similarity.embedding import FLOAT
    from aitools.builtin.similarity.vectors import get_store
    from aitools.models.passages import Passage

    real = [np.frombuffer(p.vector, FLOAT) for p in Passage.objects.filter(source="pages")]
    random = np.random.default_rng(size)
    count = size - Passage.objects.filter(source="auth.group").count()
    vectors = random.choice(real, count) + random.normal(0, 0.03, (count, len(real[0])))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(FLOAT)
    rows = Group.objects.bulk_create(
        Group(name=uuid4().hex) for _ in range(count // PASSAGES_PER_ROW + 1)
    )
    get_store().add(
        [
            Passage(
                source="auth.group",
                key=str(rows[number // PASSAGES_PER_ROW].pk),
                text="word " * 100,
                digest=str(number),
                vector=vector.tobytes(),
            )
            for number, vector in enumerate(vectors)
        ]
    )
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE" if connection.vendor == "postgresql" else "ANALYZE")


def milliseconds(search: Callable[[str], Any], query: str) -> float:
    # Not CPU time: PostgreSQL works in another process.
    start = time.perf_counter()
    search(query)
    return (time.perf_counter() - start) * 1000


def report_time(user: Any, sizes: tuple[int, int]) -> None:
    from django.contrib.auth.models import Group

    from aitools.builtin.similarity.vectors import get_store

    search, medians = search_with(user, sources=["auth.group"]), []
    print(f"A whole call on the {get_store().name} store, with embedding the query and the log")
    for size in sizes:
        grow_index(size)
        after_edit = []
        for question in list(QUESTIONS)[:3]:
            Group.objects.create(name=f"{size} {question}")
            after_edit.append(milliseconds(search, question))
        medians.append(statistics.median(milliseconds(search, each) for each in QUESTIONS))
        print(
            f"  {size:6} passages: median {medians[-1]:.0f} ms, "
            f"first after an edit {statistics.median(after_edit):.0f} ms"
        )
    print(f"  ten times the passages take {medians[1] / medians[0]:.1f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="500 and 5,000 passages")
    sizes = (500, 5_000) if parser.parse_args().quick else (5_000, 50_000)
    with django_site():
        from django.conf import settings
        from django.contrib.auth.models import User
        from django.core.management import call_command
        from django.test import override_settings

        from demo import settings as demo
        from demo.content import load_site

        config = {**settings.AITOOLS, "EMBEDDINGS": EMBEDDINGS}
        with override_settings(AITOOLS=config, CMS_TEMPLATES=demo.CMS_TEMPLATES):
            load_site()
            call_command("aitools_index", verbosity=0)
            user = User.objects.get(username="admin")
            report_recall(user)
            report_time(user, sizes)


if __name__ == "__main__":
    main()
