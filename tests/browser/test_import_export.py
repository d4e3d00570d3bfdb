import json

from playwright.sync_api import expect

from aitools.models import Agent, ToolRecord
from tests.testapp.models import Product


def upload(page, text):
    file = {"name": "agents.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("File to import").set_input_files(file)
    page.get_by_role("button", name="Submit").click()


def test_an_import_from_a_mistake_to_its_export(page, log_in, superuser):
    Agent.objects.create(name="Editor", prompt="Edit pages. Keep the house style.")
    log_in(superuser)
    page.goto("/en/admin/aitools/agent/")
    page.get_by_role("link", name="Import").click()

    upload(page, "Name;Enabled\nEditor;perhaps")
    expect(page.get_by_text("Row 2, column enabled: “perhaps” is neither")).to_be_visible()

    upload(
        page,
        "Name;Prompt;Tools\nEditor;Edit chunks. Keep the house style.;\nReader;Read.;get_resources",
    )
    expect(page.get_by_text("1 new, 1 changed, 0 unchanged")).to_be_visible()
    expect(page.locator(".aitools-import ins").first).to_contain_text("chunk")
    page.get_by_role("button", name="Confirm import").click()

    page.get_by_role("link", name="Export").click()
    page.get_by_label("Format").select_option(label="json")
    with page.expect_download() as download:
        page.get_by_role("button", name="Submit").click()
    _editor, reader = json.loads(download.value.path().read_text())
    assert reader["tools"] == [{"name": "get_resources"}]


def test_picking_a_model_and_its_fields_gives_four_tools(page, log_in, superuser):
    log_in(superuser)
    page.goto("/en/admin/aitools/toolrecord/add/?tool_class=admin_model")
    page.locator("#id_name").fill("find_product")
    page.locator("#id_config-model").select_option(Product._meta.label_lower)
    page.get_by_role("checkbox", name="Price").check()
    expect(page.get_by_role("checkbox", name="Supplier password")).to_have_count(0)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("“change_product” was added with it.")).to_be_visible()
    records = ToolRecord.objects.filter(name__endswith="_product")
    assert [record.config["fields"] for record in records] == [["price"]] * 4
