import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from aitools.models.agents import Agent


class Conversation(models.Model):
    """A chat. It is private to its user, so it has no permissions and no admin."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, null=True, on_delete=models.SET_NULL, related_name="+")
    title = models.CharField(max_length=100, blank=True)
    pinned = models.BooleanField(default=False)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["user", "-updated_at"])]

    def __str__(self) -> str:
        return self.title


class Message(models.Model):
    """What the user wrote, or one step of the model. Tool results are on the step's calls."""

    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"

    conversation = models.ForeignKey(
        Conversation, on_delete=models.CASCADE, related_name="messages"
    )
    run = models.ForeignKey("Run", on_delete=models.CASCADE, related_name="messages")
    # Set in the side conversation of a sub-agent: the call that handed it the task.
    parent = models.ForeignKey("Call", null=True, on_delete=models.CASCADE, related_name="+")
    role = models.CharField(max_length=10, choices=Role)
    text = models.TextField(blank=True)
    # The date, the page and retrieved text. Stored, so that the prompt's prefix never changes.
    context = models.TextField(blank=True)
    # [{"id", "name", "arguments"}] as the model sent them; Call.position indexes this list.
    requests = models.JSONField(default=list)
    opaque = models.JSONField(default=dict)

    class Meta:
        ordering = ["pk"]
        default_permissions = ()

    def __str__(self) -> str:
        return self.text[:80]


class Upload(models.Model):
    """An image or text file on a message. In the database, so that no public URL leads to it."""

    message = models.ForeignKey(Message, on_delete=models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    # "image/…", or "text/plain" for UTF-8 text.
    media_type = models.CharField(max_length=50)
    data = models.BinaryField()

    class Meta:
        ordering = ["pk"]
        default_permissions = ()

    def __str__(self) -> str:
        return self.name
