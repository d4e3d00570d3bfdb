"""The Site health page."""

from typing import Any

from cms.utils.i18n import get_language_list
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.transaction import non_atomic_requests
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.formats import number_format
from django.utils.translation import gettext as _

from aitools import ToolError
from aitools.cms.audits.checks import CHECKS
from aitools.cms.audits.findings import Scope
from aitools.cms.audits.models import SiteHealth
from aitools.cms.content.documents import language_name
from aitools.cms.staff_pages import StaffPages, context_of
from aitools.text import storable

ROWS = 50


@admin.register(SiteHealth)
class SiteHealthAdmin(StaffPages):
    class Media:
        css = {"all": ["aitools/health/health.css"]}
        js = ["aitools/health/health.js"]

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("", self.changelist_view, "changelist"),
            self.route("count/", self.count_view, "count"),
        ]

    # On SQLite, a transaction around a long read would hold up every write.
    @non_atomic_requests
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        asked = self._asked(request)
        check = CHECKS.get(asked.get("check", ""))
        start = asked.get("offset", "")
        offset = int(start) if start.isdecimal() and len(start) < 10 else 0
        context = context_of(request)
        shown: dict[str, Any]
        try:
            scope = Scope.from_arguments(asked, context)
        except ToolError as error:
            shown = {"error": str(error)}
        else:
            count, findings = check.page(scope, offset, ROWS) if check else (0, [])
            shown = {
                "count": count,
                "findings": findings,
                "first": offset + 1,
                "last": offset + len(findings),
                "previous": max(0, offset - ROWS) if offset else None,
                "next": offset + ROWS if offset + ROWS < count else None,
            }
        languages = [(code, language_name(code)) for code in get_language_list(context.site_id)]
        shown |= {"checks": CHECKS.values(), "check": check, "asked": asked, "languages": languages}
        return self.render_page(request, "health/page.html", _("Site health"), **shown)

    @non_atomic_requests
    def count_view(self, request: HttpRequest) -> HttpResponse:
        """Each count is a request of its own, so that a large site's page opens at once."""
        asked = self._asked(request)
        try:
            count = CHECKS[asked["check"]].count(Scope.from_arguments(asked, context_of(request)))
        except (KeyError, ToolError):
            raise Http404 from None
        return HttpResponse(number_format(count, force_grouping=True), content_type="text/plain")

    def _asked(self, request: HttpRequest) -> dict[str, str]:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return storable(request.GET.dict())
