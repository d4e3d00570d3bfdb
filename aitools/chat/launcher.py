"""The one script tag that puts the assistant on a page."""

from typing import Any

from django.forms import Script
from django.templatetags.static import static
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext as _

from aitools.calls.access import may_chat


def launcher_script(request: Any) -> Script | None:
    """None for a user who may not chat, and on an admin site without the chat's views."""
    if not hasattr(request, "user") or not may_chat(request.user):
        return None
    try:
        url = reverse("admin:aitools_chat", current_app=_admin_site_name(request))
    except NoReverseMatch:
        return None
    attributes: dict[str, Any] = {
        "type": "module",
        "data-aitools-chat": url,
        "data-app": static("aitools/chat/app.js"),
        "data-css": static("aitools/chat/chat.css"),
        "data-page-css": static("aitools/chat/page.css"),
        "data-user": str(request.user.pk),
        "data-label": _("Assistant"),
        "data-hint": _("Open the assistant (Ctrl+J)"),
        "data-unavailable": _("The assistant could not be loaded. Are you still logged in?"),
        "data-posted": request.method == "POST",
    }
    if nonce := csp_nonce(request):
        attributes["nonce"] = nonce
    return Script("aitools/chat/launcher.js", **attributes)


def _admin_site_name(request: Any) -> str | None:
    return request.resolver_match.namespace if request.resolver_match else None


def csp_nonce(request: Any) -> str:
    """That of django-csp or of Django 6. Both make it only when it is read as text."""
    for name in ("csp_nonce", "_csp_nonce"):
        if (nonce := getattr(request, name, None)) is not None:
            return str(nonce)
    return ""
