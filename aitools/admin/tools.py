from collections.abc import Iterable, Iterator
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from guardian.shortcuts import get_objects_for_user

from aitools.admin.concurrent_edits import ConcurrentEditsMixin
from aitools.admin.custom_pages import TEXT_AREAS, PagesMixin
from aitools.admin.display import badge, badges, description_of, labelled, tool_badge
from aitools.admin.escalation import may_delete_tool, tool_errors
from aitools.admin.grants import GrantsMixin
from aitools.admin.import_export.pages import ToolImportExportMixin
from aitools.admin.setup_warnings import SetupWarningsMixin
from aitools.admin.sites_field import SitesMixin
from aitools.admin.status import StatusMixin
from aitools.admin.tool_form import ToolForm
from aitools.admin.tool_references import agents_naming, follow_renames
from aitools.admin.try_tool import TesterMixin
from aitools.calls.setup_problems import (
    Referents,
    provider_problems,
    record_flaw,
    record_tool,
    tool_problems,
)
from aitools.calls.sync import sync_records
from aitools.models import Agent, ToolGroup, ToolRecord
from aitools.tools.registry import get_registry

CLASS_PARAMETER = "tool_class"


class ToolRecordAdmin(
    ToolImportExportMixin,
    TesterMixin,
    StatusMixin,
    SetupWarningsMixin,
    ConcurrentEditsMixin,
    GrantsMixin,
    SitesMixin,
):
    form = ToolForm
    formfield_overrides = TEXT_AREAS
    change_form_template = "admin/aitools/toolrecord/form.html"
    change_list_template = "admin/aitools/toolrecord/list.html"
    list_display = ["name", "summary", "traits", "enabled"]
    list_filter = ["enabled", "is_default", "groups", "skip_approval", "restricted"]
    search_fields = ["name"]
    actions = ["enable", "disable", "make_default", "unmake_default"]
    grantable = {"use_toolrecord": _("Use")}
    grants_help = _(
        "These grants count while the tool is marked as restricted. Its users also need the "
        "permissions that the tool itself asks for."
    )

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_delete_permission(request, obj) and (
            obj is None or may_delete_tool(request.user, obj)
        )

    def get_grants_warning(self, obj: ToolRecord) -> Any:
        return "" if obj.restricted else _("This tool is not restricted, so grants change nothing.")

    def warnings_after_saving(self, obj: ToolRecord) -> list[str]:
        if not obj.enabled:
            return []
        problems = tool_problems(obj, use_network=True)
        if getattr(obj.get_class(), "runs_at_provider", ""):
            agents = [None, *Agent.objects.all()] if obj.is_default else _agents_with(obj)
            problems += [text for agent in agents for text in provider_problems(agent)]
        return problems

    def warnings_before_deleting(self, objs: Iterable[ToolRecord]) -> Iterator[str]:
        naming = agents_naming()
        for record in objs:
            yield from _loss_warnings(record, _agents_with(record))
            if names := naming.get(record.name):
                message = _("Examples or test prompts of these agents use “%(tool)s”: %(agents)s.")
                yield message % {"tool": record, "agents": ", ".join(sorted(names))}

    # The list.

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if request.method == "GET" and self.has_view_permission(request):
            sync_records()
        context = {"problems": get_registry().problems, **(extra_context or {})}
        return super().changelist_view(request, context)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist, referents = super().get_changelist_instance(request), Referents()
        for record in changelist.result_list:
            record.flaw = record_flaw(record, referents)
        return changelist

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[ToolRecord], search_term: str
    ) -> tuple[QuerySet[ToolRecord], bool]:
        """In the description that the list shows, which is mostly the class's and in no column."""
        words = search_term.casefold().split()
        if not words:
            return queryset, False
        texts = {r.pk: f"{r.name} {r.tool_class} {description_of(r)}".casefold() for r in queryset}
        found = [pk for pk, text in texts.items() if all(word in text for word in words)]
        return queryset.filter(pk__in=found), False

    @admin.display(description=_("description"))
    def summary(self, record: Any) -> Any:
        text = description_of(record)
        if not (flaw := record.flaw):
            return text
        # Many tools are installed and never set up, which is no cause for alarm.
        if not record.enabled:
            return format_html('{} <span title="{}">{}</span>', text, flaw.text, badge(flaw.label))
        warning = badge(flaw.label, "warning")
        return format_html("{}<div>{} <small>{}</small></div>", text, warning, flaw.text)

    @admin.display(description=_("kind"))
    def traits(self, record: ToolRecord) -> Any:
        tool = record_tool(record)
        return badges(
            (_("reads"), "plain", tool and tool.read_only),
            (_("writes"), "notice", tool and not tool.read_only),
            (_("default"), "good", record.is_default),
            (_("no approval"), "warning", record.skip_approval),
            (_("restricted"), "plain", record.restricted),
            (_("deferred"), "plain", record.deferred),
        )

    @admin.action(description=_("Enable selected tools"), permissions=["change"])
    def enable(self, request: HttpRequest, records: QuerySet[ToolRecord]) -> None:
        # Read first, as the list may be filtered by the very value that changes.
        chosen = list(records)
        self._switch(request, records, "enabled", True)
        self.warn(request, (text for r in chosen for text in tool_problems(r, use_network=False)))

    @admin.action(description=_("Disable selected tools"), permissions=["change"])
    def disable(self, request: HttpRequest, records: QuerySet[ToolRecord]) -> None:
        self._switch(request, records, "enabled", False)

    @admin.action(description=_("Mark selected tools as default"), permissions=["change"])
    def make_default(self, request: HttpRequest, records: QuerySet[ToolRecord]) -> None:
        self._switch(request, records, "is_default", True)

    @admin.action(description=_("Mark selected tools as not default"), permissions=["change"])
    def unmake_default(self, request: HttpRequest, records: QuerySet[ToolRecord]) -> None:
        self._switch(request, records, "is_default", False)

    def _switch(self, request: HttpRequest, records: Any, name: str, value: bool) -> None:
        changed = list(records.exclude(**{name: value}))
        label = str(ToolRecord._meta.get_field(name).verbose_name)  # type: ignore[union-attr]
        for record in changed:
            setattr(record, name, value)
            record.save(update_fields=[name])
            self.log_change(request, record, [{"changed": {"fields": [label]}}])
        done = ngettext("%d tool was changed.", "%d tools were changed.", len(changed))
        self.message_user(request, done % len(changed), "success")

    # The form.

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        classes = get_registry().classes
        if _chosen_class(request) in classes:
            return super().add_view(request, form_url, extra_context)
        if not self.has_add_permission(request):
            raise PermissionDenied
        choices = [classes[name] for name in sorted(classes)]
        # A template would call a class, and so make an instance of it.
        rows = [(c.name, c.description, c.missing_requirements()) for c in choices]
        return self.render_page(request, "toolrecord/classes.html", _("Add tool"), classes=rows)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        availability = ["enabled", "is_default", "deferred", "restricted", "skip_approval"]
        return [
            (None, {"fields": ["name", "description", "prompt"]}),
            (_("Availability"), {"fields": availability + self.sites_fields(request, obj)}),
        ]

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, *args, **kwargs)
        form.user, form.class_name = request.user, "" if obj else _chosen_class(request)
        return form

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        form, record = context["adminform"].form, context["original"]
        context["class_name"] = form.instance.tool_class
        if record and not self.has_change_permission(request, record):
            context["config_values"] = record.config and labelled(record.config)
        elif form.config_form and form.config_form.fields:
            context["config_form"] = form.config_form
            context["config_fieldsets"] = form.config_form.fieldsets(_("Configuration"))
        if record:
            # The form's instance may hold values that were refused.
            context["flaw"] = not form.is_bound and record_flaw(record)
            context["needs"] = getattr(record_tool(record), "permissions", ())
            context["agents"] = get_objects_for_user(
                request.user, ["view_agent", "change_agent"], _agents_with(record), any_perm=True
            )
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        # A sync leaves such a class a record with no config, which staff set up instead of adding.
        if not change or ("config" in form.changed_data and not form.config_form.stored):
            self._add_companions(request, obj)
        if change and "name" in form.changed_data:
            follow_renames({form.initial["name"]: obj.name})

    def _add_companions(self, request: HttpRequest, record: ToolRecord) -> None:
        tool = record_tool(record)
        shared = ("tool_class", "enabled", "deferred", "restricted", "sites")
        for suggestion in tool.companions() if tool else ():
            values = {name: getattr(record, name) for name in shared}
            companion = ToolRecord(name=suggestion.name, config=suggestion.config, **values)
            # Putting a write into every chat is a decision of its own.
            only_reads = getattr(record_tool(companion), "read_only", False)
            companion.is_default = record.is_default and only_reads
            try:
                companion.full_clean()
                if errors := tool_errors(request.user, companion):
                    raise ValidationError(errors)
            except ValidationError as error:
                names = {"name": companion, "reason": " ".join(error.messages)}
                self.message_user(
                    request, _("“%(name)s” was not added: %(reason)s") % names, "warning"
                )
                continue
            companion.save()
            self.log_addition(request, companion, [{"added": {}}])
            added = _("“%s” was added with it.")
            if companion.is_default:
                added = _("“%s” was added with it, also as a default tool.")
            elif record.is_default:
                added = _("“%s” was added with it. It writes, so it was not made a default tool.")
            self.message_user(request, added % companion, "success")


