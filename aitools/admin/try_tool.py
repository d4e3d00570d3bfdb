"""“Try this tool”: one call as yourself, on the path that every call takes."""

import json
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.db.transaction import non_atomic_requests
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.translation import gettext as _

from aitools.admin.custom_pages import Link, PagesMixin
from aitools.admin.display import call_details, outcome_badge
from aitools.admin.schema_forms.generator import SchemaForm
from aitools.admin.schema_forms.introspection import Schema
from aitools.calls import path
from aitools.calls.access import authorize
from aitools.calls.approval import Decision, decide_calls, reject
from aitools.calls.caller import Caller
from aitools.calls.visibility import may_see_call
from aitools.exceptions import Denied
from aitools.models import Call, ToolRecord
from aitools.tools.schemas import field_errors

# An empty field is left out, but deleting words takes an empty replacement.
EMPTY_TEXT = "(empty)"


class ArgumentsForm(SchemaForm):
    long_texts = True

    def __init__(self, schema: Schema, data: Any, values: dict[str, Any]) -> None:
        shown = {name: EMPTY_TEXT if value == "" else value for name, value in values.items()}
        super().__init__(schema, data, shown, "argument")

    def values(self) -> dict[str, Any]:
        given = super().values()
        return {name: "" if value == EMPTY_TEXT else value for name, value in given.items()}

    def clean(self) -> None:
        if not self.errors:
            self.add_path_errors(field_errors(self.schema, self.values()))


class Tester(Caller):
    @property
    def rehearses(self) -> bool:
        """So a write stops at its preview, even one that is exempt from approval."""
        return True


class TesterMixin(PagesMixin):
    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<path:object_id>/try/", self.try_view, "try"),
            self.route("<path:object_id>/try/<int:call_id>/", self.try_view, "try"),
            *super().get_urls(),
        ]

    def get_object_links(self, request: HttpRequest, obj: Any) -> Iterator[Link]:
        if self.has_change_permission(request, obj):
            yield _("Try this tool"), self.page_url("try", obj)
        yield from super().get_object_links(request, obj)

    # The path opens its own transactions, and none around a slow call.
    @non_atomic_requests
    def try_view(self, request: HttpRequest, object_id: str, call_id: int = 0) -> HttpResponse:
        record = self.get_visible_object(request, object_id)
        # No agent and no rule applies here, which is safe for someone who could make it a default.
        if not self.has_change_permission(request, record):
            raise PermissionDenied
        caller = Tester(user=request.user, source=Call.Source.ADMIN, chosen=[record.name])
        call = _tries(record, caller).filter(pk=call_id).first()
        if call and "decision" in request.POST:
            decision = Decision(call.pk, approve=request.POST["decision"] == "approve")
            for decided in decide_calls([decision], request.user):
                if decided.status == Call.Status.APPROVED:
                    path.perform(decided, caller)
            return redirect(request.path)
        if call and not may_see_call(call, request.user):
            call = None
        return self._ask_for_arguments(request, record, caller, call)

    def _ask_for_arguments(
        self, request: HttpRequest, record: ToolRecord, caller: Caller, call: Call | None
    ) -> HttpResponse:
        context: dict[str, Any] = {"address": self.page_url("try", record)}
        if call:
            context |= {"call": call, "outcome": outcome_badge(call), "details": call_details(call)}
        try:
            offer = authorize(record, caller.fresh_context(), caller.chosen)
        except Denied as denial:
            context["refusal"] = denial
        else:
            data = request.POST if request.method == "POST" else None
            form = ArgumentsForm(offer.parameters, data, call.arguments if call else {})
            if form.is_valid():
                return redirect(f"{context['address']}{_start(record, form.values(), caller).pk}/")
            context |= {"form": form.fieldsets(_("Arguments")), "offer": offer}
        return self.render_page(
            request, "toolrecord/try.html", _("Try this tool"), record, **context
        )


def _tries(record: ToolRecord, caller: Caller) -> QuerySet[Call]:
    return Call.objects.filter(record_id=record.pk, user=caller.user, source=caller.source)


def _start(record: ToolRecord, arguments: dict[str, Any], caller: Caller) -> Call:
    for abandoned in _tries(record, caller).filter(status=Call.Status.WAITING):
        reject(abandoned)
    text = json.dumps(arguments, ensure_ascii=False)
    return path.propose(caller.new_call(record.name), text, caller)
