"""The views that a client calls without a user, narrowed to what MCP needs."""

import json
from typing import Any
from urllib.parse import urlsplit

from django.db import router, transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from oauth2_provider import views
from oauth2_provider.models import get_application_model, get_refresh_token_model

from aitools.models.tokens import AccessToken
from aitools.oauth.settings import GRANT_TYPES
from aitools.oauth.sign_ins import checksum_of
from aitools.text import storable

MAX_REGISTRATION_BYTES = 16 * 1024
# Anyone may register, so only this many clients that nobody has signed in with are kept.
MAX_UNUSED_CLIENTS = 1000
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def _error(code: str, description: str) -> JsonResponse:
    return JsonResponse({"error": code, "error_description": description}, status=400)


class Registration(views.DynamicClientRegistrationView):
    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if problem := _registration_problem(request.body):
            return _error("invalid_client_metadata", problem)
        response = super().post(request, *args, **kwargs)
        if response.status_code == 201:
            _drop_oldest_unused_clients()
        return response


def _registration_problem(body: bytes) -> str:
    if len(body) > MAX_REGISTRATION_BYTES:
        return f"The request is larger than {MAX_REGISTRATION_BYTES} bytes."
    try:
        client = json.loads(body)
        # As the toolkit will store them: apart at any white space.
        addresses = " ".join(client.get("redirect_uris", [])).split()
        texts = "".join([client.get("client_name", ""), *addresses])
        redirects = [urlsplit(address) for address in addresses]
        grants = set(client.get("grant_types", []))
    except (ValueError, TypeError, AttributeError, RecursionError):
        return "Send a JSON object with a client_name, a list of redirect_uris and of grant_types."
    if storable(texts) != texts:
        return "The client_name or a redirect URI has a character that cannot be stored."
    if not grants <= set(GRANT_TYPES):
        return f"The grant types are {' and '.join(GRANT_TYPES)}."
    if any(each.scheme == "http" and each.hostname not in LOOPBACK for each in redirects):
        return "A redirect URI must use https, unless it is on the user's own computer."
    # A browser ends the host at a backslash, and so would go elsewhere than the consent page says.
    if any({"@", "\\"} & set(each.netloc) for each in redirects):
        return "A redirect URI must have a plain host."
    return ""


def _drop_oldest_unused_clients() -> None:
    model = get_application_model()
    unused = model.objects.filter(registration_source=model.RegistrationSource.DCR).exclude(
        client_id__in=AccessToken.objects.values("client_id")
    )
    oldest = unused.order_by("-created").values_list("pk", flat=True)[MAX_UNUSED_CLIENTS:]
    model.objects.filter(pk__in=list(oldest)).delete()


class ReadableForm:
    """The toolkit fails on a query string that it cannot parse, and the database on a NUL."""

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.META.get("QUERY_STRING") or "\0" in "".join(request.POST.dict().values()):
            return _error("invalid_request", "Send the parameters as a form, without NUL.")
        return super().post(request, *args, **kwargs)  # type: ignore[misc]


class Tokens(ReadableForm, views.TokenView):
    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.POST.get("grant_type") not in GRANT_TYPES:
            return _error("unsupported_grant_type", f"Use {' or '.join(GRANT_TYPES)}.")
        model = get_refresh_token_model()
        with transaction.atomic(using=router.db_for_write(model)):
            # Parallel refreshes take turns. A write locks on SQLite too.
            checksum = checksum_of(request.POST.get("refresh_token", ""))
            model.objects.filter(token_checksum=checksum).update(updated=timezone.now())
            response = super().post(request, *args, **kwargs)
        # The toolkit leaves it out of some errors.
        response["Content-Type"] = "application/json"
        return response


class Revocation(ReadableForm, views.RevokeTokenView):
    pass