class ToolGroupAdmin(SetupWarningsMixin, ConcurrentEditsMixin, PagesMixin):
    formfield_overrides = TEXT_AREAS
    list_display = ["name", "description", "members"]
    search_fields = ["name"]
    filter_horizontal = ["tools"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ToolGroup]:
        return super().get_queryset(request).prefetch_related("tools")

    def warnings_before_deleting(self, objs: Iterable[ToolGroup]) -> Iterator[str]:
        for group in objs:
            yield from _loss_warnings(group, Agent.objects.filter(attachments__group=group))

    @admin.display(description=_("tools"))
    def members(self, group: ToolGroup) -> Any:
        return badges(*map(tool_badge, group.tools.all()))


def _chosen_class(request: HttpRequest) -> str:
    return request.POST.get(CLASS_PARAMETER) or request.GET.get(CLASS_PARAMETER, "")


def _agents_with(record: ToolRecord) -> QuerySet[Agent]:
    attached = Q(attachments__tool=record) | Q(attachments__group__tools=record)
    return Agent.objects.filter(attached).distinct()


def _loss_warnings(lost: ToolRecord | ToolGroup, agents: QuerySet[Agent]) -> Iterator[str]:
    if names := ", ".join(map(str, agents)):
        yield _("These agents will lose “%(name)s”: %(agents)s.") % {"name": lost, "agents": names}
