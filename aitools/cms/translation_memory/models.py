from django.db import models


class TranslationSource(models.Model):
    """What the source was when a translation was written. The newest row counts.

    It belongs to the draft that was written, so it is forgotten if that is discarded.
    """

    version = models.ForeignKey(
        "djangocms_versioning.Version", on_delete=models.CASCADE, related_name="+"
    )
    kind = models.CharField(max_length=40)
    owner_id = models.PositiveBigIntegerField()
    language = models.CharField(max_length=15)
    source_language = models.CharField(max_length=15)
    digest = models.CharField(max_length=32)
    """Of the source's words and the order of its blocks."""
    blocks = models.JSONField(default=list)
    """The source's blocks in reading order, each as its key and that of its parent or slot."""
    texts = models.JSONField(default=dict)
    """By key: digests of the `source` and of its `segments`, and of what was `written`."""

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["kind", "owner_id", "language"])]

    def __str__(self) -> str:
        return f"{self.kind}:{self.owner_id} {self.source_language} → {self.language}"
