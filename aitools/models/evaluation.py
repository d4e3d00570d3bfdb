from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

from aitools.models.agents import Agent
from aitools.models.runs import Run


class PromptTest(models.Model):
    """A message for an agent, with what staff expect it to do."""

    class Outcome(models.TextChoices):
        CHANGE = "change", _("proposes a change")
        ANSWER = "answer", _("answers and proposes no change")

    agent = models.ForeignKey(
        Agent, verbose_name=_("agent"), on_delete=models.CASCADE, related_name="tests"
    )
    prompt = models.TextField(_("the user writes"))
    # [{"tool": record name, "arguments": {...}}]
    expected_calls = models.JSONField(_("expected calls"), default=list, blank=True)
    expected_outcome = models.CharField(
        _("expected outcome"), max_length=10, choices=Outcome, blank=True
    )
    expected_text = models.CharField(
        _("expected text"),
        max_length=500,
        blank=True,
        help_text=_("Must be in the proposed new text, or else in the answer. Case is ignored."),
    )

    class Meta:
        ordering = ["agent", "pk"]
        verbose_name = _("test prompt")
        verbose_name_plural = _("test prompts")
        # Whoever looks after an agent looks after its tests.
        default_permissions = ()

    def __str__(self) -> str:
        return self.prompt[:80]

    def clean(self) -> None:
        if not (self.expected_calls or self.expected_outcome or self.expected_text):
            raise ValidationError(_("Expect a call, an outcome or a text, or it cannot fail."))


class Trial(models.Model):
    """A user's latest go at a test prompt. It shows what they may read, so it is theirs alone."""

    test = models.ForeignKey(PromptTest, on_delete=models.CASCADE, related_name="trials")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    # None until its turn has come.
    run = models.OneToOneField(Run, null=True, on_delete=models.CASCADE, related_name="+")
    # What was not as expected. Empty if it passed, and None until the run has been judged.
    faults = models.JSONField(null=True)
    # Kept here, as the conversation is deleted.
    answer = models.TextField(blank=True)

    class Meta:
        ordering = ["test_id"]
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["test", "user"], name="aitools_trial_once")]

    def __str__(self) -> str:
        # Not the prompt: the admin lists these to whoever deletes the user.
        return f"#{self.pk}"
