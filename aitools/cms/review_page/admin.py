from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.db.transaction import non_atomic_requests
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.urls import URLPattern, reverse
from django.utils import timezone
from django.utils.http import urlencode
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from aitools import ToolContext
from aitools.api import Refused
from aitools.cms.audits.checks import CHECKS
from aitools.cms.change_sets import (
    access,
    applying,
    handing,
    long_writes,
    schedule,
    seals,
    starting,
)
from aitools.cms.change_sets.models import ChangeSet
from aitools.cms.review_page import release
from aitools.cms.review_page.actions import ACTIONS, read_id
from aitools.cms.review_page.item_list import FILTERS, ItemList
from aitools.cms.review_page.item_pane import pane_of, previews_of
from aitools.cms.review_page.summary import summary_of
from aitools.cms.staff_pages import StaffPages, context_of
from aitools.text import storable
from aitools.toolkit import Envelope, keep_unsent, preview_response


@admin.register(ChangeSet)
class ChangeSetAdmin(StaffPages):
    """Its views hold no transaction: the engine opens its own, and keeps each one short."""

    list_display = ["title", "shown_state", "size", "asker", "reviewer", "created_at"]
    list_filter = ["state", "task"]
    list_select_related = ["asker", "reviewer"]
    search_fields = ["instruction"]
    actions = None

    class Media:
        css = {"all": ["aitools/review/review.css"]}

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("", self.changelist_view, "changelist"),
            self.route("start/", self.start_view, "start"),
            self.route("estimate/", self.estimate_view, "estimate"),
            self.route("<int:pk>/change/", self.review_view, "change"),
            self.route("<int:pk>/publish/", self.publish_view, "publish"),
            self.route("<int:pk>/hand-over/", self.hand_over_view, "hand_over"),
            self.route("<int:pk>/preview/<int:item>/", self.preview_view, "preview"),
        ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ChangeSet]:
        sets = access.visible_sets(request.user).filter(site_id=context_of(request).site_id)
        return sets.annotate(size=Count("items")).order_by("-pk")

    @admin.display(description=gettext_lazy("change set"), ordering="pk")
    def title(self, change_set: ChangeSet) -> str:
        parts = (str(change_set), Truncator(change_set.instruction).chars(60))
        return ": ".join(filter(None, parts))

    @admin.display(description=gettext_lazy("state"), ordering="state")
    def shown_state(self, change_set: ChangeSet) -> str:
        return render_to_string("admin/aitools/review/state.html", {"of": change_set})

    @admin.display(description=gettext_lazy("items"), ordering="size")
    def size(self, change_set: Any) -> int:
        return change_set.size

    @non_atomic_requests
    def start_view(self, request: HttpRequest) -> HttpResponse:
        """The button of the Site health page."""
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        task, asked = self._fix(request, request.POST)
        who: dict[str, Any] = {"user": request.user, "site_id": context_of(request).site_id}
        try:
            return redirect(starting.start(task=task, **who, **asked))
        except Refused as refusal:
            messages.error(request, str(refusal))
        health = reverse(f"{self.admin_site.name}:aitools_cms_sitehealth_changelist")
        return redirect(f"{health}?{urlencode(asked)}")

    @non_atomic_requests
    def estimate_view(self, request: HttpRequest) -> HttpResponse:
        """What that button would cost. It reads a sample, so the page does not wait for it."""
        task, asked = self._fix(request, request.GET)
        text = starting.estimate({"task": task, **asked}, context_of(request))
        return HttpResponse(text, content_type="text/plain; charset=utf-8")

    @non_atomic_requests
    def review_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        change_set, context = self._open(request, pk)
        error = ""
        if request.method == "POST":
            if not (action := ACTIONS.get(request.POST.get("action", ""))):
                raise Http404
            try:
                if message := action(change_set, request.POST, context):
                    messages.success(request, message)
                return redirect(request.get_full_path())
            except Refused as refusal:
                error = str(refusal)
        visible, show = access.items_in_sight(change_set, context), request.GET.get("show", "")
        items = ItemList(
            visible, show if show in FILTERS else "", read_id(request.GET.get("item", ""))
        )
        shown = {
            "change_set": change_set,
            "items": items,
            "item": items.chosen,
            # Before anything is counted, since it may find a conflict.
            "pane": items.chosen and pane_of(items.chosen, context),
            "error": error,
            **summary_of(change_set, visible, context.user),
        }
        return self.render_page(request, "review/review.html", str(change_set), **shown)

    @non_atomic_requests
    def publish_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        """The seal goes from page to page and into the form, so all of them show one release."""
        change_set, context = self._open(request, pk)
        error, items = "", applying.to_release(change_set)
        try:
            if request.method == "POST":
                return self._publish(request, change_set)
            seals.require_same(request.GET.get("seal"), items)
        except Refused as refusal:
            error = str(refusal)
        # Before the items are read, so that it is never newer than what is shown.
        seal = seals.seal_of(items)
        going = release.Release(change_set, context)
        number = 1 if error else request.GET.get("page")
        page = Paginator(going.ids, release.PAGE_SIZE).get_page(number)
        shown = {
            "change_set": change_set,
            "page": page,
            "entries": going.entries(page),
            "others": len(going.with_other_changes),
            "left_out": going.left_out,
            "obstacle": going.obstacle(),
            "seal": seal,
            "error": error,
            "at": request.POST.get("at", ""),
            "zone": timezone.get_default_timezone_name(),
            "is_attended": schedule.is_attended(),
        }
        title = _("What would go live")
        return self.render_page(request, "review/publish.html", title, change_set, **shown)

    @non_atomic_requests
    def hand_over_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        change_set, __ = self._open(request, pk)
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        try:
            envelope = Envelope.posted(request)
            if request.POST.get("action") == "hand_over_undo":
                return redirect(handing.hand_over_its_undo(change_set, envelope))
            handing.hand_over(pk, envelope)
        except Refused as refusal:
            keep_unsent(request)
            messages.error(request, str(refusal))
        return redirect(change_set)

    @non_atomic_requests
    def preview_view(self, request: HttpRequest, pk: int, item: int) -> HttpResponse:
        change_set, context = self._open(request, pk)
        found = get_object_or_404(access.items_in_sight(change_set, context), pk=item)
        return preview_response(request, previews_of(found, context))

    def _fix(self, request: HttpRequest, form: QueryDict) -> tuple[str, dict[str, Any]]:
        """The task that fixes an audit's rows, and the arguments that select them."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        asked = {key: form[key] for key in ("check", "parent", "language") if form.get(key)}
        if not ((check := CHECKS.get(form.get("check", ""))) and check.task):
            raise Http404
        return check.task, storable(asked)

    def _publish(self, request: HttpRequest, change_set: ChangeSet) -> HttpResponse:
        is_later = request.POST.get("when") == "later"
        at = release.read_time(request.POST.get("at", "")) if is_later else None
        seal = request.POST.get("seal", "")
        is_done = long_writes.apply(change_set, user=request.user, publish=True, at=at, seal=seal)
        if is_done and not at:
            messages.success(request, _("The change set has been published."))
        return redirect(change_set)

    def _open(self, request: HttpRequest, pk: int) -> tuple[ChangeSet, ToolContext]:
        """Whoever has its address may review a set, as far as they see its items."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        change_set = get_object_or_404(ChangeSet, pk=pk)
        context = access.context_for(change_set, request.user)
        is_listed = access.visible_sets(context.user).filter(pk=pk).exists()
        if not (is_listed or access.items_in_sight(change_set, context).exists()):
            raise Http404
        return change_set, context
