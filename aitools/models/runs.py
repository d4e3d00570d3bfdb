import uuid
from typing import Any

from django.conf import settings
from django.db import models, transaction
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from aitools.models.agents import Agent
from aitools.models.conversations import Conversation, Message, distinct_sources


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

    BACKGROUND = "background"
    """The source of a run that only lends its worker: see `aitools.runs.background`."""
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
    # False for an undo, and for calls that the user or an MCP client asked for.
    uses_model = models.BooleanField(default=True)
    # True for a test prompt: every write stops at its preview and cannot be approved.
    rehearsal = models.BooleanField(default=False)
    # Whether old parts of the conversation had to be left out to fit the model's context.
    shortened = models.BooleanField(default=False)
    # Sentences for the user, each on a tool that the provider could not be given.
    notices = models.JSONField(default=list)

    # Chosen by the browser, so that a message which it has to send again is stored once.
    request_key = models.CharField(max_length=64, blank=True)

    claim = models.UUIDField(default=uuid.uuid4)
    heartbeat_at = models.DateTimeField(default=timezone.now)
    recoveries = models.PositiveSmallIntegerField(default=0)

    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    steps = models.PositiveIntegerField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    # Parts of the input and of the output.
    cached_tokens = models.PositiveBigIntegerField(default=0)
    reasoning_tokens = models.PositiveBigIntegerField(default=0)
    # At the prices of its day. Only `priced_tokens` of its tokens had one.
    cost = models.DecimalField(max_digits=18, decimal_places=9, default=0)
    priced_tokens = models.PositiveBigIntegerField(default=0)
    # Time at work; waiting for approval does not count.
    duration_ms = models.PositiveIntegerField(default=0)

    class Meta:
        verbose_name = _("usage")
        verbose_name_plural = _("usage")
        default_permissions = ("view",)
        indexes = [models.Index(fields=["user", "created_at"]), models.Index(fields=["status"])]
        constraints = [
            models.UniqueConstraint(
                fields=["user", "request_key"],
                condition=~models.Q(request_key=""),
                name="aitools_request_once",
            )
        ]

    def __str__(self) -> str:
        return f"{self.user_name} {self.created_at:%Y-%m-%d %H:%M}"

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def text(self) -> str:
        """The model's last words."""
        steps = self.messages.filter(role=Message.Role.ASSISTANT, parent=None).exclude(text="")
        return steps.values_list("text", flat=True).last() or ""

    @property
    def sources(self) -> list[dict[str, str]]:
        """The web pages behind its answer, each with "url" and "title"."""
        return distinct_sources(self.messages.values_list("sources", flat=True))

    @property
    def progress(self) -> tuple[int, int] | None:
        """(done, total) of the call or undo that it is writing in parts."""
        started = self.calls.filter(status="started").only("run", "status", "result_json")
        return next((call.progress for call in started if call.progress), None)

    def keep_alive(self) -> None:
        """Store a heartbeat as the last act of a long transaction.

        SQLite lets no other connection store one meanwhile. A row that is locked is skipped,
        because whoever holds it may be waiting for this transaction.
        """
        own = Run.objects.filter(pk=self.pk, claim=self.claim)
        with transaction.atomic(savepoint=False):
            if own.select_for_update(skip_locked=True, no_key=True).values_list("pk"):
                own.update(heartbeat_at=timezone.now())

    def add_message(self, **fields: Any) -> Message:
        conversation_id: Any = self.conversation_id
        return Message.objects.create(conversation_id=conversation_id, run=self, **fields)


class EventBatch(models.Model):
    """Events of a run. Only the job that holds the claim writes, so numbers have no gaps."""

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
