"""An agent's test prompts: their inline, and the page that runs them."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.transaction import non_atomic_requests
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from aitools.admin.agent_inline import AgentPart
from aitools.admin.custom_pages import Link, PagesMixin
from aitools.admin.display import badge, call_details, labelled
from aitools.admin.schema_forms.fields import ChoiceField
from aitools.admin.schema_forms.nested import PairsField, RowsField
from aitools.calls.visibility import Viewer
from aitools.evaluation.expectations import describe_call
from aitools.evaluation.trials import advance, discard, line_up, trials_of
from aitools.exceptions import Refused
from aitools.models import Agent, Call, ToolRecord
from aitools.models.evaluation import PromptTest, Trial


class PromptTestForm(forms.ModelForm):
    tool_names: set[str]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "expected_calls" in self.fields:
            # A deleted tool stays among the choices, or the agent could not be saved.
            names = self.tool_names | {call["tool"] for call in self.instance.expected_calls}
            field = self.fields["expected_calls"] = _calls_field(sorted(names))
            self.initial["expected_calls"] = field.as_input(self.instance.expected_calls)

    def clean_expected_calls(self) -> list[dict[str, Any]]:
        if "expected_calls" not in self.changed_data:
            return self.instance.expected_calls
        rows = self.cleaned_data["expected_calls"] or ()
        return [{"tool": row["tool"], "arguments": row.get("arguments", {})} for row in rows]

    def save(self, commit: bool = True) -> Any:
        if self.instance.pk:
            # They were verdicts on another test.
            discard(self.instance.trials.all())
        return super().save(commit)


def _calls_field(names: list[str]) -> RowsField:
    cells = {
        "tool": ChoiceField(label=_("Tool"), options=[(name, name) for name in names]),
        "arguments": PairsField(label=_("Arguments"), required=False),
    }
    help_text = _("In this order, up to the first write. Other calls and arguments are allowed.")
    return RowsField(label=_("Expected calls"), required=False, cells=cells, help_text=help_text)


class PromptTestInline(AgentPart, admin.StackedInline):
    model = PromptTest
    form = PromptTestForm
    classes = ["collapse"]
    readonly_fields = ["calls_shown"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        calls = "expected_calls" if self.has_change_permission(request, obj) else "calls_shown"
        return ["prompt", "expected_outcome", "expected_text", calls]

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        formset: Any = super().get_formset(request, obj, **kwargs)
        formset.form.tool_names = set(ToolRecord.objects.values_list("name", flat=True))
        return formset

    @admin.display(description=_("Expected calls"))
    def calls_shown(self, test: PromptTest) -> str:
        return labelled(test.expected_calls)


class EvaluationMixin(PagesMixin):
    def get_urls(self) -> list[URLPattern]:
        page = self.route("<path:object_id>/tests/", self.tests_view, "tests")
        return [page, *super().get_urls()]

    def get_object_links(self, request: HttpRequest, obj: Any) -> Iterator[Link]:
        if self.has_change_permission(request, obj):
            yield _("Run test prompts"), self.page_url("tests", obj)
        yield from super().get_object_links(request, obj)

    # A run opens its own transactions, and none around a slow call.
    @non_atomic_requests
    def tests_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        agent = self.get_visible_object(request, object_id)
        if not self.has_change_permission(request, agent):
            raise PermissionDenied
        refusal = ""
        if request.method == "POST":
            try:
                _act(request, agent)
                return redirect(request.path)
            except Refused as error:
                refusal = str(error)
        context = _results(agent, request.user) | {"refusal": refusal}
        return self.render_page(request, "agent/tests.html", _("Test prompts"), agent, **context)


def _act(request: HttpRequest, agent: Agent) -> None:
    if "stop" in request.POST:
        discard(trials_of(agent, request.user).filter(faults__isnull=True))
    elif chosen := request.POST.get("run"):
        ids = [pk for pk in agent.tests.values_list("pk", flat=True) if chosen in ("all", str(pk))]
        line_up(agent.tests.filter(pk__in=ids), request.user)
    advance(agent, request.user)


def _results(agent: Agent, user: Any) -> dict[str, Any]:
    trials = trials_of(agent, user).select_related("run").prefetch_related("run__calls")
    by_test, viewer = {trial.test_id: trial for trial in trials}, Viewer(user)
    return {
        "rows": [_row(test, by_test.get(test.pk), viewer) for test in agent.tests.all()],
        "passed": sum(trial.faults == [] for trial in trials),
        "judged": sum(trial.faults is not None for trial in trials),
        "is_busy": any(trial.faults is None for trial in trials),
    }


def _row(test: PromptTest, trial: Trial | None, viewer: Viewer) -> dict[str, Any]:
    row = {"test": test, "verdict": _verdict(trial)}
    if trial and trial.run and trial.faults is not None:
        calls = sorted(filter(viewer.may_see, trial.run.calls.all()), key=lambda call: call.pk)
        row |= {"trial": trial, "calls": [_shown(call) for call in calls]}
        row["seconds"] = trial.run.duration_ms / 1000
    return row


def _verdict(trial: Trial | None) -> str:
    if trial is None:
        return badge(_("not run"))
    if trial.faults is None:
        return badge(_("running"), "notice") if trial.run_id else badge(_("queued"))
    return badge(_("failed"), "bad") if trial.faults else badge(_("passed"), "good")


def _shown(call: Call) -> dict[str, Any]:
    failed = call.status in (Call.Status.FAILED, Call.Status.DENIED)
    return {
        "line": describe_call(call.tool_name, call.arguments),
        "error": call.result["error"] if failed else "",
        "changes": call_details(call)["changes"],
    }
