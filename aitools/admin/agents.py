from collections.abc import Iterable, Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from aitools.admin.access_inspector import InspectorMixin
from aitools.admin.agent_inline import AgentPart
from aitools.admin.attached_tools import GroupInline, ToolInline
from aitools.admin.concurrent_edits import ConcurrentEditsMixin
from aitools.admin.context_tools import attach_context, wanted_context
from aitools.admin.custom_pages import TEXT_AREAS
from aitools.admin.display import badges, tool_badge
from aitools.admin.evaluation import EvaluationMixin, PromptTestInline
from aitools.admin.examples import ExampleInline
from aitools.admin.grants import GrantsMixin
from aitools.admin.import_export.pages import AgentImportExportMixin
from aitools.admin.setup_warnings import SetupWarningsMixin
from aitools.admin.sites_field import SitesMixin
from aitools.calls.setup_problems import agent_problems, agents_named_by, record_flaw
from aitools.conf import get_settings
from aitools.models import Agent, Attachment, Starter, ToolRecord
from aitools.models.agents import AgentGroupGrant, AgentUserGrant


class AgentForm(forms.ModelForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "provider" in self.fields:
            aliases = dict.fromkeys([*get_settings().PROVIDERS, self.instance.provider])
            self.fields["provider"] = forms.ChoiceField(
                label=_("Provider"),
                required=False,
                choices=[("", _("The site's default")), *((a, a) for a in aliases if a)],
                help_text=_("Providers and their keys are in the site's settings."),
            )


class StarterInline(AgentPart, admin.TabularInline):
    model = Starter
    classes = ["collapse"]


class AgentAdmin(
    AgentImportExportMixin,
    EvaluationMixin,
    InspectorMixin,
    SetupWarningsMixin,
    ConcurrentEditsMixin,
    GrantsMixin,
    SitesMixin,
):
    form = AgentForm
    formfield_overrides = TEXT_AREAS
    change_list_template = "admin/aitools/agent/list.html"
    inlines = [GroupInline, ToolInline, ExampleInline, StarterInline, PromptTestInline]
    inline_relations = ["attachments", "examples", "starters", "tests"]
    list_display = ["name", "description", "attached", "granted_to", "enabled"]
    search_fields = ["name", "description"]
    grantable = {"use_agent": _("Use"), "view_agent": _("View"), "change_agent": _("Look after")}
    grants_help = _(
        "“Use” lets someone chat with this agent. “Look after” lets them change it, and no other. "
        "Superusers, and those with the permission for all agents, need no grant."
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Agent]:
        attachments = Attachment.objects.select_related("tool", "group")
        ordered = attachments.order_by("group__name", "tool__name")
        may_use = {"permission__codename": "use_agent"}
        groups = AgentGroupGrant.objects.filter(**may_use).select_related("group")
        users = AgentUserGrant.objects.filter(**may_use).select_related("user")
        return (
            super()
            .get_queryset(request)
            .prefetch_related(
                Prefetch("attachments", ordered),
                Prefetch("agentgroupgrant_set", groups.order_by("group__name"), "group_grants"),
                Prefetch("agentusergrant_set", users.order_by("pk"), "user_grants"),
            )
        )

    def get_list_display(self, request: HttpRequest) -> Any:
        # Grants are for those who may change the agent, as on the Access page and in an export.
        sees_grants = self.has_change_permission(request)
        return [name for name in self.list_display if sees_grants or name != "granted_to"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        general = ["name", "description", "prompt", "enabled", *self.sites_fields(request, obj)]
        options = ["temperature", "top_p", "max_tokens", "reasoning_effort", "max_steps"]
        model = {
            "fields": ["provider", "model", *options],
            "classes": ["collapse"],
            "description": _("An option that is left empty is not sent to the provider."),
        }
        return [(None, {"fields": general}), (_("Model"), model)]

    def save_related(self, request: Any, form: Any, formsets: Any, change: bool) -> None:
        # Only along with the first tool that wants it, so that it stays off once it is removed.
        before = wanted_context(form.instance)
        super().save_related(request, form, formsets, change)
        for record in attach_context(form.instance, wanted_context(form.instance) - before):
            message = _("“%s” was attached too, and is fetched as context before each message.")
            self.message_user(request, message % record)

    def warnings_after_saving(self, obj: Agent) -> Iterator[str]:
        yield from agent_problems(obj)
        for record, _name in _tools_that_need([obj]):
            if flaw := record_flaw(record):
                yield f"{record}: {flaw.text}"

    def warnings_before_deleting(self, objs: Iterable[Agent]) -> Iterator[str]:
        for record, name in _tools_that_need(objs):
            message = _("The tool “%(tool)s” needs the agent “%(agent)s”, and will stop working.")
            yield message % {"tool": record, "agent": name}

    @admin.display(description=_("tools"))
    def attached(self, agent: Agent) -> str:
        return badges(*(_attachment_badge(attachment) for attachment in agent.attachments.all()))

    @admin.display(description=_("granted to"))
    def granted_to(self, agent: Any) -> str:
        return badges(
            *((grant.group, "notice", True) for grant in agent.group_grants),
            *((grant.user, "plain", True) for grant in agent.user_grants),
            (_("nobody yet"), "warning", not (agent.group_grants or agent.user_grants)),
        )


def _tools_that_need(agents: Iterable[Agent]) -> list[tuple[ToolRecord, str]]:
    names = {agent.name for agent in agents}
    records = ToolRecord.objects.filter(enabled=True)
    return [(r, name) for r in records for name in agents_named_by(r) if name in names]


def _attachment_badge(attachment: Attachment) -> tuple[Any, str, bool]:
    return tool_badge(attachment.tool) if attachment.tool else (attachment.group, "notice", True)
