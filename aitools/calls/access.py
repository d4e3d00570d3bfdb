"""Decides which agents and tools a user gets. Any error while deciding means no."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models.functions import Length
from django.utils.translation import gettext as _
from guardian.shortcuts import get_objects_for_user

from aitools.calls import records
from aitools.calls.config import config_errors
from aitools.calls.rules import Rules, restrict, rule_errors
from aitools.conf import get_settings
from aitools.exceptions import Denied
from aitools.models import Agent, ToolRecord, Upload
from aitools.providers import ToolDefinition
from aitools.tools.base import Tool
from aitools.tools.context import ToolContext
from aitools.tools.schemas import schema_problem

logger = logging.getLogger("aitools")


@dataclass(kw_only=True)
class Offer:
    """A tool that this user may call here, with what its attachment adds."""

    record: ToolRecord
    tool: Tool
    parameters: dict[str, Any]
    prompt: str
    rules: Rules = field(default_factory=dict)
    always_ask: bool = False
    as_context: bool = False

    @cached_property
    def definition(self) -> ToolDefinition:
        return ToolDefinition(
            name=self.record.name, description=self.prompt, parameters=self.parameters
        )

    def asks(self, arguments: dict[str, Any], context: ToolContext) -> bool:
        unasked = self.tool.read_only or self.record.skip_approval
        return not unasked or self.always_ask or self.tool.needs_approval(arguments, context)


@dataclass(frozen=True)
class Verdict:
    record: ToolRecord
    offer: Offer | None = None
    reason: str = ""


def load_user(user_id: Any) -> Any:
    """Django and the CMS memoise permissions on the user, so each decision gets a new object."""
    return next(iter(get_user_model()._default_manager.filter(pk=user_id)), None)


def may_chat(user: Any) -> bool:
    return bool(user and user.is_active and user.is_staff and user.has_perm("aitools.use_chat"))


def usable_agents(user: Any, site_id: int | None) -> list[Agent]:
    if not user.is_active:
        return []
    agents = get_objects_for_user(user, "use_agent", Agent.objects.filter(enabled=True))
    return [agent for agent in agents if _is_on_site(agent, site_id)]


def may_use_agent(user: Any, agent: Agent, site_id: int | None) -> bool:
    return not agent_refusal(user, agent, site_id)


def agent_refusal(user: Any, agent: Agent, site_id: int | None) -> str:
    """Why the user cannot use this agent here; else empty."""
    if not agent.enabled:
        return _("The agent is disabled.")
    if not _is_on_site(agent, site_id):
        return _("The agent is limited to other sites.")
    if not _holds_use(user, agent):
        return _("The user is not granted the use of the agent.")
    return ""


def survey(context: ToolContext, chosen: Collection[str] | None = None) -> list[Verdict]:
    """Every record, offered or with the reason why not.

    Trusted code may give the names that are `chosen` in place of the default and attached tools.
    """
    check = _AccessCheck(context, chosen)
    return [check.verdict(record) for record in ToolRecord.objects.order_by("pk")]


def offers(context: ToolContext, chosen: Collection[str] | None = None) -> list[Offer]:
    """The tools that are offered, oldest first: a new one then leaves the prompt's prefix alone."""
    check = _AccessCheck(context, chosen)
    enabled = ToolRecord.objects.filter(enabled=True).order_by("pk")
    verdicts = map(check.verdict, filter(check.is_in_set, enabled))
    return [verdict.offer for verdict in verdicts if verdict.offer]


def authorize(
    record: ToolRecord, context: ToolContext, chosen: Collection[str] | None = None
) -> Offer:
    """The offer of one record, or Denied."""
    verdict = _AccessCheck(context, chosen, only=record).verdict(record)
    if verdict.offer is None:
        raise Denied(verdict.reason)
    return verdict.offer


def setup_problem(record: ToolRecord) -> str:
    """Why nobody can use this record, whatever their rights; else empty."""
    tool_class = record.get_class()
    if tool_class is None:
        return _("Its class “%s” is not registered.") % record.tool_class
    if missing := tool_class.missing_requirements():
        return _("It needs a package that is not installed: %s") % ", ".join(missing)
    try:
        errors = config_errors(tool_class, record.config)
    except Exception:
        logger.exception("Could not check the config of %s", record.name)
        return _("Checking it failed. The server's log has the cause.")
    if errors:
        details = " ".join(f"{name}: {text}" for name, text in errors.items())
        return _("Its configuration is incomplete. %s") % details.removeprefix("__all__: ")
    return ""


