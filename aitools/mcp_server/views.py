from collections.abc import Callable
from datetime import timedelta

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from aitools.calls.access import may_chat, may_use_agent
from aitools.conf import get_settings
from aitools.models.tokens import AccessToken
from aitools.tools.context import default_site_id

LAST_USED_PRECISION = timedelta(minutes=1)


# It takes no cookie, so another site cannot make a browser act for the user.
@csrf_exempt
@login_not_required
@never_cache
@transaction.non_atomic_requests
def serve(
    request: HttpRequest,
    find_token: Callable[[str], AccessToken | None] = AccessToken.objects.for_secret,
    challenge: str = "Bearer",
) -> HttpResponse:
    if not get_settings().SERVE_MCP:
        raise Http404
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    if request.headers.get("Origin") not in (None, f"{request.scheme}://{request.get_host()}"):
        return _refusal(403, _("Pages of other sites may not call this address."))
    scheme, __, secret = request.headers.get("Authorization", "").partition(" ")
    token = find_token(secret.strip()) if scheme.lower() == "bearer" else None
    if token is None:
        response = _refusal(401, _("The token is missing, unknown, expired or revoked."))
        response["WWW-Authenticate"] = challenge
        return response
    site_id = default_site_id()
    if not (may_chat(token.user) and may_use_agent(token.user, token.agent, site_id)):
        return _refusal(403, _("The token's user may not use its agent."))
    _note_use(token)

    # Late, because the SDK is an extra and takes a second to load.
    from aitools.mcp_server.protocol import exchange

    answer = exchange(token, site_id, request.headers, request.body)
    content_type = answer.headers.get("Content-Type", "text/plain")
    return HttpResponse(answer.content, content_type, answer.status_code)


def _refusal(status: int, message: str) -> JsonResponse:
    """As a JSON-RPC error, whose message a client shows."""
    error = {"code": -32000, "message": message}
    return JsonResponse({"jsonrpc": "2.0", "id": None, "error": error}, status=status)


def _note_use(token: AccessToken) -> None:
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > LAST_USED_PRECISION:
        AccessToken.objects.filter(pk=token.pk).update(last_used_at=now)
