"""A sign-in is a row among the MCP tokens: one user's consent that one client may use one agent.

The toolkit's tokens name only a user and a client, and count only while that row is valid.
"""

from hashlib import sha256
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from oauth2_provider.models import get_access_token_model

from aitools.models import Agent
from aitools.models.tokens import AccessToken
from aitools.oauth.settings import SCOPE


def sign_ins_of(user: Any, client: Any) -> QuerySet[AccessToken]:
    return AccessToken.objects.valid().filter(user=user, client_id=client.client_id)


@transaction.atomic
def sign_in(user: Any, client: Any, agent: Agent) -> AccessToken:
    """With the same agent again, the client's other devices stay signed in."""
    earlier = sign_ins_of(user, client)
    earlier.exclude(agent=agent).update(revoked_at=timezone.now())
    row = AccessToken(user=user, agent=agent, client_id=client.client_id, name=str(client)[:60])
    if same := earlier.first():
        earlier.update(expires_at=row.expires_at)
        return same
    # Nobody is told this secret.
    row.make_secret()
    row.save()
    return row


def sign_in_behind(token: Any) -> AccessToken | None:
    """A later sign-in does not bring the tokens of a revoked one back to life."""
    rows = sign_ins_of(token.user_id, token.application).filter(created_at__lte=token.created)
    return rows.select_related("user", "agent").first()


def checksum_of(secret: str) -> str:
    """The form in which the toolkit stores a token."""
    return sha256(secret.encode(errors="replace")).hexdigest()


def find_sign_in(secret: str, address: str) -> AccessToken | None:
    """That of an access token, if the token is still good and was issued for this address."""
    tokens = get_access_token_model().objects.select_related("application")
    token = tokens.filter(token_checksum=checksum_of(secret)).first()
    # The toolkit's own check of the audience lets a token without one pass everywhere.
    if token and token.application and token.is_valid([SCOPE]) and token.resource:
        return sign_in_behind(token) if token.allows_audience(address) else None
    return None
