from django.core.exceptions import PermissionDenied
from django.db.transaction import non_atomic_requests
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.translation import gettext as _

from aitools.admin.custom_pages import PagesMixin
from aitools.admin.display import badge
from aitools.doctor import examine


class StatusMixin(PagesMixin):
    def get_urls(self) -> list[URLPattern]:
        return [self.route("status/", self.status_view, "status"), *super().get_urls()]

    # On SQLite, a transaction around a slow model would lock out the whole site.
    @non_atomic_requests
    def status_view(self, request: HttpRequest) -> HttpResponse:
        # The round trip costs tokens, so it takes a click and the right to change tools.
        round_trip, may_test = request.method == "POST", self.has_change_permission(request)
        if not (may_test if round_trip else self.has_view_permission(request)):
            raise PermissionDenied
        badges = {
            "ok": badge(_("OK"), "good"),
            "warning": badge(_("Warning"), "warning"),
            "error": badge(_("Error"), "bad"),
        }
        topics = [
            (topic, [(badges[finding.level], finding.text) for finding in findings])
            for topic, findings in examine(round_trip=round_trip).items()
        ]
        return self.render_page(
            request, "status.html", _("Status"), topics=topics, may_test=may_test
        )
