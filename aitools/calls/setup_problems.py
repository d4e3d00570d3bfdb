"""What staff have set up that cannot work, whoever the user is."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.apps import apps
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from aitools.calls.access import authorize, setup_problem
from aitools.calls.operator import Operator
from aitools.calls.provider_tools import select
from aitools.calls.rules import Schema, rule_errors
from aitools.conf import get_settings
from aitools.exceptions import Denied
from aitools.models import Agent, Attachment, ToolRecord
from aitools.providers import ProviderError, get_provider
from aitools.tools.base import Tool
from aitools.tools.context import ToolContext
from aitools.tools.registry import get_registry
from aitools.tools.schemas import field_errors, schema_problem

logger = logging.getLogger("aitools")


@dataclass(frozen=True)
class Flaw:
    """Why a record is offered to nobody."""

    label: str
    text: str


def record_tool(record: ToolRecord) -> Tool | None:
    """None if the class is gone or fails on this config. `record_flaw` says which."""
    tool_class = record.get_class()
    try:
        return tool_class(record.config) if tool_class else None
    except Exception:
        return None


def parameters_of(record: ToolRecord | None, user: Any) -> Schema:
    """The schema of a record's arguments, or {} if its class cannot tell."""
    tool = record and record_tool(record)
    try:
        return tool.get_parameters(ToolContext(user=user)) if tool else {}
    except Exception:
        # It may need rights that the user lacks, or a server that is down.
        return {}


# Tools.


class Referents:
    """The agents and sites that records point to. Share one among records to read them once."""

    @cached_property
    def enabled_agents(self) -> set[str]:
        return set(Agent.objects.filter(enabled=True).values_list("name", flat=True))

    @cached_property
    def site_ids(self) -> set[int]:
        if not apps.is_installed("django.contrib.sites"):
            return set()
        return set(apps.get_model("sites", "Site").objects.values_list("pk", flat=True))


def record_flaw(record: ToolRecord, referents: Referents | None = None) -> Flaw | None:
    referents = referents or Referents()
    if problem := setup_problem(record):
        if (tool_class := record.get_class()) is None:
            return Flaw(_("class is gone"), problem)
        lacks_extra = tool_class.missing_requirements()
        return Flaw(_("lacks an extra") if lacks_extra else _("lacks configuration"), problem)
    if {record.name, record.tool_class} & set(get_settings().DISABLED_TOOLS):
        return Flaw(_("switched off"), _("It is in DISABLED_TOOLS, which wins over this record."))
    for name in agents_named_by(record):
        if name not in referents.enabled_agents:
            return Flaw(_("lacks its agent"), _("There is no enabled agent “%s”.") % name)
    # Without the sites app, other deployments on this database may have any SITE_ID.
    if record.sites and referents.site_ids and referents.site_ids.isdisjoint(record.sites):
        return Flaw(_("lacks a site"), _("It is limited to sites that no longer exist."))
    return None


def agents_named_by(record: ToolRecord) -> list[str]:
    """The values of its options of the format "agent"."""
    if (tool := record_tool(record)) is None:
        return []
    options = tool.get_config_schema(record.config).get("properties", {})
    names = (record.config.get(n) for n, spec in options.items() if spec.get("format") == "agent")
    return [name for name in names if name]


def config_warnings(record: ToolRecord) -> list[str]:
    """What the class itself doubts about a valid config. It may use the network to find out."""
    try:
        tool = record_tool(record)
        return [str(text) for text in tool.config_warnings()] if tool else []
    except Exception:
        logger.exception("Could not check the config of %s", record.name)
        return [_("Checking it failed. The server's log has the cause.")]


def tool_problems(record: ToolRecord, *, use_network: bool) -> list[str]:
    """Why an enabled tool is missing from every chat, or from those of an agent."""
    if flaw := record_flaw(record):
        return [f"{record}: {flaw.text}"]
    found = config_warnings(record) if use_network else []
    if (schema := parameters_of(record, Operator())) and (problem := schema_problem(schema)):
        found.append(_("Its parameters are not a valid schema: %s") % problem)
    attachments = record.attachments.filter(agent__enabled=True)
    return [*(f"{record}: {text}" for text in found), *_attachment_problems(attachments)]


# Agents.


def agent_problems(agent: Agent) -> list[str]:
    attachments = agent.attachments.all()
    return [*_attachment_problems(attachments), *example_problems(agent), *provider_problems(agent)]


def provider_problems(agent: Agent | None) -> list[str]:
    """The tools that run at a provider, and that this agent's provider cannot be given."""
    classes = [name for name, tool in get_registry().classes.items() if tool.runs_at_provider]
    context, offered = ToolContext(user=Operator(), agent=agent), []
    for record in ToolRecord.objects.filter(enabled=True, tool_class__in=classes).order_by("pk"):
        with suppress(Denied):
            offered.append(authorize(record, context))
    try:
        notices = select(offered, get_provider(agent.provider if agent else "")).notices
    except ProviderError:  # The agent's form and the doctor report a missing provider.
        return []
    return [f"{agent or _('No agent')}: {notice}" for notice in notices]


def _attachment_problems(attachments: QuerySet[Attachment]) -> Iterator[str]:
    for attachment in attachments.filter(tool__isnull=False).select_related("agent", "tool"):
        if problem := attachment_problem(attachment):
            yield f"{attachment.agent} › {attachment.tool}: {problem}"


def attachment_problem(attachment: Attachment) -> str:
    if not (attachment.rules or attachment.as_context):
        return ""
    schema = parameters_of(attachment.tool, Operator())
    if schema and (errors := rule_errors(schema, attachment.rules)):
        message = _("The agent is not given this tool, because these rules no longer fit: %s.")
        return message % ", ".join(errors)
    return context_problem(attachment, schema)


def context_problem(attachment: Attachment, schema: Schema) -> str:
    """Why fetching it as context would fail before each message; else empty."""
    tool = attachment.tool and record_tool(attachment.tool)
    if not (tool and attachment.as_context):
        return ""
    asks = attachment.always_ask or tool.defines("needs_approval")
    if asks or tool.needs_model or not tool.read_only:
        return _("Only a tool that reads, and never asks, can be context.")
    fixed = [path for path, rule in attachment.rules.items() if "fixed" in rule]
    if missing := [name for name in schema.get("required", ()) if name not in ("query", *fixed)]:
        message = _("As context it is given only a query. Add a rule that fixes: %s.")
        return message % ", ".join(missing)
    return ""


def example_problems(agent: Agent) -> Iterator[str]:
    """Examples and test prompts that name a tool which is gone, or arguments which it has lost."""
    calls = [call for example in agent.examples.all() for call in example.calls]
    expected = [call for test in agent.tests.all() for call in test.expected_calls]
    names = {call["tool"] for call in (*calls, *expected)}
    records = ToolRecord.objects.in_bulk(names, field_name="name")
    for name in sorted(names - records.keys()):
        message = _("There is no such tool, so examples that call it are left out and tests fail.")
        yield f"{agent} › {name}: {message}"
    for call in calls:
        if errors := argument_errors(records.get(call["tool"]), call["arguments"], Operator()):
            message = _("An example has arguments that no longer fit: %s.") % ", ".join(errors)
            yield f"{agent} › {call['tool']}: {message}"


def argument_errors(
    record: ToolRecord | None, arguments: dict[str, Any], user: Any
) -> dict[str, str]:
    """What is wrong with an example's call, by path. The model would copy the mistake."""
    if not (schema := parameters_of(record, user)):
        return {}
    # An attachment's rules may hide a required argument from the model.
    return field_errors({"additionalProperties": False, **schema, "required": []}, arguments)
