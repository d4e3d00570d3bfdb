from datetime import timedelta
from typing import Any

from django.utils import timezone
from oauth2_provider.models import get_access_token_model, get_refresh_token_model
from oauth2_provider.oauth2_validators import OAuth2Validator

from aitools.oauth.settings import SCOPE
from aitools.oauth.sign_ins import checksum_of, sign_in_behind, sign_ins_of

# Claude's clients, among others, refresh once for each of their parallel calls. The toolkit's own
# grace period would need the tokens stored in the clear.
REUSE_PERIOD = timedelta(minutes=2)


class Validator(OAuth2Validator):
    """Keeps the toolkit's tokens and our sign-ins in step."""

    def validate_scopes(
        self, client_id: str, scopes: Any, client: Any, request: Any, *args: Any, **kwargs: Any
    ) -> bool:
        # Clients ask for scopes of their own, such as offline_access. There is only one to give.
        request.scopes = [SCOPE]
        return True

    def validate_refresh_token(
        self, refresh_token: str, client: Any, request: Any, *args: Any, **kwargs: Any
    ) -> bool:
        if spent := _just_replaced(refresh_token, client):
            request.user, request.refresh_token_instance = spent.user, spent
        elif not super().validate_refresh_token(refresh_token, client, request, *args, **kwargs):
            return False
        return sign_in_behind(request.refresh_token_instance) is not None

    def save_bearer_token(self, token: Any, request: Any, *args: Any, **kwargs: Any) -> None:
        """Each refresh gets its own pair. The toolkit would repeat the first, as empty strings."""
        if spent := getattr(request, "refresh_token_instance", None):
            _successors_of(spent).update(source_refresh_token=None)
        super().save_bearer_token(token, request, *args, **kwargs)

    def revoke_token(
        self, token: str, token_type_hint: str, request: Any, *args: Any, **kwargs: Any
    ) -> None:
        """A sign-in ends when its client gives its last token back."""
        model = get_refresh_token_model()
        held = model.objects.filter(application=request.client, revoked=None)
        before = set(held.values_list("pk", "user", "token_family"))
        super().revoke_token(token, token_type_hint, request, *args, **kwargs)
        for __, user, family in before - set(held.values_list("pk", "user", "token_family")):
            # The client has forgotten the other pairs that its parallel refreshes were given.
            model.revoke_family(family)
            if not held.filter(user=user).exists():
                sign_ins_of(user, request.client).update(revoked_at=timezone.now())


def _just_replaced(refresh_token: str, client: Any) -> Any:
    """Its row, if a refresh spent it a moment ago. One that was revoked has no successor."""
    rows = get_refresh_token_model().objects.filter(application=client)
    recent = rows.filter(revoked__gt=timezone.now() - REUSE_PERIOD)
    spent = recent.filter(token_checksum=checksum_of(refresh_token)).first()
    return spent if spent and _successors_of(spent).exists() else None


def _successors_of(refresh_token: Any) -> Any:
    return get_access_token_model().objects.filter(source_refresh_token=refresh_token)
