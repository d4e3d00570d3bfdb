"""Include these at the root of the site, outside `i18n_patterns`: clients look for them there."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest
from django.urls import URLPattern, include, path
from oauth2_provider import views

from aitools.conf import get_settings
from aitools.oauth.clients import Registration, Revocation, Tokens
from aitools.oauth.consent import consent
from aitools.oauth.resource import ResourceMetadata, serve_signed_in


def _route(pattern: str, view: Callable[..., Any], name: str) -> URLPattern:
    @wraps(view)
    def if_serving(request: HttpRequest, **kwargs: Any) -> Any:
        if not get_settings().SERVE_MCP:
            raise Http404
        return view(request, **kwargs)

    return path(pattern, if_serving, name=name)


_server, _resource = views.OAuthServerMetadataView.as_view(), ResourceMetadata.as_view()
# Without PUT, which would get round the checks of a registration.
_client = views.DynamicClientRegistrationManagementView.as_view(http_method_names=["get", "delete"])

# The toolkit finds its views by these names.
_toolkit = [
    _route(".well-known/oauth-authorization-server", _server, "oauth-server-metadata"),
    _route(".well-known/oauth-protected-resource", _resource, "oauth-resource-metadata"),
    _route(".well-known/oauth-protected-resource/mcp", _resource, "oauth-resource-metadata-path"),
    _route("mcp/authorize", consent, "authorize"),
    _route("mcp/token", Tokens.as_view(), "token"),
    _route("mcp/revoke", Revocation.as_view(), "revoke-token"),
    _route("mcp/register", Registration.as_view(), "dcr-register"),
    _route("mcp/register/<slug:client_id>", _client, "dcr-register-management"),
]

urlpatterns = [
    path("mcp", serve_signed_in, name="aitools_mcp"),
    path("mcp/", serve_signed_in),
    path("", include((_toolkit, "oauth2_provider"))),
]
