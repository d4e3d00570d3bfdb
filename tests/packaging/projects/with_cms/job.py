"""An editor changes a published page by chat."""

from browsing import Browser, grant, scripted_model
from cms.api import add_plugin, create_page
from django.contrib.auth.models import User
from django.core.cache import cache
from django.test import Client
from djangocms_text.models import Text
from djangocms_versioning.models import Version

from aitools.models import Agent, ToolRecord
from aitools.testing import calls, say


def texts():
    return {
        version.state: Text.objects.get(placeholder__in=version.content.placeholders.all()).body
        for version in Version.objects.all()
    }


author = User.objects.create_superuser("administrator")
create_page("About us", "page.html", "en", created_by=author)
version = Version.objects.get()
slot = version.content.rescan_placeholders()["content"]
add_plugin(slot, "TextPlugin", "en", body="<p>We are 12 people.</p>")
version.publish(author)

agent = Agent.objects.create(name="Editor")
for tool in ToolRecord.objects.filter(name__in=["get_resource_detail", "edit_resource"]):
    agent.attachments.create(tool=tool)
editor = User.objects.create_user("editor", is_staff=True)
browser = Browser(grant(editor, "use_chat", "use_agent", "change_page", "change_text"), "/admin/")

with scripted_model() as model:
    model.script(
        calls(("get_resource_detail", {"resources": ["About us"]})),
        calls(("edit_resource", {"resource": "About us", "find": "12", "replace": "15"})),
        say("The draft now says 15."),
    )
    run, html = browser.send("On About us, change 12 people to 15 people.", agent=agent.pk)
    assert run.status == "waiting", html
    assert "We are 12 people." in model.requests[1]["messages"][-1]["content"]
    assert "<del" in html and "<ins" in html
    assert texts() == {"published": "<p>We are 12 people.</p>"}

    run, html = browser.approve(run, html)
    assert run.status == "completed" and "The draft now says 15." in html, html

assert texts() == {"published": "<p>We are 12 people.</p>", "draft": "<p>We are 15 people.</p>"}
cache.clear()
assert "We are 12 people." in Client(headers={"host": "localhost"}).get("/about-us/").text
print("The job is done.")
