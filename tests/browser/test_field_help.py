"""The button beside a field, in the forms that editors use."""

import threading

import pytest
from cms.models import PageContent
from cms.toolbar.utils import get_object_edit_url
from django.contrib.auth import get_user_model
from djangocms_stories.models import PostContent
from playwright.sync_api import expect

from aitools.models import HelpedField
from aitools.testing.scripted_server import fail, hold, say
from tests.field_help.forms import change_url, filer_image, help_with, told
from tests.testapp.models import Product


@pytest.fixture
def editor(transactional_db, example_site, log_in):
    HelpedField.objects.update(enabled=True)
    log_in(user := get_user_model().objects.get(username="editor"))
    return user


@pytest.fixture
def product_form(page, log_in, superuser):
    help_with("testapp.product", "text")
    log_in(superuser)
    product = Product.objects.create(name="Oak", slug="oak", price=1, text="A tabel of oak.")
    page.goto(change_url(product))
    return page


def button(page, name):
    return page.get_by_role("button", name=name)


def test_a_plain_model_by_keyboard_alone(product_form, model, axe):
    page, keys = product_form, product_form.keyboard
    model.script(say("A table of oak.\nOiled."))
    page.locator("#id_text").focus()
    keys.press("Tab")
    expect(button(page, "Writing help: Text")).to_be_focused()
    field, beside = page.locator("#id_text"), button(page, "Writing help: Text")
    assert abs(field.bounding_box()["y"] - beside.bounding_box()["y"]) < 10
    for key in ("Enter", "Tab", "Tab", "Tab", "Tab"):
        keys.press(key)
    expect(button(page, "Fix spelling")).to_be_focused()
    keys.press("Enter")
    expect(button(page, "Put it in the field")).to_be_focused()
    expect(page.locator("aitools-field-help del")).to_have_text("tabel")
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        assert axe(page, "aitools-field-help") == []
    keys.press("Enter")
    expect(page.locator("#id_text")).to_be_focused()
    expect(page.locator("#id_text")).to_have_value("A table of oak.\nOiled.")
    assert Product.objects.get().text == "A tabel of oak."
    keys.press("Control+z")
    expect(page.locator("#id_text")).to_have_value("A tabel of oak.")
    keys.press("Control+Shift+z")
    page.locator("[name=_save]").press("Enter")
    expect(page.locator(".messagelist")).to_contain_text("changed successfully")
    assert Product.objects.get().text == "A table of oak.\r\nOiled."


def test_nothing_typed_is_lost(product_form, model, context):
    page, release = product_form, threading.Event()
    model.script(fail(401, "Wrong key"), hold("Ein", release, " Tisch."))
    button(page, "Writing help: Text").click()
    status = page.locator("aitools-field-help").get_by_role("status")
    button(page, "Shorten").click()
    expect(status).to_contain_text("administrator")

    page.get_by_label("Translate into").select_option("de")
    button(page, "Translate").click()
    expect(status).to_have_text("Writing…")
    page.locator("#id_text").fill("Typed meanwhile")
    release.set()
    expect(button(page, "Put it in the field")).to_be_visible()
    expect(page.locator("#id_text")).to_be_focused()
    assert "Write in German" in told(model)[0]
    button(page, "Put it in the field").click()
    expect(status).to_contain_text("has changed since")

    context.clear_cookies()
    button(page, "Shorten").click()
    expect(status).to_contain_text("still logged in")
    expect(page.locator("#id_text")).to_have_value("Typed meanwhile")


def test_the_page_settings_dialog(page, editor, model):
    live = PageContent.objects.get(title="About us")
    draft = live.versions.get().copy(editor).content
    text = "Meet the 12 people who design and build our furniture, and see how the workshop began."
    model.script(say(text))
    # Django answers a save in the CMS's dialog with a script that fails without an opener window.
    page.route("**/popup_response.js", lambda route: route.abort())
    page.goto(get_object_edit_url(draft))
    page.locator(".cms-toolbar").get_by_role("link", name="Page", exact=True).click()
    page.get_by_role("link", name="Page settings").click()
    dialog = page.frame_locator(".cms-modal-frame iframe")
    toggle = button(dialog, "Writing help: Description")
    toggle.press("Enter")
    page.keyboard.press("Escape")
    expect(toggle).to_be_focused()
    expect(toggle).to_have_attribute("aria-expanded", "false")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(button(dialog, "Put it in the field")).to_be_focused()
    expect(button(dialog, "Put it in the field")).to_be_in_viewport(ratio=1)
    assert "12 people" in told(model)[1].replace("\xa0", " ")
    page.keyboard.press("Enter")
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.locator(".cms-modal-buttons").get_by_text("Save", exact=True).click()
    assert PageContent.admin_manager.get(pk=draft.pk).meta_description == text


def test_a_posts_abstract_in_its_editor(page, editor, model):
    live = PostContent.objects.filter(language="en").first()
    draft = live.versions.get().copy(editor).content
    model.script(say("All about oak & ash."), say("<p>Oak &amp; ash.</p>"))
    page.goto(change_url(live.post) + "?language=en")
    abstract = page.locator("#id_content__abstract_editor .tiptap")
    for prompt, text in [("Write the abstract", "All about oak & ash."), ("Shorten", "Oak & ash.")]:
        button(page, "Writing help: Abstract").press("Enter")
        button(page, prompt).press("Enter")
        expect(button(page, "Put it in the field")).to_be_focused()
        page.keyboard.press("Enter")
        expect(abstract).to_have_text(text)
        expect(abstract).to_be_focused()
    assert told(model)[1] == "<p>All about oak &amp; ash.</p>"
    page.locator("[name=_continue]").first.click()
    expect(page.locator(".messagelist")).to_contain_text("changed successfully")
    assert PostContent.admin_manager.get(pk=draft.pk).abstract == "<p>Oak &amp; ash.</p>"


def test_filers_alt_text(page, log_in, superuser, model, configure):
    configure(PROVIDERS={"default": model.provider_settings(IMAGES=True)})
    HelpedField.objects.update(enabled=True)
    log_in(superuser)
    model.script(say("An olive green table top."))
    page.goto(change_url(image := filer_image(superuser)))
    button(page, "Writing help: Default alt text").press("Enter")
    page.keyboard.press("Enter")
    expect(button(page, "Put it in the field")).to_be_focused()
    page.keyboard.press("Enter")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    image.refresh_from_db()
    assert image.default_alt_text == "An olive green table top."
