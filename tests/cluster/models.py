from django.db import models


class Entry(models.Model):
    """Nothing in it is unique, so a write that is applied twice leaves two rows."""

    key = models.TextField()

    def __str__(self) -> str:
        return self.key
