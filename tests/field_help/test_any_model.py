import json

import pytest
from django import forms
from django.test import Client
from django.urls import reverse
from guardian.shortcuts import assign_perm

from aitools.field_help.markup import adds_markup
from aitools.field_help.ready import add_ready_records
from aitools.models import Agent, Call, FieldPrompt, HelpedField, HouseStyle, Quota
from aitools.testing import fail, say
from tests.field_help.forms import ask, change_url, filer_image, help_with, told
from tests.testapp.admin import ProductForm
from tests.testapp.models import Order, Product

SCRIPT = "aitools/field_help/"


@pytest.fixture
def ann(make_user, client):
    user = make_user("ann", "aitools.use_chat", "testapp.change_product", "testapp.change_order")
    client.force_login(user)
    return user


@pytest.fixture
def product(ann):
    help_with("testapp.product", "name")
    help_with("testapp.product", "text")
    return Product.objects.create(name="Oak table", slug="oak", price=1, saved_by="Saver")


@pytest.fixture
def url(product):
    return change_url(product)


def test_a_suggestion_is_shown_logged_and_not_saved(client, model, product, url):
    HouseStyle.objects.create(language="en", rules="Use British spelling.")
    model.script(say("Oak <b>table</b>\nlarge"))
    answer = ask(client, url, "name", "Fix", name="Oak tabel")
    assert answer["value"] == "Oak <b>table</b> large"
    assert "tabel</del>" in answer["html"]
    assert "<b>" not in answer["html"]
    assert "22 of 50 characters" in answer["html"]
    system, text = told(model)
    assert text == "Oak tabel"
    for part in ("Correct spelling", "at most 50 characters", "Use British spelling."):
        assert part in system
    call = Call.objects.get()
    assert (call.tool_name, call.source, call.user_name) == ("field_help", "field", "ann")
    assert Product.objects.get().name == "Oak table"


@pytest.mark.parametrize(
    ("text", "answer", "value"),
    [
        ("Oak tabel", '"Oak table"', "Oak table"),
        ("Eichentish", "„Eichentisch“", "Eichentisch"),
        ('"Grate work"', '"Great work"', '"Great work"'),
        ("Oak or Asch", '"Oak" or "Ash"', '"Oak" or "Ash"'),
    ],
)
def test_quotation_marks_that_the_model_adds_are_dropped(client, model, url, text, answer, value):
    model.script(say(answer))
    assert ask(client, url, "name", "Fix", name=text)["value"] == value


def test_it_writes_from_what_the_form_shows_and_no_secret(client, model, url):
    model.script(say("A fine table."))
    hidden = {"supplier_password": "hunter2", "door_code": "4711", "saved_by": "X", "sold": "9"}
    ask(client, url, "text", "Write the desc", name="Ash table", text="Old", **hidden)
    assert told(model)[1] == "Name: Ash table"


@pytest.mark.parametrize("long", ["x" * 51, "😀" * 26])
def test_a_text_that_is_too_long_is_asked_for_again_and_never_cut(client, model, url, long):
    model.script(say(long), say("x" * 50), say(long), say(long))
    assert ask(client, url, "name", "Shorten", name="Oak")["value"] == "x" * 50
    assert "Be much shorter" in told(model)[0]
    assert "longer than the field's 50" in ask(client, url, "name", "Shorten", name="Oak")["error"]


def test_a_translation_carries_the_glossary_and_is_checked(client, model, url):
    HouseStyle.objects.create(language="de").terms.create(term="table", translation="Tisch")
    model.script(say("Eichentafel"))
    answer = ask(client, url, "name", "Translate", "de", name="Oak table")
    assert "The glossary asks for “Tisch”" in answer["html"]
    assert "Write in German (de)." in told(model)[0]
    assert '"table": write "Tisch"' in told(model)[0]


@pytest.mark.parametrize(
    ("field", "prompt", "more", "error"),
    [
        ("name", "Shorten", {"name": " "}, "Write something"),
        ("name", "Shorten", {"name": "x" * 40_000}, "longer than"),
        ("name", "Translate", {"name": "Oak", "language": "xx"}, "Choose a language"),
        ("name", "Write the title", {}, "no text to write from"),
        ("name", "Describe the picture", {}, "no longer offered"),
        ("slug", "Shorten", {"slug": "oak"}, "no longer offered"),
        ("door_code", "Shorten", {"door_code": "4711"}, "no longer offered"),
        ("supplier_password", "Shorten", {"supplier_password": "a"}, "no longer offered"),
    ],
)
def test_bad_input_asks_no_model(client, model, url, field, prompt, more, error):
    help_with("testapp.product", field)
    assert error in ask(client, url, field, prompt, **more)["error"]
    assert model.requests == []


@pytest.mark.parametrize("state", ["shipped", "hidden", "discreet", "a colleague's"])
def test_only_what_the_user_may_change_gets_help(client, model, ann, superuser, product, state):
    help_with("testapp.order", "note")
    clerk = superuser if "colleague" in state else ann
    url = change_url(Order.objects.create(product=product, clerk=clerk, state=state[:10]))
    assert SCRIPT not in client.get(url).text
    assert "error" in ask(client, url, "note", "Shorten", note="A note")
    assert model.requests == []


