import json

import lxml.html
import pytest
from cms.models import Page, PageContent
from django.contrib.auth.models import User
from djangocms_stories.models import PostContent

from aitools.admin.attached_tools import attachment_errors
from aitools.api import ask, call_tool, decide
from aitools.calls.access import offers, setup_problem, usable_agents
from aitools.calls.setup_problems import argument_errors
from aitools.models import Agent, Attachment, Example, ToolRecord
from aitools.testing import calls, say
from aitools.testing.scripted_server import searched
from aitools.tools.context import ToolContext
from demo.models import Order
from demo.settings import AITOOLS


@pytest.fixture(autouse=True)
def _its_settings(configure):
    configure(FILE_ROOTS=AITOOLS["FILE_ROOTS"], EMBEDDINGS=AITOOLS["EMBEDDINGS"])


def user(name):
    return User.objects.get(username=name)


def offered(name, agent):
    return offers(ToolContext(user=user(name), agent=agent, site_id=1))


def test_every_page_renders_with_the_footer_and_no_dead_link(example_site, client):
    assert Page.objects.count() == 17
    contents = [*PageContent.objects.all(), *PostContent.objects.all()]
    addresses = {each.get_absolute_url(each.language) for each in contents}
    assert len(addresses) == 38
    for address in addresses:
        page = lxml.html.fromstring(client.get(address).content.decode())
        assert page.xpath("//footer//a[@href='tel:+493023125100']"), address
        assert not page.xpath("//@src[contains(., '//')] | //link/@href[contains(., '//')]")
        links = set(page.xpath("//a[starts-with(@href, '/')]/@href"))
        # The language chooser also links to a missing translation, which falls back.
        for link in {link for link in links if "/admin/" not in link} - addresses:
            assert client.get(link, follow=True).status_code == 200, address


def test_the_editors_definitions_stay_small(example_site, model):
    model.script(say("Hello."))
    ask("Hello.", user=user("editor"), agent=Agent.objects.get(name="Editor"))
    # A third above those of the first release, since a small model reads them slowly.
    assert len(json.dumps(model.requests[0]["tools"])) <= 4201 * 4 / 3


def test_each_login_has_its_agents(example_site, client):
    names = {}
    for name in ("admin", "editor", "viewer"):
        assert client.login(username=name, password=name)
        names[name] = [agent.name for agent in usable_agents(user(name), 1)]
    assert names["editor"] == names["admin"] == [agent.name for agent in Agent.objects.all()]
    assert names["editor"][0] == "Editor"
    assert names["viewer"] == ["Reader"]
    reader = Agent.objects.get(name="Reader")
    assert {offer.tool.read_only for offer in offered("viewer", reader)} == {True}


def test_the_editors_toolbar_leads_to_the_versions(example_site, client):
    client.force_login(user("editor"))
    page = lxml.html.fromstring(client.get("/en/about-us/?toolbar_on").content.decode())
    [address] = page.xpath("//a[contains(., 'Manage Versions')]/@href")
    assert "AI assistant" in client.get(address).content.decode()


def test_the_agents_are_as_the_admin_would_accept_them(example_site):
    editor, records = user("editor"), ToolRecord.objects.in_bulk(field_name="name")
    assert not any(setup_problem(record) for record in records.values() if record.enabled)
    for attachment in Attachment.objects.exclude(tool=None):
        assert attachment_errors(attachment, editor) == {}
        assert attachment.tool in [offer.record for offer in offered("editor", attachment.agent)]
    for example in Example.objects.all():
        for call in example.calls:
            assert argument_errors(records[call["tool"]], call["arguments"], editor) == {}


def test_the_tools_that_need_no_outside_service_are_on_agents(example_site):
    shown = {o.record.tool_class for agent in Agent.objects.all() for o in offered("editor", agent)}
    wanted = "read_file write_file similarity_search remember update_plan admin_model search_tools"
    assert shown >= {*wanted.split(), "ask_agent"}


def test_the_editors_definitions_are_at_most_a_third_larger_than_released(example_site, model):
    released = 4201  # Characters, at a9d2754.
    model.script(say("Hello."))
    ask("Hello.", user=user("editor"), agent="Editor")
    sent = model.requests[0]["tools"]
    assert len(json.dumps(sent)) <= released * 4 / 3
    everyday = {"correct_sentence", "create_resource", "edit_resource", "publish_resource"}
    assert everyday <= {tool["function"]["name"] for tool in sent}


def test_the_researcher_only_reads_and_the_editor_drafts_its_answer(example_site, model, configure):
    configure(PROVIDERS={"default": model.provider_settings("responses", WEB_TOOLS=True)})
    editor, source = user("editor"), "https://wood.example/oak"
    researcher = Agent.objects.get(name="Researcher")
    assert {offer.tool.read_only for offer in offered("editor", researcher)} == {True}
    page = {"title": "Oak care", "content": f'<p>Oil it, says <a href="{source}">Wood</a>.</p>'}
    model.script(
        calls(("update_plan", {"steps": [{"text": "Search", "status": "doing"}]})),
        searched("oak care", {source: "Wood"}, say("Oil it.")),
        calls(("create_resource", {"resources": [page]})),
    )
    run = ask("How is oak cared for?", user=editor, agent=researcher)
    assert (run.notices, run.sources) == ([], [{"url": source, "title": "Wood"}])
    assert [call.status for call in run.calls.all()] == ["succeeded", "succeeded"]
    run = ask("Draft it.", user=editor, agent="Editor", conversation=run.conversation)
    assert source in str(model.requests[-1]["input"])
    assert run.calls.get(is_write=True).status == "waiting"


def test_the_files_can_be_read(example_site):
    call = call_tool("read_file", {"path": "timber-stock.csv"}, user=user("editor"))
    assert "walnut,22" in call.result["content"]


def test_an_order_is_changed_but_its_address_is_not_read(example_site, model):
    order, editor = Order.objects.get(item="Desk in ash"), user("editor")
    model.script(
        calls(("find_order", {"query": "desk"})),
        calls(("change_order", {"id": order.pk, "values": {"status": "delivered"}})),
        say("Done."),
    )
    decide(ask("The desk has arrived.", user=editor, agent="Orders"), user=editor, approve=True)
    order.refresh_from_db()
    assert order.status == "delivered"
    assert "Desk in ash" in str(model.requests)
    assert "Musterplatz" not in str(model.requests)
