"""Fills the database that each deployment gets a copy of. It runs in a process of the site."""

from django.contrib.auth.models import Group, User
from django.core.management import call_command
from guardian.shortcuts import assign_perm

from aitools.models import Agent, ToolRecord
from demo.content import load_site
from tests.cluster.ai_tools import TOOLS
from tests.cluster.editor import AGENT, EDITORS


def load() -> None:
    call_command("migrate", run_syncdb=True, verbosity=0)
    load_site()
    group = Group.objects.get(name="Editors")
    for name in EDITORS:
        User.objects.create_user(name, password=name, is_staff=True).groups.add(group)
    counted = ToolRecord.objects.filter(name__in=[tool.name for tool in TOOLS])
    counted.update(enabled=True)
    agent = Agent.objects.create(pk=AGENT, name="Cluster")
    agent.tools.set([*Agent.objects.get(name="Editor").tools.all(), *counted])
    assign_perm("aitools.use_agent", group, agent)
