"""The whole product: an editor with rights through a group, and an agent with attached tools."""

from typing import Any

from django.contrib.auth.models import Group, Permission, User
from django.dispatch import receiver
from django.test import override_settings
from guardian.shortcuts import assign_perm

from aitools import Tool, ToolContext, api, register_tools
from aitools.models import Agent, Call, Conversation, Message, Run, ToolRecord
from aitools.testing import ScriptedServer
from aitools.tools.registry import get_registry
from benchmarks.loop import workloads
from benchmarks.loop.contenders import Turn


class Find(Tool):
    name = "find"
    prompt = workloads.DESCRIPTION
    parameters = workloads.PARAMETERS
    permissions = ["auth.view_group"]
    read_only = True

    def run(self, arguments: dict[str, Any], context: ToolContext) -> str:
        return workloads.look_up(**arguments)


@receiver(register_tools)
def _tools(**kwargs: Any) -> type[Tool]:
    return Find


def prepare(url: str, workload: workloads.Workload) -> Turn:
    get_registry.cache_clear()
    get_registry()
    provider = {"BASE_URL": url, "API_KEY": ScriptedServer.api_key, "MODEL": "scripted"}
    override_settings(AITOOLS={"PROVIDERS": {"default": provider}}).enable()
    user, agent = _editor_and_agent(workload)
    conversation = _earlier_turns(workload, user) if workload.earlier_turns else None
    return lambda: (
        api.ask(workloads.QUESTION, user=user, agent=agent, conversation=conversation).text
    )


def _editor_and_agent(workload: workloads.Workload) -> tuple[User, Agent]:
    for model in (Conversation, Run, Agent, ToolRecord, User, Group):
        model._default_manager.all().delete()
    group = Group.objects.create(name="Editors")
    group.permissions.set(Permission.objects.filter(codename__in=["use_chat", "view_group"]))
    user = User.objects.create_user("editor", is_staff=True)
    user.groups.add(group)
    agent = Agent.objects.create(name="Helper", prompt=workloads.SYSTEM)
    records = [ToolRecord(name=n, tool_class=Find.name, enabled=True) for n in workload.tool_names]
    agent.tools.set(ToolRecord.objects.bulk_create(records))
    assign_perm("aitools.use_agent", group, agent)
    return user, agent


def _earlier_turns(workload: workloads.Workload, user: User) -> Conversation:
    conversation, tool = Conversation.objects.create(user=user), workload.tool_names[0]
    opaque = {"origin": "default chat scripted"}
    for turn in range(workload.earlier_turns):
        # Without a user, so that they do not count toward the rate limit.
        run = conversation.runs.create(status=Run.Status.COMPLETED)
        request = {"id": f"old_{turn}", "name": tool, "arguments": workloads.OLD_ARGUMENTS}
        add, assistant = conversation.messages.create, Message.Role.ASSISTANT
        add(run=run, role=Message.Role.USER, text=workloads.OLD_QUESTION)
        step = add(run=run, role=assistant, requests=[request], opaque=opaque)
        step.calls.create(status=Call.Status.SUCCEEDED, result_json=workloads.OLD_RESULT)
        add(run=run, role=assistant, text=workloads.OLD_ANSWER, opaque=opaque)
    return conversation
