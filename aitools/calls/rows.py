"""What staff have set up, read from the database again for every call."""

from typing import Any, NamedTuple

from django.contrib.auth import get_user_model
from django.db.models import Q, QuerySet

from aitools.calls.rules import Rules
from aitools.models import Agent, Attachment, ToolRecord
from aitools.models.agents import AgentGroupGrant, AgentUserGrant
from aitools.models.tools import ToolGroupGrant, ToolUserGrant
from aitools.prepared import prepared


class Attached(NamedTuple):
    """An attachment, for one of the records that it brings."""

    tool_id: int | None
    group__tools: int | None
    always_ask: bool
    prompt: str
    rules: Rules
    as_context: bool


def find_agent(pk: int) -> Agent | None:
    return next(iter(_agents(pk)), None)


def find_record(name: str) -> ToolRecord | None:
    return next(iter(_records(name)), None)


@prepared()
def enabled_records() -> QuerySet[ToolRecord]:
    return ToolRecord.objects.filter(enabled=True).order_by("pk")


def attachments(agent: Agent, record: ToolRecord | None = None) -> dict[int, list[Attached]]:
    """The agent's attachments by record id, with each group spelled out; or those of one record."""
    by_record: dict[Any, list[Attached]] = {}
    found = _attached_to(agent.pk, record.pk) if record else _attached(agent.pk)
    for row in map(Attached._make, found):
        by_record.setdefault(row.tool_id or row.group__tools, []).append(row)
    return by_record


def is_granted(row: Agent | ToolRecord, user: Any) -> bool:
    """Whether guardian's tables grant its use to the user, or to one of their groups."""
    return bool((_agent_grants if isinstance(row, Agent) else _tool_grants)(row.pk, user.pk))


@prepared(Agent.id)
def _agents(pk: Any) -> QuerySet[Agent]:
    return Agent.objects.filter(pk=pk)


@prepared(ToolRecord.name)
def _records(name: Any) -> QuerySet[ToolRecord]:
    return ToolRecord.objects.filter(name=name)


@prepared(Attachment.agent)
def _attached(agent: Any) -> QuerySet[Attachment, Any]:
    return Attachment.objects.filter(agent=agent).values_list(*Attached._fields)


@prepared(Attachment.agent, Attachment.tool)
def _attached_to(agent: Any, record: Any) -> QuerySet[Attachment, Any]:
    brings_it = Q(tool=record) | Q(group__tools=record)
    return Attachment.objects.filter(brings_it, agent=agent).values_list(*Attached._fields)


@prepared(Agent.id, AgentUserGrant.user)
def _agent_grants(agent: Any, user: Any) -> QuerySet[Any, Any]:
    return _grants(AgentUserGrant, AgentGroupGrant, "use_agent", agent, user)


@prepared(ToolRecord.id, ToolUserGrant.user)
def _tool_grants(record: Any, user: Any) -> QuerySet[Any, Any]:
    return _grants(ToolUserGrant, ToolGroupGrant, "use_toolrecord", record, user)


def _grants(
    to_users: Any, to_groups: Any, codename: str, row: Any, user: Any
) -> QuerySet[Any, Any]:
    grant = {"content_object": row, "permission__codename": codename}
    members = get_user_model().groups.field.related_query_name()
    own = to_users.objects.filter(**grant, user=user).values_list("content_object")
    shared = to_groups.objects.filter(**grant, **{f"group__{members}": user})
    return own.union(shared.values_list("content_object"), all=True)
