"""The MCP address that takes OAuth tokens, and tells a client where to get one."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from oauth2_provider.views import OAuthProtectedResourceMetadataView

from aitools.mcp_server.views import serve
from aitools.models.tokens import AccessToken
from aitools.oauth.settings import SCOPE
from aitools.oauth.sign_ins import find_sign_in


def mcp_address(request: HttpRequest) -> str:
    return request.build_absolute_uri(reverse("aitools_mcp"))


@csrf_exempt
@login_not_required
@transaction.non_atomic_requests
def serve_signed_in(request: HttpRequest) -> HttpResponse:
    def find_token(secret: str) -> AccessToken | None:
        return AccessToken.objects.for_secret(secret) or find_sign_in(secret, mcp_address(request))

    metadata = request.build_absolute_uri(reverse("oauth2_provider:oauth-resource-metadata-path"))
    challenge = f'Bearer resource_metadata="{metadata}", scope="{SCOPE}"'
    if "Authorization" in request.headers:
        challenge += ', error="invalid_token"'
    return serve(request, find_token, challenge)


class ResourceMetadata(OAuthProtectedResourceMetadataView):
    def get_resource(self, request: Any) -> str:
        return mcp_address(request)