def is_unguarded(tool: Tool) -> bool:
    """A write tool that names no permission. It is for superusers only."""
    return not (tool.read_only or tool.permissions or tool.defines("has_permission"))


class _AccessCheck:
    def __init__(
        self, context: ToolContext, chosen: Collection[str] | None, only: ToolRecord | None = None
    ) -> None:
        self.context = context
        self.chosen = chosen
        self.attachments = records.attachments(context.agent, only) if context.agent else {}

    def is_in_set(self, record: ToolRecord) -> bool:
        # It needs no attaching: it finds only tools that are offered anyway.
        if (tool_class := record.get_class()) and tool_class.finds_tools:
            return True
        # Nor does this, as it reads only what the user has sent to be read.
        if getattr(tool_class, "reads_attachments", False):
            return self.has_long_attachment
        if self.chosen is not None:
            return record.name in self.chosen
        return record.is_default or record.pk in self.attachments

    @cached_property
    def has_long_attachment(self) -> bool:
        if not (conversation := self.context.conversation):
            return False
        texts = Upload.objects.filter(message__conversation=conversation, media_type=Upload.TEXT)
        return texts.alias(size=Length("data")).filter(size__gt=Upload.SHORT_TEXT).exists()

    def verdict(self, record: ToolRecord) -> Verdict:
        try:
            if reason := self.general_reason or self.record_reason(record):
                raise Denied(reason)
            return Verdict(record, offer=self.offer(record))
        except Denied as denial:
            return Verdict(record, reason=str(denial))
        except Exception:
            logger.exception("Could not decide whether to offer %s", record.name)
            return Verdict(record, reason=_("Checking it failed. The server's log has the cause."))

    @cached_property
    def general_reason(self) -> str:
        user, agent = self.context.user, self.context.agent
        if not get_settings().ENABLED:
            return _("All tools are switched off in settings.")
        if user is None or not user.is_active:
            return _("The user's account is not active.")
        return agent_refusal(user, agent, self.context.site_id) if agent else ""

    def record_reason(self, record: ToolRecord) -> str:
        if {record.name, record.tool_class} & set(get_settings().DISABLED_TOOLS):
            return _("It is switched off in settings.")
        if not record.enabled:
            return _("It is disabled.")
        if not self.is_in_set(record):
            return _("It is neither a default tool nor attached to the agent.")
        if not _is_on_site(record, self.context.site_id):
            return _("It is limited to other sites.")
        if record.restricted and not _holds_use(self.context.user, record):
            return _("It is restricted to other users.")
        return setup_problem(record)

    def offer(self, record: ToolRecord) -> Offer:
        tool_class = record.get_class()
        assert tool_class is not None
        tool = tool_class(record.config)
        _require_permissions(tool, self.context.user)
        parameters = tool.get_parameters(self.context)
        # The registry has checked the class's own.
        if parameters is not tool_class.parameters and (problem := schema_problem(parameters)):
            raise Denied(_("Its parameters are not a valid schema: %s") % problem)
        attachments = self.attachments.get(record.pk, [])
        own = next((item for item in attachments if item.tool_id), None)
        rules = own.rules if own else {}
        if errors := rule_errors(parameters, rules):
            raise Denied(_("Its argument rules no longer fit: %s") % ", ".join(errors))
        return Offer(
            record=record,
            tool=tool,
            parameters=restrict(parameters, rules, tool.required_if_limited),
            prompt=(own and own.prompt) or record.prompt or str(tool.get_prompt(self.context)),
            rules=rules,
            always_ask=any(item.always_ask for item in attachments),
            as_context=bool(own and own.as_context),
        )


def _require_permissions(tool: Tool, user: Any) -> None:
    if is_unguarded(tool) and not user.is_superuser:
        raise Denied(_("It writes and names no permission, so it is for superusers only."))
    if missing := [name for name in tool.permissions if not user.has_perm(name)]:
        raise Denied(_("The user lacks the permission %s.") % ", ".join(missing))
    if not tool.has_permission(user):
        raise Denied(_("The user lacks the rights that this tool asks for."))


def _is_on_site(row: Agent | ToolRecord, site_id: int | None) -> bool:
    return not row.sites or site_id in row.sites


def _holds_use(user: Any, row: Agent | ToolRecord) -> bool:
    """For all rows of its kind, or for this one."""
    for_all = user.has_perm(f"aitools.use_{row._meta.model_name}")
    return for_all or (user.is_active and records.is_granted(row, user))
