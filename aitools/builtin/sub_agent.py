"""An agent as a tool of another agent."""

from typing import Any

from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _

from aitools import Delegation, Denied, Tool, ToolContext, register_tools
from aitools.models import Agent, ToolRecord


class AskAgent(Tool):
    name = "ask_agent"
    description = _("Hands a task to another agent, which works as the same user.")
    parameters = {
        "type": "object",
        "properties": {
            "task": {
                "type": "string",
                "description": "The whole task. The agent does not see this conversation.",
                "minLength": 1,
                "maxLength": 20_000,
            }
        },
        "required": ["task"],
    }
    # Any name is valid, because tools are imported before agents.
    config_schema = {
        "type": "object",
        "properties": {"agent": {"type": "string", "title": _("Agent"), "format": "agent"}},
        "required": ["agent"],
    }
    # Each write of the sub-agent waits for its own approval.
    read_only = True
    needs_model = True
    activity_label = _("Asking another agent…")
    done_label = _("Asked another agent")

    def has_permission(self, user: Any) -> bool:
        if not (agent := self._agents().filter(enabled=True).first()):
            raise Denied(_("There is no enabled agent “%s”.") % self.config["agent"])
        return user.has_perm("aitools.use_agent") or user.has_perm("aitools.use_agent", agent)

    def get_prompt(self, context: ToolContext) -> str:
        agent = self._agents().get()
        return f"Hand a task to the agent “{agent.name}”. {agent.description}".strip()

    def run(self, arguments: dict[str, Any], context: ToolContext) -> Delegation:
        return Delegation(agent=self.config["agent"], task=arguments["task"])

    def _agents(self) -> Any:
        return Agent.objects.filter(name=self.config.get("agent", ""))


@receiver(pre_save, sender=Agent)
def follow_rename(instance: Agent, raw: bool, using: str, **kwargs: Any) -> None:
    if raw or instance.pk is None:
        return
    renamed = Agent.objects.using(using).filter(pk=instance.pk).exclude(name=instance.name)
    for name in renamed.values_list("name", flat=True):
        records = ToolRecord.objects.using(using).filter(tool_class=AskAgent.name)
        records.filter(config__agent=name).update(config={"agent": instance.name})


@receiver(register_tools)
def sub_agent_tool(sender: Any, **kwargs: Any) -> type[Tool]:
    return AskAgent
