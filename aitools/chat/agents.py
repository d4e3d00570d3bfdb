"""The agents that a user can pick, and what their models can do."""

from typing import Any

from django.apps import apps
from django.contrib.sites.shortcuts import get_current_site
from django.utils.translation import gettext as _

from aitools.calls.access import may_use_agent, usable_agents
from aitools.models import Agent
from aitools.providers import ProviderError, get_provider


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
            "takes_images": takes_images(agent),
        }
        for agent in agents
    ]


def chosen_agent(request: Any, pk: int | None) -> Agent | None:
    """That agent, if the user may use it."""
    agent = Agent.objects.filter(pk=pk).first() if pk else None
    return agent if agent and may_use_agent(request.user, agent, site_id_of(request)) else None


def takes_images(agent: Agent | None) -> bool:
    try:
        return get_provider(agent.provider if agent else "").takes_images
    except ProviderError:
        return False


def model_problem(agent: Agent | None) -> str:
    """Why the agent's model cannot answer now, or empty."""
    try:
        return get_provider(agent.provider if agent else "").problem(agent.model if agent else "")
    except ProviderError as error:
        return str(error)
