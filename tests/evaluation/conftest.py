import pytest
from django.contrib.auth.models import Group

from aitools.models import Agent
from aitools.testing import calls
from tests.admin.conftest import greet, log_in, rename_group, root  # noqa: F401

GREET = calls(("greet", {"name": "Ann", "times": 2}))
RENAME = calls(("rename_group", {"old": "Staff", "new": "The crew"}))


@pytest.fixture
def agent(greet, rename_group):  # noqa: F811
    Group.objects.create(name="Staff")
    return Agent.objects.create(name="Helper")
