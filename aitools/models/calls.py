import json
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from aitools.models.agents import Agent
from aitools.models.conversations import Message
from aitools.models.runs import Run
from aitools.tools.change import Change


class Call(models.Model):
    """The log row of a call, and its approval. It keeps names, to outlive what it points to."""

    class Status(models.TextChoices):
        WAITING = "waiting", _("waiting for approval")
        APPROVED = "approved", _("approved")
        STARTED = "started", _("started")
        DELEGATED = "delegated", _("with a sub-agent")
        SUCCEEDED = "succeeded", _("succeeded")
        FAILED = "failed", _("failed")
        DENIED = "denied", _("denied")
        REJECTED = "rejected", _("rejected")
        HANDED = "handed", _("handed over")
        CONFLICT = "conflict", _("conflict")
        CANCELLED = "cancelled", _("not run")
        UNKNOWN = "unknown", _("outcome unknown")

    class Decision(models.TextChoices):
        APPROVED = "approved", _("approved")
        REJECTED = "rejected", _("rejected")
        EXEMPT = "exempt", _("exempt from approval")

    class Source(models.TextChoices):
        CHAT = "chat", _("chat")
        API = "api", _("Python or command")
        ADMIN = "admin", _("admin")
        CONTEXT = "context", _("context")
        PROVIDER = "provider", _("at the provider")
        MCP = "mcp", _("MCP")
        UNDO = "undo", _("undo")
        COMPLETE = "complete", _("single request")
        FIELD = "field", _("field help")

    OPEN = (Status.WAITING, Status.APPROVED, Status.STARTED, Status.DELEGATED)

    created_at = models.DateTimeField(_("time"), default=timezone.now)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    user_name = models.CharField(_("user"), max_length=254)
    agent = models.ForeignKey(Agent, null=True, on_delete=models.SET_NULL, related_name="+")
    agent_name = models.CharField(_("agent"), max_length=100, blank=True)
    tool_name = models.CharField(_("tool"), max_length=64)
    tool_class = models.CharField(_("class"), max_length=64, blank=True)
    # Not a foreign key: deleting a tool must not rewrite a million rows.
    record_id = models.BigIntegerField(null=True)
    site_id = models.IntegerField(null=True)
    source = models.CharField(_("source"), max_length=10, choices=Source)

    run = models.ForeignKey(Run, null=True, on_delete=models.SET_NULL, related_name="calls")
    message = models.ForeignKey(
        Message, null=True, on_delete=models.SET_NULL, related_name="calls", db_index=False
    )
    position = models.PositiveSmallIntegerField(default=0)

    arguments = models.JSONField(_("arguments"), default=dict)
    is_write = models.BooleanField(default=False)
    # Change.as_json() of what was shown for approval, and the keys in it that were unticked.
    preview = models.JSONField(default=list)
    unticked = models.JSONField(default=list)
    corrected = models.BooleanField(default=False)
    decision = models.CharField(_("decision"), max_length=10, choices=Decision, blank=True)
    status = models.CharField(_("outcome"), max_length=10, choices=Status)
    # Text, because PostgreSQL's jsonb would reorder the keys that the model has already read.
    result_json = models.TextField(default="null")
    changes = models.JSONField(default=list)
    targets = models.JSONField(default=list)
    duration_ms = models.PositiveIntegerField(_("duration in ms"), default=0)
    undone_by = models.OneToOneField(
        "self", null=True, on_delete=models.SET_NULL, related_name="undoes"
    )
    # The last undo that was asked for in the panel or the log, whether or not it has succeeded.
    undo_run = models.ForeignKey(
        Run, null=True, on_delete=models.SET_NULL, related_name="calls_to_undo"
    )

    class Meta:
        verbose_name = _("call")
        verbose_name_plural = _("calls")
        default_permissions = ("view",)
        permissions = [("export_call", "Can export the log")]
        constraints = [
            models.UniqueConstraint(fields=["message", "position"], name="aitools_call_once")
        ]
        indexes = [
            models.Index(fields=["created_at"]),
            models.Index(fields=["user_name", "created_at"]),
            models.Index(fields=["tool_name", "created_at"]),
            models.Index(fields=["agent_name", "created_at"]),
            models.Index(fields=["status", "created_at"]),
        ]

    def __str__(self) -> str:
        return f"{self.tool_name} #{self.pk}"

    @property
    def result(self) -> Any:
        """What the tool returned, or {"error": message, ...} if the call did not succeed."""
        return json.loads(self.result_json)

    @property
    def progress(self) -> tuple[int, int] | None:
        """(done, total) while a call that is written in parts is under way."""
        result = self.result if self.status == self.Status.STARTED else None
        if isinstance(result, dict) and {"done", "total"} <= result.keys():
            return result["done"], result["total"]
        return None

    def get_preview(self) -> list[Change]:
        return [Change(**values) for values in self.preview]

    def get_changes(self) -> list[Change]:
        return [Change(**values) for values in self.changes]
