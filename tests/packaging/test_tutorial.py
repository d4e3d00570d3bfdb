"""Follows the first tutorial from a built wheel in an empty folder, with the page's own blocks.

The scripted server stands in for the reader's model, and a free port for 8000. The project comes
from the template's rules that django CMS ships, since the template itself is a download.
"""

import re
from contextlib import contextmanager
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from aitools.testing import ScriptedServer, calls, say
from tests.browser.conftest import TIMEOUT_MS, browser  # noqa: F401
from tests.browser.widget import Widget
from tests.cluster.processes import Process, free_port
from tests.packaging.commands import CHECKOUT, environment, run

PAGE = (CHECKOUT / "docs/tutorials/first-change.md").read_text("utf-8")
NEW_PAGE = {"title": "About us", "content": "We are 12 people."}
EDIT = {"resource": "About us", "find": "12 people", "replace": "15 people"}
SHELL = ("bash", "-e", "-c")
ACTIVATE = ". .venv/bin/activate\n"

pytestmark = pytest.mark.timeout(900)


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)\n```", PAGE, re.DOTALL)


def set_up(folder, wheel, model):
    """Returns the variables that the reader's shell is left with."""
    make_site, name_model, _serve = blocks("sh")
    make_site = make_site.replace("path/to/django-aitools", str(wheel))
    # createsuperuser asks for these on a terminal.
    answers = {f"DJANGO_SUPERUSER_{name}": "ann" for name in ("USERNAME", "PASSWORD")}
    make_site += " --noinput --email ann@example.com"
    run(*SHELL, make_site, cwd=folder, PIP_COMPILE="false", **answers)

    with (folder / "mysite/settings.py").open("a") as settings:
        settings.writelines(f"\n{code}\n" for code in blocks("python"))

    model.script(calls(("get_code", {})), lambda body: say(body["messages"][-1]["content"]))
    name_model = name_model.replace("your key", model.api_key)
    report = run(*SHELL, ACTIVATE + name_model, cwd=folder, OPENAI_BASE_URL=model.url)
    assert "it called a tool and used the result" in report and "(aitools" not in report
    return {"OPENAI_BASE_URL": model.url, **dict(re.findall(r'export (\w+)="(.*)"', name_model))}


@contextmanager
def serving(folder, variables):
    port = free_port()
    command = [*SHELL, f"{ACTIVATE}{blocks('sh')[-1]} {port}"]
    env = environment(PYTHONUNBUFFERED="1", **variables)
    with Process(command, folder / "runserver.log", "CONTROL-C", cwd=folder, env=env) as server:
        server.wait_until_ready()
        yield f"http://127.0.0.1:{port}"


def make_agent(page):
    page.goto("/admin/")
    page.get_by_label("Username").fill("ann")
    page.get_by_label("Password").fill("ann")
    page.get_by_role("button", name="Log in").click()
    page.locator("#content-main").get_by_role("link", name="Agents", exact=True).click()
    page.locator("#content-main").get_by_role("link", name="Add agent").click()
    page.locator("#id_name").fill("Editor")
    for group in re.findall(r"\*\*(\w+ content)\*\*", PAGE):
        page.get_by_text("Add another Attached tool group").click()
        page.locator("select[name$='-group']:visible").last.select_option(label=group)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".messagelist .success")).to_be_visible()


def test_the_first_tutorial(wheel, tmp_path, browser):  # noqa: F811
    create, change = blocks("text")
    with ScriptedServer() as model, serving(tmp_path, set_up(tmp_path, wheel, model)) as site:
        page = browser.new_page(base_url=site)
        page.set_default_timeout(TIMEOUT_MS)
        # The template's pages load Bootstrap from a CDN.
        page.route(lambda url: not url.startswith(site), lambda route: route.abort())
        make_agent(page)

        model.script(calls(("create_resource", {"resources": [NEW_PAGE]})), say("Created."))
        widget = Widget(page)
        page.get_by_role("button", name="Assistant").click()
        widget.ask(create, "waiting")
        widget.button("Approve").click()
        widget.shows("Created.")
        widget.receipt.get_by_role("link", name="Open draft").click()
        expect(page.locator("[contenteditable]")).to_have_text("We are 12 people.")
        widget.shows("Created.")

        model.script(calls(("edit_resource", EDIT)), say("Changed."))
        widget.ask(change, "waiting")
        expect(widget.card.locator("del").first).to_have_text("12")
        widget.button("Approve").click()
        expect(page.locator("[contenteditable]")).to_have_text("We are 15 people.")
        widget.shows("Changed.")

        widget.button("Publish").last.click()
        expect(widget.card).to_contain_text("Goes live")
        widget.button("Approve all").click()
        expect(widget.button("Undo")).to_have_count(3)
        with urlopen(f"{site}/about-us/") as answer:
            assert "We are 15 people." in answer.read().decode()
    assert model.violations == []
