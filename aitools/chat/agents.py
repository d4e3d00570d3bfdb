"""The agents that a user can pick, and what their models can do."""

from contextlib import suppress
from typing import Any

from django.apps import apps
from django.contrib.sites.shortcuts import get_current_site
from django.utils.translation import gettext as _

from aitools.calls.access import authorize, may_use_agent, usable_agents
from aitools.exceptions import Denied
from aitools.models import Agent, ToolRecord
from aitools.providers import ProviderError, get_provider
from aitools.tools.context import ToolContext
from aitools.tools.registry import get_registry


def site_id_of(request: Any) -> int | None:
    if not apps.is_installed("django.contrib.sites"):
        return None
    site: Any = getattr(request, "site", None) or get_current_site(request)
    return site.pk


def agent_choices(request: Any) -> list[dict[str, Any]]:
    """The user's agents, and last the choice of none, which has the default tools only."""
    agents: list[Agent | None] = [*usable_agents(request.user, site_id_of(request)), None]
    return [
        {
            "id": agent.pk if agent else "",
            "name": agent.name if agent else _("No agent"),
            "takes_images": takes_images(request, agent),
        }
        for agent in agents
    ]


def chosen_agent(request: Any, pk: int | None) -> Agent | None:
    """That agent, if the user may use it."""
    agent = Agent.objects.filter(pk=pk).first() if pk else None
    return agent if agent and may_use_agent(request.user, agent, site_id_of(request)) else None


def takes_images(request: Any, agent: Agent | None) -> bool:
    """Whether a picture is of use: to the model, or to a tool that stores it."""
    with suppress(ProviderError):
        if get_provider(agent.provider if agent else "").takes_images:
            return True
    classes = get_registry().classes
    names = [name for name in classes if getattr(classes[name], "takes_pictures", False)]
    context = ToolContext(user=request.user, agent=agent, site_id=site_id_of(request))
    for record in ToolRecord.objects.filter(enabled=True, tool_class__in=names):
        with suppress(Denied):
            return bool(authorize(record, context))
    return False


def model_problem(agent: Agent | None) -> str:
    """Why the agent's model cannot answer now, or empty."""
    try:
        return get_provider(agent.provider if agent else "").problem(agent.model if agent else "")
    except ProviderError as error:
        return str(error)
