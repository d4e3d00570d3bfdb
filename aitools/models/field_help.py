from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from aitools.models.agents import Agent


class FieldPrompt(models.Model):
    """One entry in the menu beside a field."""

    class Task(models.TextChoices):
        REWRITE = "rewrite", _("Rewrite the field's text")
        TRANSLATE = "translate", _("Translate the field's text")
        PAGE = "page", _("Write from the form and its page")
        PICTURE = "picture", _("Write from the picture")

    title = models.CharField(_("title"), max_length=100, unique=True)
    task = models.CharField(_("task"), max_length=10, choices=Task, default=Task.REWRITE)
    instruction = models.TextField(
        _("instruction"),
        max_length=4000,
        help_text=_("The field's name, its length and the house style are added for you."),
    )

    class Meta:
        ordering = ["pk"]
        verbose_name = _("field prompt")
        verbose_name_plural = _("field prompts")

    def __str__(self) -> str:
        # The prompts that come ready are stored in English.
        return gettext(self.title)


class HelpedField(models.Model):
    """A field of a model's admin form, and the prompts that are offered beside it."""

    model = models.CharField(_("model"), max_length=200)
    # The form's name for it, which need not be that of a model field.
    name = models.CharField(_("field"), max_length=100)
    enabled = models.BooleanField(_("enabled"), default=True)
    prompts = models.ManyToManyField(FieldPrompt, verbose_name=_("prompts"), related_name="+")
    agent = models.ForeignKey(
        Agent,
        verbose_name=_("agent"),
        null=True,
        blank=True,
        # Without its agent the field would be open to everyone who may chat.
        on_delete=models.CASCADE,
        related_name="+",
        help_text=_("Its model and prompt are used, and only its users get the button."),
    )

    class Meta:
        ordering = ["model", "pk"]
        verbose_name = _("field with help")
        verbose_name_plural = _("fields with help")
        constraints = [models.UniqueConstraint(fields=["model", "name"], name="aitools_help_once")]

    def __str__(self) -> str:
        return f"{self.model}.{self.name}"
