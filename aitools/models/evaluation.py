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


class Trial(models.Model):
    """One go at a test prompt. The verdict is kept, as its conversation is not."""

    test = models.ForeignKey(PromptTest, on_delete=models.CASCADE, related_name="trials")
    run = models.OneToOneField(Run, on_delete=models.CASCADE, related_name="+")
    # What was not as expected. Empty if it passed, and None until the run has been judged.
    faults = models.JSONField(null=True)
    answer = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.test)
