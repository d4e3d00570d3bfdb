"""The admin's pages in Chromium, under a strict Content-Security-Policy."""

from pathlib import Path

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group
from guardian.shortcuts import assign_perm
from playwright.sync_api import expect

from aitools.api import call_tool
from aitools.models import Agent, Run, ToolRecord
from aitools.testing import registered
from tests.admin.conftest import url
from tests.admin.sample_tools import Greet, RenameGroup, Shelf

# Put first, they hide those of django CMS's admin style.
DJANGO_TEMPLATES = Path(admin.__file__).parent / "templates"


@pytest.fixture
def tools(transactional_db):
    with (
        registered(Greet) as greet,
        registered(RenameGroup) as rename,
        registered(Shelf, config={"table": "books"}) as shelf,
    ):
        yield {"greet": greet, "rename": rename, "shelf": shelf}


@pytest.fixture
def admin_page(settings, page, log_in, superuser):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.strict_policy"]
    violations = []
    page.on("console", lambda m: "Content Security Policy" in m.text and violations.append(m.text))
    log_in(superuser)
    yield page
    assert not violations


def strict_policy(get_response):
    def middleware(request):
        response = get_response(request)
        response["Content-Security-Policy"] = "default-src 'self'; img-src 'self' data:"
        return response

    return middleware


def save(page):
    page.locator("input[name=_save]").click()
    expect(page.locator(".messagelist .success").first).to_be_visible()


def test_options_follow_a_choice_and_keep_what_was_typed(admin_page, tools):
    page = admin_page
    page.goto(url("toolrecord_add"))
    page.get_by_role("link", name="shelf Reads a table.").click()
    page.get_by_label("Note").fill("typed before")
    page.get_by_label("Table").select_option("books")
    page.get_by_label("year").check()
    page.get_by_label("Table").select_option("films")
    page.get_by_label("director").check()
    expect(page.get_by_label("year")).to_have_count(0)
    save(page)
    assert ToolRecord.objects.get(name="shelf_2").config == {
        "table": "films",
        "note": "typed before",
        "writes": False,
        "columns": ["director"],
        "sorted": True,
    }


def test_the_prompt_of_the_class_can_be_taken_as_a_start(admin_page, tools):
    page = admin_page
    page.goto(url("toolrecord_change", tools["greet"].pk))
    page.locator(".field-prompt").get_by_role("button", name="Edit this text").click()
    page.keyboard.type(" Be brief.")
    save(page)
    record = ToolRecord.objects.get(name="greet")
    assert (record.prompt, record.description) == ("Greet someone. Be brief.", "")


def test_rows_inside_a_new_inline_are_added_and_removed(admin_page, tools):
    page = admin_page
    page.goto(url("agent_add"))
    page.locator("#id_name").fill("Helper")
    page.get_by_text("Example conversations", exact=True).click()
    page.get_by_text("Add another Example conversation").click()
    example = page.locator("#examples-0")
    example.get_by_label("The user writes").fill("Greet the visitor.")
    example.get_by_label("The assistant answers").fill("Done.")
    for _ in range(2):
        example.get_by_role("button", name="Add a row").last.click()
    example.get_by_role("button", name="Remove this row").first.click()
    example.get_by_role("combobox", name="Tool").select_option("greet")
    example.get_by_role("button", name="Add a row").first.click()
    example.get_by_role("textbox", name="Name").fill("name")
    example.get_by_role("textbox", name="Value").fill("visitor")
    save(page)
    calls = Agent.objects.get(name="Helper").examples.get().calls
    assert calls == [{"tool": "greet", "arguments": {"name": "visitor"}, "result": None}]


def test_a_write_is_tried_approved_and_undone(admin_page, tools):
    page, group = admin_page, Group.objects.create(name="Night shift")
    page.goto(url("toolrecord_change", tools["rename"].pk))
    page.get_by_role("link", name="Try this tool").click()
    page.get_by_label("Old").fill("Night shift")
    page.get_by_label("New").fill("Day shift")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("ins")).to_have_text("Day")
    assert Group.objects.get(pk=group.pk).name == "Night shift"
    page.get_by_role("button", name="Approve").click()
    page.get_by_role("link", name="See it in the log").click()
    assert Group.objects.get(pk=group.pk).name == "Day shift"
    page.get_by_role("button", name="Undo this call").click()
    expect(page.get_by_text("The change was undone.")).to_be_visible()
    assert Group.objects.get(pk=group.pk).name == "Night shift"


@pytest.mark.parametrize(("style", "theme"), [("plain", "dark"), ("cms", "light")])
def test_our_own_pages_are_accessible(admin_page, tools, superuser, settings, axe, style, theme):
    if style == "plain":
        settings.TEMPLATES = [{**settings.TEMPLATES[0], "DIRS": [DJANGO_TEMPLATES]}]
    agent, group = Agent.objects.create(name="Helper"), Group.objects.create(name="Night shift")
    assign_perm("use_agent", group, agent)
    Run.objects.create(user_name="editor", status="completed", input_tokens=100)
    call = call_tool("rename_group", {"old": "Night shift", "new": "Day shift"}, user=superuser)
    admin_page.emulate_media(color_scheme=theme)
    for address in (
        url("toolrecord_add"),
        url("toolrecord_status"),
        url("agent_grants", agent.pk),
        url("agent_inspect"),
        url("call_change", call.pk),
        url("run_changelist"),
    ):
        admin_page.goto(address)
        assert axe(admin_page, ".aitools-page") == [], address


def test_the_pages_fit_a_phone_in_the_cms_style(admin_page, tools):
    admin_page.set_viewport_size({"width": 400, "height": 800})
    admin_page.goto(url("toolrecord_changelist"))
    buttons = admin_page.locator(".object-tools").bounding_box()
    rows = admin_page.locator("#changelist").bounding_box()
    assert rows["width"] > 300 and rows["y"] >= buttons["y"] + buttons["height"]
    admin_page.goto(url("agent_grants", Agent.objects.create(name="Helper").pk))
    assert admin_page.evaluate("document.documentElement.scrollWidth") == 400
