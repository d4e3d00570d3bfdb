from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import PAGE_VAR, ChangeList
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.db.models.fields.json import KT
from django.db.transaction import non_atomic_requests
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from aitools.admin.custom_pages import PagesMixin
from aitools.admin.display import call_details, outcome_badge
from aitools.admin.import_export.pages import LogExportMixin
from aitools.admin.log.filters import (
    NAME_COLUMNS,
    AgentFilter,
    KindFilter,
    PeriodFilter,
    ToolFilter,
    UserFilter,
)
from aitools.admin.log.search import SEARCHED_CALLS, search_calls
from aitools.calls import second_person
from aitools.calls.undo import can_undo
from aitools.calls.visibility import may_see_call
from aitools.exceptions import Refused
from aitools.handovers.display import keep_unsent
from aitools.handovers.handing import Envelope, hand_over_undo
from aitools.handovers.people import name_of
from aitools.models import Call, Run
from aitools.runs.recovery import recover_run
from aitools.runs.runners import dispatch
from aitools.runs.undoing import is_being_undone, start_undo
from aitools.text import storable

MAX_PAGE = 1_000_000
RELOAD_SECONDS = 2


class LogList(ChangeList):
    """Knows no total, only whether there is an older page: counting would read the whole log."""

    full_result_count = None
    show_admin_actions = show_full_result_count = can_show_all = multi_page = False

    def get_results(self, request: HttpRequest) -> None:
        page, size = self.page_num, self.list_per_page
        if not 1 <= page <= MAX_PAGE:
            raise IncorrectLookupParameters
        ids = list(self.queryset.values_list("pk", flat=True)[(page - 1) * size : page * size + 1])
        self.result_count = len(ids)
        self.result_list = (
            self.root_queryset.filter(pk__in=ids[:size])
            # A single row can hold megabytes that the list does not show.
            .defer("arguments", "preview", "changes", "result_json", "targets")
            .annotate(first_label=KT("changes__0__label"), second_label=KT("changes__1__label"))
        )
        self.older_url = len(ids) > size and self.get_query_string({PAGE_VAR: page + 1})
        self.newer_url = page > 1 and self.get_query_string({PAGE_VAR: page - 1})


class CallAdmin(LogExportMixin, PagesMixin):
    change_list_template = "admin/aitools/call/list.html"
    list_filter = [PeriodFilter, KindFilter, UserFilter, AgentFilter, ToolFilter, "status"]
    list_per_page = 50
    ordering = ["-created_at", "-pk"]
    sortable_by = ()
    search_fields = ["tool_name"]
    show_facets = admin.ShowFacets.NEVER

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: Any, request: Any = None) -> bool:
        # The admin would accept ?result_json__contains=…, and so spell out hidden text.
        filters = ("since", "until", "kind", "status__exact", *NAME_COLUMNS)
        return lookup in filters and value == storable(value)

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return LogList

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Call], search_term: str
    ) -> tuple[QuerySet[Call], bool]:
        term = storable(search_term.strip())
        return search_calls(queryset, term, request.user) if term else queryset, False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {"title": _("Log of calls"), "searched_calls": SEARCHED_CALLS}
        return super().changelist_view(request, context | (extra_context or {}))

    def get_list_display(self, request: HttpRequest) -> Any:
        # For anyone else, naming the targets would take a check of rights on every row.
        sees_all = request.user.is_superuser
        tool = "tool_and_target" if sees_all else "tool_name"
        return ["created_at", "user_name", tool, "agent_name", "outcome"]

    @admin.display(description=_("outcome"))
    def outcome(self, call: Call) -> str:
        return outcome_badge(call)

    @admin.display(description=_("tool"))
    def tool_and_target(self, call: Any) -> str:
        label = Truncator(call.first_label or "").chars(70) + (", …" if call.second_label else "")
        return format_html('{}<div class="aitools-quiet">{}</div>', call.tool_name, label)

    def get_urls(self) -> list[URLPattern]:
        return [self.route("<path:object_id>/undo/", self.undo_view, "undo"), *super().get_urls()]

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        call = self.get_visible_object(request, object_id)
        if call.undo_run:
            recover_run(call.undo_run)
        context: dict[str, Any] = {"call": call, "outcome": outcome_badge(call)}
        context["undoing"] = undoing = is_being_undone(call)
        context["progress"] = progress = call.undo_run.progress if undoing else call.progress
        if may_see_call(call, request.user):
            # The differences of a large call are too much work for a page that reloads itself.
            details = None if undoing or progress else call_details(call)
            context |= {"may_see": True, "details": details, "can_undo": can_undo(call)}
            context["undo_is_for_two"] = (
                second_person.is_required() and second_person.reaches_visitors(call)
            )
            context["askers"] = [name_of(each.asker) for each in call.handovers.all()]
        response = self.render_page(request, "call/detail.html", str(call), **context)
        if undoing or progress:
            response["Refresh"] = RELOAD_SECONDS
        return response

    @non_atomic_requests
    def undo_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        call = self.get_visible_object(request, object_id)
        if request.method != "POST" or not may_see_call(call, request.user):
            raise PermissionDenied
        try:
            if request.POST.get("action") == "hand_over_undo":
                return redirect(hand_over_undo([call], Envelope.posted(request)))
            run = start_undo([call], user=request.user)
        except Refused as refusal:
            keep_unsent(request)
            self.message_user(request, str(refusal), "error")
        else:
            dispatch(run)
            run.refresh_from_db()
            if run.status == Run.Status.COMPLETED:
                self.message_user(request, _("The change was undone."), "success")
        return redirect(self.page_url("change", call))
