from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import unquote

from django.contrib.admin import AdminSite
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.template.loader import render_to_string
from django.urls import reverse_lazy
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from aitools.calls.access import may_chat
from aitools.exceptions import Refused
from aitools.text import storable

Answer = dict[str, Any]


def endpoint(site: AdminSite, method: str, view: Callable[..., Any]) -> Callable[..., Any]:
    """The view behind the site's login and CSRF check, for those who may chat."""

    @wraps(view)
    def answer(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        # A tab may be older than the login, and would then send one user's words as another's.
        meant = request.headers.get("Aitools-User")
        if meant and unquote(meant) != str(request.user.pk):
            return notice("other-user")
        if not may_chat(request.user):
            return _error(_("You do not have permission to use the assistant."), 403)
        request.current_app = site.name
        try:
            result = view(request, **kwargs)
        except Refused as refusal:
            return _error(str(refusal), 400)
        except Http404:
            return _error(_("This no longer exists."), 404)
        return result if isinstance(result, HttpResponse) else JsonResponse(result)

    guarded: Any = site.admin_view(require_http_methods([method])(answer))
    guarded.login_url = reverse_lazy("admin:login", current_app=site.name)
    # The core has its own transactions, and on SQLite one around each poll would lock the site.
    return transaction.non_atomic_requests(guarded)


def notice(name: str) -> JsonResponse:
    """Nothing was done, and the panel shows its notice of that name."""
    return JsonResponse({"notice": name}, status=409)


def _error(text: str, status: int) -> JsonResponse:
    return JsonResponse({"error": text}, status=status)


def render(name: str, **context: Any) -> str:
    """Without the request, so that the site's context processors cost a poll nothing."""
    return render_to_string(f"aitools/chat/{name}.html", context)


def text_in(data: QueryDict, name: str) -> str:
    # Browsers send each line break of a form as CRLF.
    return storable(data.get(name, "")).replace("\r\n", "\n")


def number_in(data: QueryDict, name: str) -> int:
    """0 if it is missing or is no number."""
    value = data.get(name, "")
    return int(value) if value.isdecimal() and len(value) < 19 else 0