def test_only_a_form_is_ever_opened(client, model, product, url):
    pages = ["", "/nowhere/", "//example.com" + url, "/en/admin/logout/", "/en/admin/\x00/"]
    pages += [url.replace("change/", "delete/"), url.replace(f"/{product.pk}/", "/x/")]
    for page in [*pages, reverse("admin:testapp_product_add")]:
        assert "may not change" in ask(client, page, "name", "Shorten", name="Oak")["error"]


def test_it_helps_on_the_add_page(admin_client, model, product):
    model.script(say("Ash"))
    url = reverse("admin:testapp_product_add") + "?_popup=1"
    assert SCRIPT in admin_client.get(url).text
    assert ask(admin_client, url, "name", "Shorten", name="Ash tree")["value"] == "Ash"


def test_other_pages_and_users_load_nothing(client, ann, url, configure):
    def is_loaded(page=url):
        return SCRIPT in client.get(page).text

    assert is_loaded()
    assert not is_loaded(reverse("admin:testapp_product_changelist"))
    configure(DISABLED_TOOLS=["field_help"])
    assert not is_loaded()
    configure(DISABLED_TOOLS=[])
    HelpedField.objects.update(enabled=False)
    assert not is_loaded()
    HelpedField.objects.update(enabled=True, agent=(agent := Agent.objects.create(name="Writer")))
    assert not is_loaded()
    assign_perm("aitools.use_agent", ann, agent)
    assert is_loaded()
    ann.user_permissions.remove(ann.user_permissions.get(codename="use_chat"))
    assert not is_loaded()
    assert "permission" in ask(client, url, "name", "Shorten", name="Oak")["error"]


def test_the_chats_limits_apply(client, model, ann, url, configure):
    def error():
        return ask(client, url, "name", "Shorten", name="Oak table").get("error")

    model.script(fail(401, "Wrong key"), say("Oak"))
    assert "administrator" in error()
    assert error() is None
    Quota.objects.create(user=ann, daily_tokens=1)
    assert "quota" in error()
    configure(MESSAGES_PER_MINUTE=2)
    assert "too many" in error()


def test_it_needs_the_csrf_token(ann):
    (strict := Client(enforce_csrf_checks=True)).force_login(ann)
    assert strict.post(reverse("admin:aitools_field_help")).status_code == 403


def test_the_picture_of_an_image_field(client, model, ann, product, url, configure, monkeypatch):
    configure(PROVIDERS={"default": model.provider_settings(IMAGES=True)})
    monkeypatch.setitem(ProductForm.declared_fields, "sheet", forms.ImageField(required=False))
    product.sheet.save("table.jpg", filer_image(ann).file)
    model.script(say("An olive square."))
    assert ask(client, url, "text", "Describe")["value"] == "An olive square."
    assert "data:image/jpeg" in json.dumps(told(model)[1])
    product.sheet.storage.delete(product.sheet.name)
    assert "file is missing" in ask(client, url, "text", "Describe")["error"]


@pytest.mark.parametrize(
    ("answer", "adds"),
    [
        ('<p>See <strong>us</strong> <a href="/a">here</a></p>', False),
        ("<p>1 &lt; 2</p>", False),
        ('<p><a href="/b">here</a></p>', True),
        ('<p onclick="x()">Hi</p>', True),
        ('<img src="/a">', True),
        ("<script>x()</script>", True),
        ("<!--><img src=x>-->", True),
    ],
)
def test_added_markup(answer, adds):
    assert adds_markup('<p><a href="/a">Go</a></p>', answer) is adds


def test_ready_records_start_off_and_are_made_once():
    records = HelpedField.objects.filter(enabled=False)
    assert records.count() == HelpedField.objects.count() == 6
    assert {record.prompts.count() for record in records} == {4}
    records.delete()
    FieldPrompt.objects.filter(title="Shorten").update(title="Trim")
    add_ready_records("default")
    assert not HelpedField.objects.exists()
    assert not FieldPrompt.objects.filter(title="Shorten").exists()


def test_staff_choose_a_field_in_the_admin(admin_client):
    url = reverse("admin:aitools_helpedfield_add")
    page = admin_client.get(url).text
    for offered in ["testapp.product.text", *map(str, HelpedField.objects.all())]:
        assert f'value="{offered}"' in page
    for left_out in ("slug", "price", "size", "supplier_password", "door_code", "saved_by"):
        assert f'value="testapp.product.{left_out}"' not in page
    assert 'value="aitools.call.' not in page
    data = {"field": "testapp.product.text", "prompts": FieldPrompt.objects.first().pk}
    assert admin_client.post(url, data).status_code == 302
    assert "already has a record" in admin_client.post(url, data).text
    record = HelpedField.objects.get(model="testapp.product", name="text")
    assert admin_client.post(change_url(record), data | {"enabled": "on"}).status_code == 302
    HelpedField.objects.create(model="gone.model", name="text")
    listed = admin_client.get(reverse("admin:aitools_helpedfield_changelist")).text
    for name in ("Product: Text", "Post: Abstract", "gone.model.text"):
        assert name in listed
