"""The agents, tools and grants that staff have set up, read again for every call."""

from typing import Any, NamedTuple

from django.db.models import Q

from aitools.calls.rules import Rules
from aitools.models import Agent, Attachment, ToolRecord
from aitools.models.agents import AgentGroupGrant, AgentUserGrant
from aitools.models.tools import ToolGroupGrant, ToolUserGrant


class Attached(NamedTuple):
    """An attachment, for one of the records that it brings."""

    tool_id: int | None
    group__tools: int | None
    always_ask: bool
    prompt: str
    rules: Rules
    as_context: bool


def find_agent(pk: int) -> Agent | None:
    return Agent.objects.filter(pk=pk).first()


def find_record(name: str) -> ToolRecord | None:
    return ToolRecord.objects.filter(name=name).first()


def attachments(agent: Agent, record: ToolRecord | None = None) -> dict[int, list[Attached]]:
    """The agent's attachments by record id, with each group spelled out; or those of one record."""
    brings_it = Q(tool=record) | Q(group__tools=record) if record else Q()
    found = Attachment.objects.filter(brings_it, agent=agent).values_list(*Attached._fields)
    by_record: dict[Any, list[Attached]] = {}
    for row in map(Attached._make, found):
        by_record.setdefault(row.tool_id or row.group__tools, []).append(row)
    return by_record


def is_granted(row: Agent | ToolRecord, user: Any) -> bool:
    """Whether guardian's tables grant its use to the user, or to one of their groups."""
    is_agent = isinstance(row, Agent)
    to_users: Any = AgentUserGrant if is_agent else ToolUserGrant
    to_groups: Any = AgentGroupGrant if is_agent else ToolGroupGrant
    grant = {"content_object": row, "permission__codename": f"use_{row._meta.model_name}"}
    return (
        to_groups.objects.filter(**grant, group__in=user.groups.all()).exists()
        or to_users.objects.filter(**grant, user=user).exists()
    )
