from typing import Any

from django.conf import settings
from django.db import models
from django.urls import NoReverseMatch, reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from aitools.models.calls import Call
from aitools.models.runs import Run


def _person(label: Any = None) -> Any:
    return models.ForeignKey(
        settings.AUTH_USER_MODEL,
        verbose_name=label,
        null=True,
        on_delete=models.SET_NULL,
        related_name="+",
    )


class ReviewRule(models.Model):
    """One row for all sites, because they share templates, aliases and pictures."""

    requires_second_person = models.BooleanField(
        _("require a second person"),
        default=False,
        help_text=_(
            "A change that visitors would see at once is then made only when a colleague of "
            "whoever asked for it approves it. This also holds for superusers. It does not limit "
            "what people do by hand."
        ),
    )

    class Meta:
        verbose_name = _("review rule")
        verbose_name_plural = _("review rule")
        default_permissions = ("view", "change")

    def __str__(self) -> str:
        if self.requires_second_person:
            return str(_("A second person is required"))
        return str(_("No second person is required"))


class Handover(models.Model):
    """What one user asks a colleague to review: calls to make, calls to undo, or a `subject`."""

    class State(models.TextChoices):
        WAITING = "waiting", pgettext_lazy("hand-over", "Waiting for review")
        SENT_BACK = "sent_back", pgettext_lazy("hand-over", "Sent back")
        WITHDRAWN = "withdrawn", pgettext_lazy("hand-over", "Withdrawn")
        APPROVED = "approved", pgettext_lazy("hand-over", "Approved")

    title = models.CharField(_("title"), max_length=200)
    state = models.CharField(_("state"), max_length=10, choices=State, default=State.WAITING)
    asker = _person(_("asked by"))
    reviewer = _person(_("reviewer"))
    unread_by = _person()
    """Whichever of the two has not seen the last entry."""
    updated_at = models.DateTimeField(_("last activity"), default=timezone.now)

    requests = models.JSONField(default=list)
    """The calls that are still to be made. Each has `tool`, `arguments` and `unticked`."""
    to_undo = models.ManyToManyField(Call, related_name="+")
    subject = models.CharField(max_length=100, blank=True, db_index=True)
    """A row with a review page of its own, as "app.model:pk"."""
    made = models.ManyToManyField(Call, related_name="handovers")
    """What the reviewer's approval has written."""

    run = models.ForeignKey(Run, null=True, on_delete=models.SET_NULL, related_name="handovers")
    """The turn of the asker's chat that shows it. Nothing of that is shown to the reviewer."""
    site_id = models.IntegerField(null=True)
    page = models.JSONField(default=dict)
    """The `target` and `language` of where the asker was, which arguments may leave out."""
    origin = models.CharField(max_length=300, blank=True)
    """The scheme and host for links in mails."""

    class Meta:
        ordering = ["-updated_at"]
        verbose_name = _("hand-over")
        verbose_name_plural = _("hand-overs")
        default_permissions = ()

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        try:
            return reverse("admin:aitools_handover_change", args=[self.pk])
        except NoReverseMatch:
            return ""

    @property
    def is_waiting(self) -> bool:
        return self.state == self.State.WAITING


class HandoverEntry(models.Model):
    """One step of a hand-over, with what its author had to say."""

    class Kind(models.TextChoices):
        HANDED = "handed", _("asked for a review")
        COMMENT = "comment", _("commented")
        SENT_BACK = "sent_back", _("sent it back")
        WITHDRAWN = "withdrawn", _("withdrew it")
        APPROVED = "approved", _("approved it")

    handover = models.ForeignKey(Handover, on_delete=models.CASCADE, related_name="entries")
    kind = models.CharField(max_length=10, choices=Kind)
    author_name = models.CharField(max_length=254)
    text = models.TextField(blank=True)
    is_mailed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.author_name} {self.get_kind_display()}"
