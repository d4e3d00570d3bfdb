import pytest
from django.urls import reverse
from guardian.shortcuts import assign_perm

from aitools.models import Agent, ToolRecord
from aitools.models.tokens import AccessToken

pytest.importorskip("mcp", reason="Install django-aitools[mcp].")


@pytest.fixture(autouse=True)
def serving(configure):
    configure(SERVE_MCP=True)


@pytest.fixture
def address(db):
    return reverse("admin:aitools_accesstoken_mcp")


@pytest.fixture
def agent(db):
    agent = Agent.objects.create(name="Shop", description="Keeps the brands in order.")
    for operation in ("find", "create"):
        config = {"model": "testapp.brand", "fields": ["name"], "operation": operation}
        agent.tools.add(
            ToolRecord.objects.create(
                name=f"{operation}_brand", tool_class="admin_model", enabled=True, config=config
            )
        )
    return agent


@pytest.fixture
def user(make_user, agent):
    rights = ("testapp.view_brand", "testapp.add_brand", "aitools.add_accesstoken")
    user = make_user("ann", "aitools.use_chat", *rights)
    assign_perm("aitools.use_agent", user, agent)
    return user


@pytest.fixture
def issue(agent):
    """issue(user) gives the secret of a new token."""

    def make(user, **fields):
        token = AccessToken(**{"name": "Laptop", "user": user, "agent": agent, **fields})
        secret = token.make_secret()
        token.save()
        return secret

    return make
