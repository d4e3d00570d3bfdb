"""Ranks passages by their vectors: in pgvector where it is set up, else in this process.

Both compare with every passage. An approximate index gives up after so many candidates, and a
reader who may see little would then miss hits.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import numpy as np
from django.db import connections, router, transaction
from django.db.models import FloatField
from django.db.models.expressions import RawSQL

from aitools.builtin.similarity.embedding import FLOAT
from aitools.models.passages import IndexedSource, Passage

Candidate = tuple[int, str, str, float]
"""A passage's id, key and language, and its similarity."""

# Nearly every search is answered from this many, which the database finds without a full sort.
_FIRST_CANDIDATES = 500
_TABLE = Passage._meta.db_table


def _connection() -> Any:
    return connections[router.db_for_write(Passage)]


@dataclass(frozen=True)
class _Matrix:
    revision: UUID
    rows: list[tuple[int, str, str]]
    vectors: np.ndarray


class EmbeddedStore:
    """Keeps a copy of each source's vectors in memory."""

    name = "embedded"
    _matrices: dict[str, _Matrix] = {}

    def add(self, passages: list[Passage]) -> None:
        Passage.objects.bulk_create(passages, batch_size=500, ignore_conflicts=True)

    def rank(self, source: str, query: np.ndarray, minimum: float) -> Iterator[Candidate]:
        """The most similar first."""
        matrix = self._load(source)
        if not matrix.rows:
            return
        # Not a matrix product, whose thread pool would fight the web server for the cores.
        scores = np.einsum("ij,j->i", matrix.vectors, query)
        close = np.flatnonzero(scores >= minimum)
        for position in close[np.argsort(-scores[close])]:
            pk, key, language = matrix.rows[position]
            yield pk, key, language, float(scores[position])

    def _load(self, source: str) -> _Matrix:
        revision = IndexedSource.objects.get(name=source).revision
        matrix = self._matrices.get(source)
        if matrix is None or matrix.revision != revision:
            rows, data = [], bytearray()
            stored = Passage.objects.filter(source=source)
            for row in stored.values_list("pk", "key", "language", "vector").iterator():
                rows.append(row[:3])
                data += row[3]
            vectors = np.frombuffer(data, FLOAT).reshape(len(rows), -1 if rows else 0)
            matrix = self._matrices[source] = _Matrix(revision, rows, vectors)
        return matrix


class PgvectorStore(EmbeddedStore):
    """Uses a column of the passages' table that Django does not know of."""

    name = "pgvector"

    @staticmethod
    def is_set_up() -> bool:
        if _connection().vendor != "postgresql":
            return False
        with _connection().cursor() as cursor:
            cursor.execute(
                "SELECT 1 FROM pg_attribute WHERE attrelid = %s::regclass AND attname = %s",
                [_TABLE, "embedding"],
            )
            return cursor.fetchone() is not None

    def set_up(self) -> None:
        """Raises DatabaseError if the extension is missing or may not be created."""
        if not self.is_set_up():
            with transaction.atomic(using=_connection().alias), _connection().cursor() as cursor:
                cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
                cursor.execute(f"ALTER TABLE {_TABLE} ADD COLUMN embedding vector")
                # In the row itself, or a scan would need a look-up for each vector.
                cursor.execute(f"ALTER TABLE {_TABLE} ALTER COLUMN embedding SET STORAGE MAIN")
        # What was indexed before, or brought by loaddata.
        self._copy_missing()

    def add(self, passages: list[Passage]) -> None:
        super().add(passages)
        self._copy(passages)

    def rank(self, source: str, query: np.ndarray, minimum: float) -> Iterator[Candidate]:
        # <#> is the negative dot product.
        distance = RawSQL("embedding <#> %s::vector", [_literal(query)], FloatField())
        ranked = Passage.objects.filter(source=source).annotate(distance=distance)
        rows = ranked.order_by("distance", "pk").values_list("pk", "key", "language", "distance")
        for part in (rows[:_FIRST_CANDIDATES], rows[_FIRST_CANDIDATES:]):
            for pk, key, language, negative in part:
                if negative is None or -negative < minimum:
                    return
                yield pk, key, language, -negative
            if len(part) < _FIRST_CANDIDATES:
                return

    def _copy_missing(self) -> None:
        sql = f"SELECT id, source, key, digest, vector FROM {_TABLE} WHERE embedding IS NULL"
        # A list: the driver holds the connection while it draws the rows to update.
        self._copy(list(Passage.objects.raw(sql).using(_connection().alias)))

    def _copy(self, passages: list[Passage]) -> None:
        values = (
            (_literal(np.frombuffer(each.vector, FLOAT)), each.source, each.key, each.digest)
            for each in passages
        )
        with _connection().cursor() as cursor:
            cursor.executemany(
                f"UPDATE {_TABLE} SET embedding = %s::vector "
                "WHERE source = %s AND key = %s AND digest = %s",
                values,
            )


def _literal(vector: np.ndarray) -> str:
    return str(vector.tolist())


def get_store() -> EmbeddedStore:
    return PgvectorStore() if PgvectorStore.is_set_up() else EmbeddedStore()
