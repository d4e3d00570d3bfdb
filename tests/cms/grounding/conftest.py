import pytest
from guardian.shortcuts import assign_perm

from aitools.models import Agent, ToolRecord


@pytest.fixture
def agent(editor):
    agent = Agent.objects.create(name="Editor")
    for name in ("find_sentences", "correct_sentence", "get_resource_detail"):
        record = ToolRecord.objects.get(name=name)
        agent.attachments.create(tool=record, as_context=name == "find_sentences")
    assign_perm("aitools.use_agent", editor, agent)
    return agent


@pytest.fixture
def shop(build):
    return build.page(
        "Shop",
        "<h2>Come in</h2><p>We open at <b>ten</b>&nbsp;o’clock. "
        'See the <a href="/map/">map of the harbour</a>. Dogs are welcome.</p>',
    )
