import uuid
from collections.abc import Iterable
from itertools import chain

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
        # No word of the chat: the admin lists these to whoever deletes their user.
        return str(self.pk)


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
    # [{"url", "title"}] of the web pages that the step cites, or that were opened for it.
    sources = models.JSONField(default=list)
    opaque = models.JSONField(default=dict)

    class Meta:
        ordering = ["pk"]
        default_permissions = ()

    def __str__(self) -> str:
        return f"#{self.pk}"


def distinct_sources(lists: Iterable[list[dict[str, str]]]) -> list[dict[str, str]]:
    """Each page once, where it first came up, with the first title that it was given."""
    titles: dict[str, str] = {}
    for source in chain.from_iterable(lists):
        titles[source["url"]] = titles.get(source["url"]) or source["title"]
    return [{"url": url, "title": title} for url, title in titles.items()]


class Upload(models.Model):
    """A document or picture on a message. In the database, so that no public URL leads to it."""

    TEXT = "text/plain"
    # Text of this length always reaches the model whole.
    SHORT_TEXT = 4000

    # The user's message, or the step in which a tool made the picture or showed it to the model.
    message = models.ForeignKey(Message, on_delete=models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    # "image/…", or TEXT for any document.
    media_type = models.CharField(max_length=50)
    # What the model gets: a small picture, or a document's text in UTF-8.
    data = models.BinaryField()
    # What a page gets, where that differs: a larger picture, or a document's HTML.
    for_pages = models.BinaryField(default=b"")
    # False for a picture that was only shown to the model. No tool can store it elsewhere.
    is_attachment = models.BooleanField(default=True)

    class Meta:
        ordering = ["pk"]
        default_permissions = ()

    def __str__(self) -> str:
        return f"#{self.pk}"

    @property
    def is_picture(self) -> bool:
        return self.media_type != self.TEXT
