"""Staff set up tools in a second admin site, a clerk uses them by chat, and every page opens."""

from browsing import Browser, grant, scripted_model
from django.contrib import admin
from django.core.files.uploadedfile import SimpleUploadedFile
from shop.models import Member, Product

from aitools.models import Agent, Call, ToolRecord
from aitools.testing import calls, say


def set_up(staff, clerk):
    restock = ToolRecord.objects.get(name="restock")
    assert not restock.enabled
    staff.post("aitools/toolrecord/", action="enable", _selected_action=restock.pk)
    config = {"config-model": "shop.product", "config-fields": "name", "config-operation": "find"}
    staff.post(
        "aitools/toolrecord/add/", tool_class="admin_model", name="find", enabled="on", **config
    )

    file = SimpleUploadedFile("agents.csv", b"name;tools\nClerk;restock, change_product")
    preview = staff.post("aitools/agent/import/", import_file=file, format="0").context_data
    staff.post("aitools/agent/process_import/", **preview["confirm_form"].initial)
    agent = Agent.objects.get()
    staff.post(f"aitools/agent/{agent.pk}/access/", user=clerk.pk, rights="use_agent")
    assert clerk.email in staff.post("aitools/agent/export/", format="2").text
    return agent


def chat(browser, agent, model):
    lamp = Product.objects.create(name="Lamp")
    rename = {"id": lamp.pk, "values": {"name": "Light"}}
    model.script(calls(("restock", {}), ("change_product", rename)), say("Restocked."))
    run, html = browser.send("Restock, and call the lamp a light.", agent=agent.pk)
    assert (run.status, Product.objects.get().stock) == ("waiting", 0), html
    run, html = browser.approve(run, html)
    assert run.status == "completed" and "Restocked." in html, html
    assert Product.objects.values_list("name", "stock").get() == ("Light", 10)

    renaming = run.calls.get(tool_name="change_product")
    assert "Light" in browser.get(f"aitools-chat/calls/{renaming.pk}/").text
    browser.undo(renaming)
    assert Product.objects.get().name == "Lamp"
    assert "Restocked." in browser.get("aitools-chat/conversation/", id=run.conversation_id).text
    assert str(run.conversation_id) in browser.get("aitools-chat/conversations/").text
    browser.get("aitools-chat/state/")
    browser.get("aitools-chat/prompts/")
    place = browser.get("aitools-chat/location/", path=f"/office/shop/product/{lamp.pk}/change/")
    assert "Lamp" in place.text


def open_every_page(staff):
    """Found in the URLs, so that a new page is opened too."""
    opened = set()
    for model, model_admin in admin.site._registry.items():
        if model._meta.app_label != "aitools":
            continue
        row = model._default_manager.first()
        for pattern in model_admin.get_urls():
            route = str(pattern.pattern).replace("<path:object_id>", str(row.pk) if row else "<>")
            if pattern.name and "<" not in route:
                path = f"{staff.site}aitools/{model._meta.model_name}/{route}"
                response = staff.client.get(path)
                # Some take only a POST or are switched off, and nobody can add to the log.
                assert response.status_code < 500, (path, response.status_code)
                if response.status_code == 200:
                    opened.add(pattern.name.removeprefix("aitools_"))
                    assert staff.site == "/admin/" or '"/admin/' not in response.text, path
    pages = {"toolrecord_status", "toolrecord_change", "agent_change", "agent_grants"}
    assert pages | {"call_changelist", "call_change", "call_export"} <= opened, opened


administrator = Member.objects.create(email="administrator@example.com", is_superuser=True)
clerk = grant(Member.objects.create(email="clerk@example.com"), "use_chat", "change_product")

with scripted_model() as model:
    agent = set_up(Browser(administrator, "/office/"), clerk)
    chat(Browser(clerk, "/office/"), agent, model)
    assert set(Call.objects.values_list("user_name", flat=True)) == {clerk.email}
    for site in ("/admin/", "/office/"):
        open_every_page(Browser(administrator, site))
print("The job is done.")
