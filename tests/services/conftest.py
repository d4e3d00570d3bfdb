"""The example site in processes of its own, on a PostgreSQL and a Redis that the tests start."""

from contextlib import ExitStack

import pytest

from aitools.testing import ScriptedServer
from tests.cluster.deployment import deployed, loaded_servers
from tests.cluster.servers import missing_programs


@pytest.fixture(scope="package")
def servers():
    if advice := missing_programs():
        pytest.skip(advice)
    with loaded_servers() as servers:
        yield servers


@pytest.fixture(scope="module")
def module_model():
    with ScriptedServer() as server:
        yield server


@pytest.fixture
def model(module_model):
    """Processes take seconds to start, so a module's tests share them and the model's address."""
    module_model.requests.clear()
    module_model.violations.clear()
    yield module_model
    assert module_model.violations == []


@pytest.fixture(scope="module")
def deploy(servers, module_model):
    """deploy(RUNNER="thread") is a copy of the site with those AITOOLS, until the module ends."""

    def deploy(database=None, **aitools):
        aitools["PROVIDERS"] = {"default": module_model.provider_settings()}
        return stack.enter_context(deployed(servers, AITOOLS=aitools, DATABASE=database or {}))

    with ExitStack() as stack:
        yield deploy
