from django.db import models


class AssistedVersion(models.Model):
    """Marks a version of a page or chunk that the assistant wrote to or published."""

    version = models.OneToOneField(
        "djangocms_versioning.Version", primary_key=True, on_delete=models.CASCADE, related_name="+"
    )
    # Whether a write asked for fresh caches, which for a draft means when it is published.
    clear_cache = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.pk)
