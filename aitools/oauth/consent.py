"""The page on which a user lets a client use an agent.

The toolkit's own page can be skipped by a parameter, and sends the browser to the client on any
mistake. Anyone may register a client, so here only the user's own answer leads there.
"""

from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.urls import resolve, reverse
from django.utils.translation import gettext as _
from django.views.decorators.clickjacking import xframe_options_deny
from oauth2_provider.exceptions import OAuthToolkitError
from oauth2_provider.http import OAuth2ResponseRedirect
from oauth2_provider.oauth2_backends import get_oauthlib_core
from oauth2_provider.settings import oauth2_settings
from oauthlib.common import add_params_to_uri

from aitools.calls.access import usable_agents
from aitools.exceptions import Refused
from aitools.models import Agent
from aitools.models.tokens import default_expiry
from aitools.oauth.clients import LOOPBACK
from aitools.oauth.resource import mcp_address
from aitools.oauth.settings import SCOPE
from aitools.oauth.sign_ins import sign_in
from aitools.tools.context import default_site_id

TEMPLATE = "accesstoken/consent.html"


@login_not_required
@xframe_options_deny
def consent(request: HttpRequest) -> HttpResponse:
    """A page of the admin that has the MCP tokens, and so behind that admin's login."""
    listing: Any = resolve(reverse("admin:aitools_accesstoken_changelist")).func
    return listing.model_admin.admin_site.admin_view(_page)(request, listing.model_admin)


def _page(request: HttpRequest, tokens_admin: Any) -> HttpResponse:
    title = _("Connect an app")
    try:
        agents = _agents(request, tokens_admin)
        asked = Authorization(request)
    except Refused as problem:
        page = tokens_admin.render_page(request, TEMPLATE, title, problem=str(problem))
        page.status_code = 400
        return page
    if "deny" in request.POST:
        return asked.deny()
    form = AgentForm(agents, request.POST or None)
    if form.is_valid():
        sign_in(request.user, asked.client, form.cleaned_data["agent"])
        return asked.allow()
    values = {"form": form, "asked": asked, "expiry": default_expiry()}
    return tokens_admin.render_page(request, TEMPLATE, title, **values)


def _agents(request: HttpRequest, tokens_admin: Any) -> list[Agent]:
    if not tokens_admin.has_add_permission(request):
        raise Refused(_("You may not connect apps. Ask for the right to add MCP tokens."))
    if not (agents := list(usable_agents(request.user, default_site_id()))):
        raise Refused(_("There is no agent that you may use."))
    return agents


class AgentForm(forms.Form):
    def __init__(self, agents: list[Agent], data: Any) -> None:
        super().__init__(data)
        self.fields["agent"] = forms.ModelChoiceField(
            Agent.objects.filter(pk__in=[agent.pk for agent in agents]),
            initial=agents[0] if len(agents) == 1 else None,
            widget=forms.RadioSelect,
        )


class Authorization:
    """What a client asks for in the page's address. Raises Refused."""

    def __init__(self, request: HttpRequest) -> None:
        self.request, self.core = request, get_oauthlib_core()
        try:
            self.credentials = self._read()
        except (OAuthToolkitError, ValueError) as error:
            cause = getattr(error, "oauthlib_error", None)
            detail = (cause.description or cause.error) if cause else error
            raise Refused(_("The app's request is not valid: %s") % detail) from None
        self.client = self.credentials["request"].client
        self.target = urlsplit(self.credentials["redirect_uri"])
        # In ASCII, so that a look-alike letter shows.
        self.host = self.target.netloc.encode("ascii", "backslashreplace").decode()
        self.is_local = self.target.hostname in LOOPBACK or "http" not in self.target.scheme

    def _read(self) -> dict[str, Any]:
        query, address = self.request.GET, mcp_address(self.request)
        if "\0" in "".join(query.dict().values()):
            raise ValueError("It has a NUL character.")
        __, credentials = self.core.validate_authorization_request(self.request)
        if credentials["response_type"] != "code":
            raise ValueError("The response_type must be code.")
        challenge = credentials.get("code_challenge", "")
        if credentials.get("code_challenge_method") != "S256" or len(challenge) != 43:
            raise ValueError("It needs a code_challenge made with S256.")
        asked_for = query.getlist("resource")
        if any(each.lower().rstrip("/") != address.lower() for each in asked_for):
            raise ValueError(f"The resource must be {address}.")
        # The token request must spell it as one of these. A nonce is for OpenID Connect only.
        return credentials | {"resource": sorted({address, *asked_for}), "nonce": ""}

    def allow(self) -> HttpResponse:
        answer = self.core.create_authorization_response(
            self.request, [SCOPE], self.credentials, allow=True
        )
        return self._redirect(answer[0])

    def deny(self) -> HttpResponse:
        issuer = oauth2_settings.oauth2_authorization_server_issuer(self.request)
        answer = {"error": "access_denied", "iss": issuer, "state": self.credentials["state"]}
        given = [(name, value) for name, value in answer.items() if value]
        return self._redirect(add_params_to_uri(self.credentials["redirect_uri"], given))

    def _redirect(self, url: str) -> HttpResponse:
        return OAuth2ResponseRedirect(url, self.client.get_allowed_schemes())
