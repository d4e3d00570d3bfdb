from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from aitools.models.agents import Agent


class Starter(models.Model):
    """A prompt that staff suggest to everyone who uses an agent."""

    agent = models.ForeignKey(Agent, on_delete=models.CASCADE, related_name="starters")
    title = models.CharField(_("title"), max_length=100)
    text = models.TextField(_("text"))

    class Meta:
        ordering = ["pk"]
        verbose_name = _("starter")
        verbose_name_plural = _("starters")
        default_permissions = ()

    def __str__(self) -> str:
        return self.title


class SavedPrompt(models.Model):
    """A prompt that an editor keeps for themselves."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    title = models.CharField(max_length=100)
    text = models.TextField()

    class Meta:
        ordering = ["title"]
        default_permissions = ()

    def __str__(self) -> str:
        # Not the title: the admin lists these to whoever deletes the user.
        return f"#{self.pk}"
