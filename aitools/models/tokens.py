import secrets
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from aitools.models.agents import Agent

# Lets a secret scanner, or a person, recognise a token that has leaked.
PREFIX = "aitools_"


def default_expiry() -> datetime:
    return timezone.now().replace(second=0, microsecond=0) + timedelta(days=90)


def _digest(secret: str) -> str:
    # A slow hash guards a guessable password. 256 random bits need none.
    return sha256(secret.encode(errors="replace")).hexdigest()


class AccessTokenQuerySet(models.QuerySet["AccessToken"]):
    def valid(self) -> "AccessTokenQuerySet":
        return self.filter(revoked_at=None, expires_at__gt=timezone.now())

    def for_secret(self, secret: str) -> "AccessToken | None":
        return self.valid().select_related("user", "agent").filter(digest=_digest(secret)).first()


class AccessToken(models.Model):
    """Lets an MCP client call one agent's tools as the user who made it."""

    name = models.CharField(
        _("name"), max_length=60, help_text=_("Where it is used. Approval requests show this.")
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        verbose_name=_("user"),
        on_delete=models.CASCADE,
        related_name="+",
    )
    agent = models.ForeignKey(
        Agent,
        verbose_name=_("agent"),
        on_delete=models.CASCADE,
        related_name="+",
        help_text=_("The client gets this agent's tools, with your rights."),
    )
    digest = models.CharField(max_length=64, unique=True, editable=False)
    # Set if an OAuth client signed in. It holds short-lived tokens, which stand or fall with this.
    client_id = models.CharField(max_length=255, db_default="", default="", editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    expires_at = models.DateTimeField(_("expires"), default=default_expiry)
    revoked_at = models.DateTimeField(_("revoked"), null=True)
    last_used_at = models.DateTimeField(_("last used"), null=True)

    objects: Any = AccessTokenQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        verbose_name = _("MCP token")
        verbose_name_plural = _("MCP tokens")
        # Whoever has a token may see and revoke it, and nobody may change one.
        default_permissions = ("add",)

    def __str__(self) -> str:
        # Not the name: the admin lists these to whoever deletes the user or the agent.
        return f"#{self.pk}"

    def make_secret(self) -> str:
        """Only its digest is kept, so it can be shown just once."""
        secret = PREFIX + secrets.token_urlsafe(32)
        self.digest = _digest(secret)
        return secret
