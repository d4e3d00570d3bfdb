"""The index of the similarity search. All of it can be rebuilt with aitools_index."""

from uuid import uuid4

from django.db import models


class IndexedSource(models.Model):
    name = models.CharField(max_length=200, primary_key=True)
    # A digest of the embedding model and the fields that its passages were made with.
    signature = models.CharField(max_length=64)
    # Changes with its passages, so that a process can tell whether its copy of them is current.
    revision = models.UUIDField(default=uuid4)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name


class Passage(models.Model):
    """A few sentences of one page, chunk or row.

    On PostgreSQL, aitools_index adds a pgvector column, which a migration could not rely on.
    """

    source = models.CharField(max_length=200)
    key = models.CharField(max_length=255)
    language = models.CharField(max_length=15, blank=True)
    text = models.TextField()
    digest = models.CharField(max_length=64)
    # Little-endian 32-bit floats, of length 1.
    vector = models.BinaryField()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["source", "key", "digest"], name="aitools_passage_once")
        ]

    def __str__(self) -> str:
        return f"{self.source} {self.key}"


class StaleMark(models.Model):
    """Something that was saved or deleted since it was last indexed."""

    source = models.CharField(max_length=200)
    key = models.CharField(max_length=255)
    # Each save renews it, so that a save during indexing is not taken for done.
    token = models.UUIDField(default=uuid4, db_index=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["source", "key"], name="aitools_stale_once")]

    def __str__(self) -> str:
        return f"{self.source} {self.key}"
