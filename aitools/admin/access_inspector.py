"""“What can this user do?”: the access check and the first request, shown instead of sent."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib.auth import get_permission_codename, get_user_model
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from aitools.admin.custom_pages import Link, PagesMixin
from aitools.admin.grants import staff_users
from aitools.admin.request_preview import parts_of
from aitools.admin.schema_forms.fields import ChoiceField
from aitools.admin.sites_field import site_names
from aitools.calls.access import Verdict, agent_refusal, may_chat, survey
from aitools.models import Agent
from aitools.providers import ProviderError, Request
from aitools.runs.fitting import CHARACTERS_PER_TOKEN
from aitools.runs.prompt import Prompt
from aitools.tools.context import ToolContext, default_site_id


class QuestionForm(forms.Form):
    def __init__(self, request: HttpRequest, agents: QuerySet[Agent]) -> None:
        super().__init__({"user": request.user.pk} | request.GET.dict())
        self.fields["user"] = forms.ModelChoiceField(
            _inspectable_users(request.user), label=_("User"), empty_label=None
        )
        self.fields["agent"] = forms.ModelChoiceField(
            agents, label=_("Agent"), empty_label=_("No agent"), required=False
        )
        if len(sites := site_names()) > 1:
            options = list(sites.items())
            self.fields["site"] = ChoiceField(options=options, label=_("Site"), required=False)

    def context(self) -> ToolContext:
        chosen = self.cleaned_data
        site_id = chosen.get("site") or default_site_id()
        return ToolContext(user=chosen["user"], agent=chosen["agent"], site_id=site_id)


def _inspectable_users(reader: Any) -> QuerySet[Any]:
    """The answer tells of a user's permissions, so it takes the right to see users."""
    opts = get_user_model()._meta
    codenames = (get_permission_codename(action, opts) for action in ("view", "change"))
    if any(reader.has_perm(f"{opts.app_label}.{codename}") for codename in codenames):
        return staff_users()
    return staff_users().filter(pk=reader.pk)


class InspectorMixin(PagesMixin):
    def get_urls(self) -> list[URLPattern]:
        return [self.route("inspect/", self.inspect_view, "inspect"), *super().get_urls()]

    def get_object_links(self, request: HttpRequest, obj: Any) -> Iterator[Link]:
        yield _("What can this user do?"), f"{self.page_url('inspect')}?agent={obj.pk}"
        yield from super().get_object_links(request, obj)

    def inspect_view(self, request: HttpRequest) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        form = QuestionForm(request, self.get_queryset(request).prefetch_related(None))
        answer = _answer(form.context()) if form.is_valid() else {}
        title = _("What can this user do?")
        return self.render_page(request, "agent/inspect.html", title, form=form, **answer)


def _answer(context: ToolContext) -> dict[str, Any]:
    verdicts = sorted(survey(context), key=lambda verdict: verdict.record.name)
    try:
        prompt = Prompt(context)
    except ProviderError as error:
        sent: dict[str, Any] = {"provider_problem": error}
    else:
        request = prompt.request([])
        sent = _sizes(request)
        verdicts = [_as_sent(verdict, request, prompt.at_provider.left_out) for verdict in verdicts]
    agent, refusals = context.agent, defaultdict(list)
    for verdict in verdicts:
        if not verdict.offer:
            refusals[verdict.reason].append(verdict.record)
    return {
        "may_chat": may_chat(context.user),
        "agent_refusal": agent and agent_refusal(context.user, agent, context.site_id),
        "offers": [verdict.offer for verdict in verdicts if verdict.offer],
        "refused": sum(len(records) for records in refusals.values()),
        # The rare reasons first: they are the ones that someone came to find.
        "refusals": sorted(refusals.items(), key=lambda item: len(item[1])),
        **sent,
    }


def _as_sent(verdict: Verdict, request: Request, left_out: dict[str, str]) -> Verdict:
    """The tool search is open to every chat, but is sent only where it has something to find."""
    record = verdict.record
    if reason := left_out.get(record.name):
        return Verdict(record, reason=reason)
    is_search = verdict.offer and verdict.offer.tool.finds_tools
    if is_search and all(tool.name != record.name for tool in request.tools):
        return Verdict(record, reason=str(_("There is no deferred tool for it to find.")))
    return verdict


def _sizes(request: Request) -> dict[str, Any]:
    parts = parts_of(request)
    size = sum(part.size for part in parts if not part.is_deferred)
    return {"parts": parts, "size": size, "tokens": size // CHARACTERS_PER_TOKEN}
