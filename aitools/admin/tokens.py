"""The pages on which users make and revoke MCP tokens. The MCP address hangs here too."""

import json
from datetime import datetime
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from aitools.admin.custom_pages import PagesMixin
from aitools.calls.access import may_chat, usable_agents
from aitools.conf import get_settings
from aitools.mcp_server.views import serve
from aitools.models import Agent
from aitools.models.tokens import AccessToken
from aitools.tools.context import default_site_id

LONGEST_LIFE_DAYS = 366


class TokenForm(forms.ModelForm):
    def clean_expires_at(self) -> datetime:
        expiry = self.cleaned_data["expires_at"]
        if not 0 <= (expiry - timezone.now()).days < LONGEST_LIFE_DAYS:
            raise forms.ValidationError(_("Choose a time in the future, at most a year from now."))
        return expiry


class AccessTokenAdmin(PagesMixin):
    form = TokenForm
    fields = ["name", "agent", "expires_at"]
    list_display = ["name", "user", "agent", "state", "expires_at", "last_used_at"]
    list_display_links = None
    list_select_related = ["user", "agent"]
    actions = ["revoke"]

    def get_urls(self) -> list[URLPattern]:
        return [
            path("mcp/", serve, name=self._url_name("mcp")),
            # Some clients drop the last slash, and the admin would send them to its login.
            path("mcp", serve),
            *super().get_urls(),
        ]

    def get_queryset(self, request: Any) -> QuerySet[AccessToken]:
        tokens = super().get_queryset(request)
        return tokens if request.user.is_superuser else tokens.filter(user=request.user)

    def has_module_permission(self, request: HttpRequest) -> bool:
        # Every admin page asks, the login page too.
        if not (get_settings().SERVE_MCP and request.user.is_authenticated):
            return False
        return self.has_add_permission(request) or self.get_queryset(request).exists()

    def has_view_permission(self, request: Any, obj: Any = None) -> bool:
        return obj is None or request.user.is_superuser or obj.user_id == request.user.pk

    def has_add_permission(self, request: HttpRequest) -> bool:
        may_add = super().has_add_permission(request) and may_chat(request.user)
        return get_settings().SERVE_MCP and may_add

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # The admin also asks this before it deletes a user or an agent, whose tokens go along.
        return True

    def formfield_for_dbfield(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        if db_field.name != "agent":
            return super().formfield_for_dbfield(db_field, request, **kwargs)
        usable = [agent.pk for agent in usable_agents(request.user, default_site_id())]
        return db_field.formfield(queryset=Agent.objects.filter(pk__in=usable))

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        # Every way of saving leads to the page with the token.
        context |= {"show_save_and_continue": False, "show_save_and_add_another": False}
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: Any, obj: Any, form: Any, change: bool) -> None:
        obj.user = request.user
        obj.secret = obj.make_secret()
        obj.save()

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> Any:
        # No redirect: the secret would have to wait in a cookie or a session.
        url = request.build_absolute_uri(self.page_url("mcp"))
        server = {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {obj.secret}"}}
        config = {"mcpServers": {slugify(obj.agent.name) or "website": server}}
        return self.render_page(
            request,
            "accesstoken/made.html",
            _("Your new MCP token"),
            token=obj,
            url=url,
            config=json.dumps(config, indent=2),
        )

    @admin.display(description=_("state"))
    def state(self, token: AccessToken) -> Any:
        if token.revoked_at:
            return _("revoked")
        return _("expired") if token.expires_at <= timezone.now() else _("valid")

    @admin.action(description=_("Revoke selected MCP tokens"))
    def revoke(self, request: HttpRequest, queryset: QuerySet[AccessToken]) -> None:
        tokens = list(queryset.filter(revoked_at=None))
        queryset.filter(revoked_at=None).update(revoked_at=timezone.now())
        for token in tokens:
            self.log_change(request, token, [{"changed": {"fields": ["revoked"]}}])
        message = ngettext("%d token was revoked.", "%d tokens were revoked.", len(tokens))
        self.message_user(request, message % len(tokens))
