from typing import Any

from django.conf import settings
from django.db import models
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy


def _person(label: Any) -> Any:
    return models.ForeignKey(
        settings.AUTH_USER_MODEL,
        verbose_name=label,
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="+",
    )


def _optional(model: str) -> Any:
    return models.ForeignKey(
        model, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )


class ChangeSet(models.Model):
    class Task(models.TextChoices):
        TRANSLATE = "translate", _("Translate")
        REWRITE = "rewrite", _("Rewrite")
        DESCRIBE = "describe", _("Write descriptions")
        ALT_TEXT = "alt_text", _("Write alt texts")

    class State(models.TextChoices):
        PLANNING = "planning", pgettext_lazy("change set", "Being written")
        STOPPED = "stopped", pgettext_lazy("change set", "Stopped")
        READY = "ready", pgettext_lazy("change set", "Ready for review")
        APPLIED = "applied", pgettext_lazy("change set", "In drafts")
        SCHEDULED = "scheduled", pgettext_lazy("change set", "Scheduled")
        PUBLISHED = "published", pgettext_lazy("change set", "Published")
        UNDONE = "undone", pgettext_lazy("change set", "Undone")

    task = models.CharField(_("task"), max_length=16, choices=Task)
    instruction = models.TextField(_("instruction"), blank=True)
    language = models.CharField(_("language"), max_length=15, blank=True)
    """The one that is written. Empty if the items are in several."""
    state = models.CharField(_("state"), max_length=16, choices=State, default=State.PLANNING)
    notice = models.TextField(blank=True)
    """Why it has stopped, or why it was not published at its time."""
    site_id = models.PositiveIntegerField(null=True)
    locale = models.CharField(max_length=15)
    asker = _person(_("asked by"))
    """The requests to the model are made as this user, and count for their quota."""
    reviewer = _person(_("reviewer"))
    applier = _person(_("applied by"))
    """A scheduled set is published under this user's rights."""
    agent = _optional("aitools.Agent")
    run = _optional("aitools.Run")
    """The one run whose worker may plan items."""
    publish_at = models.DateTimeField(_("publish at"), null=True, blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        verbose_name = _("change set")
        verbose_name_plural = _("change sets")
        default_permissions = ("view",)
        indexes = [models.Index(fields=["state", "publish_at"])]

    def __str__(self) -> str:
        name = dict(settings.LANGUAGES).get(self.language, self.language)
        language = f" ({_(str(name))})" if name else ""
        return f"#{self.pk} {self.get_task_display()}{language}"

    def get_absolute_url(self) -> str:
        try:
            return reverse("admin:aitools_cms_changeset_change", args=[self.pk])
        except NoReverseMatch:
            return ""


class ChangeItem(models.Model):
    """One document in one language, or one picture. Parents have lower ids than their children."""

    class State(models.TextChoices):
        WAITING = "waiting", pgettext_lazy("change set", "Waiting")
        READY = "ready", pgettext_lazy("change set", "Ready for review")
        FLAGGED = "flagged", pgettext_lazy("change set", "Flagged")
        SKIPPED = "skipped", pgettext_lazy("change set", "Left as it is")
        CONFLICT = "conflict", pgettext_lazy("change set", "Changed since")
        APPLIED = "applied", pgettext_lazy("change set", "In drafts")
        PUBLISHED = "published", pgettext_lazy("change set", "Published")
        UNDONE = "undone", pgettext_lazy("change set", "Undone")

    change_set = models.ForeignKey(ChangeSet, on_delete=models.CASCADE, related_name="items")
    kind = models.CharField(max_length=40)
    """The name of a kind of content, or "image"."""
    owner_id = models.PositiveBigIntegerField()
    language = models.CharField(max_length=15)
    source_language = models.CharField(max_length=15, blank=True)
    label = models.CharField(max_length=255)
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    ticked = models.BooleanField(default=True)
    overwrite = models.BooleanField(default=False)
    """Someone has asked to replace what is there, even if a person wrote it."""
    wish = models.TextField(blank=True)
    """What a reviewer has added to the instruction when they asked again."""
    attempt = models.PositiveSmallIntegerField(default=0)
    """How often a reviewer has asked again."""
    is_written = models.BooleanField(default=False)
    """Whether its changes are in the draft, which the state of a conflict does not tell."""
    fingerprint = models.CharField(max_length=80, blank=True)
    """Of what it was planned on; once applied, of the draft that it left."""
    texts = models.JSONField(default=list)
    """Each has key, label, format, source, before and after. `after` is None without an answer."""
    corrections = models.JSONField(default=dict)
    """By key: {"text": what goes in place of `after`, "by": the id of who wrote it}."""
    flags = models.JSONField(default=list)
    """Each has a `message`, and the `key` of its text if it is about one."""
    applied_by_call = _optional("aitools.Call")
    published_by_call = _optional("aitools.Call")

    class Meta:
        ordering = ["pk"]
        default_permissions = ()
        indexes = [models.Index(fields=["change_set", "state"])]
        constraints = [
            models.UniqueConstraint(
                fields=["change_set", "kind", "owner_id", "language"], name="aitools_one_item_each"
            )
        ]

    def __str__(self) -> str:
        return self.label

    def final_texts(self) -> dict[str, Any]:
        """What would be written, by key."""
        corrected = {key: each["text"] for key, each in self.corrections.items()}
        return {text["key"]: corrected.get(text["key"], text["after"]) for text in self.texts}


class StoredAnswer(models.Model):
    """Lets a set ask once for a text that several documents have, also after a crash."""

    change_set = models.ForeignKey(ChangeSet, on_delete=models.CASCADE, related_name="answers")
    question = models.CharField(max_length=32)
    """A digest."""
    text = models.TextField()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["change_set", "question"], name="aitools_one_answer")
        ]

    def __str__(self) -> str:
        return self.text


class LongWrite(models.Model):
    """What a reviewer has asked for, while the site's runner carries it out."""

    change_set = models.OneToOneField(ChangeSet, on_delete=models.CASCADE, related_name="+")
    run = _optional("aitools.Run")
    user = _optional(settings.AUTH_USER_MODEL)
    locale = models.CharField(max_length=15)
    is_undo = models.BooleanField(default=False)
    publish = models.BooleanField(default=False)
    at = models.DateTimeField(null=True)
    # An empty seal is a broken one, which is not the same as none.
    seal = models.JSONField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.change_set)


class ScheduleCheck(models.Model):
    """One row, by which the doctor knows that something looks for sets that are due."""

    checked_at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.checked_at)
