"""Keeps a source's passages in step with its marks."""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from typing import Any
from uuid import uuid4

from django.db import router, transaction

from aitools.builtin.similarity.embedding import embed, model_identity
from aitools.builtin.similarity.following import mark_stale
from aitools.builtin.similarity.sources import Source
from aitools.builtin.similarity.vectors import get_store
from aitools.models.passages import IndexedSource, Passage, StaleMark
from aitools.text import storable

# About 150 tokens, which leaves small models room for the title.
PASSAGE_LENGTH = 600
TITLE_LENGTH = 100
MARKS_PER_BATCH = 25
_PIECE = re.compile(rf"\S.{{0,{PASSAGE_LENGTH - 1}}}(?!\S)|\S{{{PASSAGE_LENGTH}}}")


def split_passages(text: str) -> list[str]:
    """Whole lines where they fit, else whole words."""
    passages: list[str] = []
    for line in text.splitlines():
        for piece in _PIECE.findall(" ".join(line.split())):
            if passages and len(passages[-1]) + len(piece) < PASSAGE_LENGTH:
                passages[-1] += f"\n{piece}"
            else:
                passages.append(piece)
    return passages


def _digest(*values: Any) -> str:
    return sha256(json.dumps(values).encode()).hexdigest()


class Indexer:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.signature = _digest(model_identity(), list(source.fields))
        self.state = IndexedSource.objects.filter(name=source.name)
        self.passages = Passage.objects.filter(source=source.name)
        self.marks = StaleMark.objects.filter(source=source.name)
        self.embedded = 0
        self.removed = 0

    def is_prepared(self) -> bool:
        """False if the source is new, or the model or the fields are other ones."""
        return self.state.filter(signature=self.signature).exists()

    def reset(self) -> None:
        with transaction.atomic(using=router.db_for_write(Passage)):
            values = {"signature": self.signature, "revision": uuid4()}
            IndexedSource.objects.update_or_create(name=self.source.name, defaults=values)
            self.passages.delete()
            self.mark_all()

    def mark_all(self) -> None:
        """Have everything compared, to find what changed without a signal."""
        keys = {*map(str, self.source.all_keys()), *self.passages.values_list("key", flat=True)}
        mark_stale((self.source.name, key) for key in keys)

    def catch_up(self) -> Iterator[int]:
        """Work the marks off, and yield the size of each batch. Stopping early loses nothing."""
        while marks := dict(self.marks.values_list("token", "key")[:MARKS_PER_BATCH]):
            keys = self.source.resolve(set(marks.values()))
            wanted = self._read(keys)
            stored = dict(self.passages.filter(key__in=keys).values_list("digest", "pk"))
            new = [pair for digest, pair in wanted.items() if digest not in stored]
            gone = [pk for digest, pk in stored.items() if digest not in wanted]
            # Outside the transaction, which on SQLite would lock out the whole site.
            vectors: Any = embed([text for passage, text in new]) if new else []
            for (passage, __), vector in zip(new, vectors, strict=True):
                passage.vector = vector.tobytes()
            done = self._write(list(marks), [passage for passage, text in new], gone)
            yield len(marks) if done else 0

    def _read(self, keys: set[str]) -> dict[str, tuple[Passage, str]]:
        """By digest, each with the text to embed."""
        wanted = {}
        for entry in self.source.read(keys):
            title = storable(entry.title[:TITLE_LENGTH])
            for text in split_passages(storable(entry.text)):
                # The title tells what a passage from the middle of a page is about.
                titled = text if text.startswith(title) else f"{title}\n{text}"
                digest = _digest(entry.key, entry.language, titled)
                place = {"source": self.source.name, "key": entry.key, "language": entry.language}
                wanted[digest] = Passage(**place, text=text, digest=digest), titled
        return wanted

    def _write(self, tokens: list[Any], new: list[Passage], gone: list[int]) -> bool:
        """False if a save or another process came between, and what was read may be old."""
        database = router.db_for_write(Passage)
        with transaction.atomic(using=database):
            if self.marks.filter(token__in=tokens).delete()[0] != len(tokens):
                transaction.set_rollback(True, using=database)
                return False
            if new or gone:
                self.state.update(revision=uuid4())
                self.passages.filter(pk__in=gone).delete()
                get_store().add(new)
        self.embedded += len(new)
        self.removed += len(gone)
        return True
