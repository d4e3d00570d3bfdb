import uuid
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from aitools.models.agents import Agent
from aitools.models.conversations import Conversation, Message


class Run(models.Model):
    """One message and all the work on it, across approvals.

    It holds no chat text and outlives its conversation, because usage and quotas count it.
    """

    class Status(models.TextChoices):
        QUEUED = "queued", _("queued")
        RUNNING = "running", _("running")
        WAITING = "waiting", _("waiting for approval")
        COMPLETED = "completed", _("completed")
        FAILED = "failed", _("failed")
        CANCELLED = "cancelled", _("stopped")

    WORKING = (Status.QUEUED, Status.RUNNING)
    OPEN = (*WORKING, Status.WAITING)

    conversation = models.ForeignKey(
        Conversation, null=True, on_delete=models.SET_NULL, related_name="runs"
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        null=True,
        on_delete=models.SET_NULL,
        related_name="+",
        db_index=False,
    )
    user_name = models.CharField(max_length=254)
    agent = models.ForeignKey(Agent, null=True, on_delete=models.SET_NULL, related_name="+")
    agent_name = models.CharField(max_length=100, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    error = models.TextField(blank=True)

    # What a job needs to carry on in any process.
    source = models.CharField(max_length=10)
    site_id = models.IntegerField(null=True)
    locale = models.CharField(max_length=15)
    # ToolContext.page. Its selected text is removed when the run ends.
    page = models.JSONField(default=dict)
    # Names that trusted code chose in place of the default and attached tools.
    tool_names = models.JSONField(null=True)
    # False for a single call that the user or an MCP client asked for.
    uses_model = models.BooleanField(default=True)
    # True for a test prompt: every write stops at its preview and cannot be approved.
    rehearsal = models.BooleanField(default=False)
    # Whether old parts of the conversation had to be left out to fit the model's context.
    shortened = models.BooleanField(default=False)

    claim = models.UUIDField(default=uuid.uuid4)
    heartbeat_at = models.DateTimeField(default=timezone.now)
    recoveries = models.PositiveSmallIntegerField(default=0)

    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    steps = models.PositiveIntegerField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    # Time at work; waiting for approval does not count.
    duration_ms = models.PositiveIntegerField(default=0)

    class Meta:
        verbose_name = _("usage")
        verbose_name_plural = _("usage")
        default_permissions = ("view",)
        indexes = [models.Index(fields=["user", "created_at"]), models.Index(fields=["status"])]

    def __str__(self) -> str:
        return f"{self.user_name} {self.created_at:%Y-%m-%d %H:%M}"

    @property
    def text(self) -> str:
        """The model's last words."""
        steps = self.messages.filter(role=Message.Role.ASSISTANT, parent=None).exclude(text="")
        return steps.values_list("text", flat=True).last() or ""

    def add_message(self, **fields: Any) -> Message:
        conversation_id: Any = self.conversation_id
        return Message.objects.create(conversation_id=conversation_id, run=self, **fields)


class EventBatch(models.Model):
    """AG-UI events of a run. Only the job that holds the claim writes, so numbers have no gaps."""

    run = models.ForeignKey(
        Run, on_delete=models.CASCADE, related_name="event_batches", db_index=False
    )
    number = models.PositiveIntegerField()
    events = models.JSONField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="aitools_batch_once")]

    def __str__(self) -> str:
        return f"{self.run_id}:{self.number}"


@receiver(pre_delete, sender=Conversation)
def _forget_events(instance: Conversation, **kwargs: Any) -> None:
    # They hold the model's words, and their runs stay.
    EventBatch.objects.filter(run__conversation=instance).delete()
