import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.db import connection, models
from django.test.utils import CaptureQueriesContext
from django.urls import path

from aitools import ToolError
from aitools.api import ask, call_tool, decide, undo
from aitools.builtin.admin_model.pickable import admins_by_model, pickable_fields
from aitools.builtin.admin_model.tool import AdminModel
from aitools.builtin.admin_model.values import require_in_range
from aitools.calls.config import config_errors
from aitools.calls.visibility import may_see_call
from aitools.models import ToolRecord
from aitools.testing import calls, say
from tests.testapp.models import Brand, Order, Product, Tag

PICKED = [
    "name",
    "text",
    "price",
    "size",
    "on_sale",
    "released",
    "details",
    "brand",
    "tags",
    "sold",
]
RELEASED = datetime(2030, 1, 31, 12, 30, 15, 123456, tzinfo=UTC)

second_site = admin.AdminSite(name="second")
second_site.register(Brand)
urlpatterns = [path("second/", second_site.urls)]


def add_tools(model, fields):
    first = AdminModel({"model": model, "fields": fields})
    configs = {f"find_{model.split('.')[1]}": first.config}
    configs |= {suggestion.name: suggestion.config for suggestion in first.companions()}
    for name, config in configs.items():
        ToolRecord.objects.update_or_create(
            name=name,
            defaults={
                "tool_class": "admin_model",
                "config": config,
                "enabled": True,
                "is_default": True,
            },
        )
    return list(configs)


@pytest.fixture
def clerk(make_user):
    rights = [f"testapp.{a}_{m}" for a in ("add", "change", "delete") for m in ("product", "order")]
    return make_user("clerk", "aitools.use_chat", *rights)


@pytest.fixture
def lamp(db):
    add_tools("testapp.product", PICKED)
    add_tools("testapp.order", ["product", "note", "state"])
    Tag.objects.bulk_create([Tag("new"), Tag("brass")])
    lamp = Product.objects.create(
        name="Lamp",
        slug="lamp",
        text="  A desk lamp.\r\n",
        price=30,
        cost=Decimal("17.77"),
        released=RELEASED,
        details={"watts": 40},
        sheet="sheets/gone.pdf",
        brand=Brand.objects.create(name="Lumen"),
        supplier_password="hunter2",
        door_code="4711",
    )
    lamp.tags.set(["brass"])
    return lamp


@pytest.fixture
def use(clerk):
    return lambda tool, **arguments: call_tool(tool, arguments, user=clerk)


def state_of(product):
    values = Product.objects.filter(pk=product.pk).values().get()
    return values | {"tags": sorted(product.tags.values_list("pk", flat=True)), "saved_by": ""}


def names(call):
    assert call.status == "succeeded", call.result
    return [row["name"] for row in call.result["rows"]]


class TestPicking:
    def test_secrets_and_rights_are_not_among_the_fields(self):
        assert {"name", "cost"} <= pickable_fields("testapp.product").keys()
        assert not {"supplier_password", "door_code"} & pickable_fields("testapp.product").keys()
        assert "email" in pickable_fields("auth.user")
        assert not {"password", "groups", "user_permissions"} & pickable_fields("auth.user").keys()

    def test_our_records_and_those_of_rights_are_not_among_the_models(self):
        offered = admins_by_model().keys()
        assert "testapp.product" in offered
        assert not {"testapp.callreport", "auth.group"} & offered
        assert not [label for label in offered if label.startswith(("aitools", "cms."))]

    @pytest.mark.parametrize(
        ("config", "option"),
        [
            ({"model": "auth.user", "fields": ["password"]}, "fields.0"),
            ({"model": "aitools.call", "fields": ["arguments"]}, "model"),
            ({"model": "auth.user", "fields": ["email"], "operation": "change"}, "operation"),
        ],
    )
    def test_such_a_config_is_refused(self, config, option):
        assert option in config_errors(AdminModel, config)

    def test_a_stored_config_that_names_a_password_reads_none(self, lamp, use):
        add_tools("testapp.product", ["name", "supplier_password"])
        assert "hunter2" not in use("read_product", id=lamp.pk).result_json

    def test_accounts_get_no_tools_that_write(self, db):
        assert add_tools("auth.user", ["email"]) == ["find_user", "read_user"]

    @pytest.mark.urls(__name__)
    def test_only_admin_sites_with_urls_count(self, lamp, superuser):
        assert list(admins_by_model()) == ["testapp.brand"]
        add_tools("testapp.brand", ["name"])
        call = call_tool("read_brand", {"id": lamp.brand_id}, user=superuser)
        assert call.result["url"] == f"/second/testapp/brand/{lamp.brand_id}/change/"


class TestReading:
    @pytest.fixture
    def shelf(self, lamp):
        Product.objects.create(name="Chair", price=80, cost=1, text="Oak", on_sale=False)
        Product.objects.create(name="Desk", price=200, cost=2, text="Oak top", size="l")

    def test_read_gives_the_picked_fields_and_nothing_else(self, lamp, use):
        assert use("read_product", id=lamp.pk).result["row"] == {
            "id": lamp.pk,
            "name": "Lamp",
            "text": "  A desk lamp.\r\n",
            "price": "30.00",
            "size": "",
            "on_sale": True,
            "released": "2030-01-31T12:30:15.123456+00:00",
            "details": {"watts": 40},
            "sold": 0,
            "brand": {"id": lamp.brand_id, "name": "Lumen"},
            "tags": [{"id": "brass", "name": "Brass"}],
        }

    @pytest.mark.parametrize(
        ("field", "test", "value", "expected"),
        [
            ("name", "is", "lamp", ["Lamp"]),
            ("price", "above", 80, ["Desk"]),
            ("price", "at_least", "80", ["Chair", "Desk"]),
            ("price", "below", 80, ["Lamp"]),
            ("price", "at_most", 80.0, ["Lamp", "Chair"]),
            ("text", "contains", "TOP", ["Desk"]),
            ("on_sale", "is", False, ["Chair"]),
            ("on_sale", "is", "false", ["Chair"]),
            ("size", "is_not", None, ["Desk"]),
            ("brand", "is", None, ["Chair", "Desk"]),
            ("tags", "is", "brass", ["Lamp"]),
            ("tags", "is_not", "brass", ["Chair", "Desk"]),
            ("released", "is", "2030-01-31", ["Lamp"]),
            ("released", "is", "2030-01-31T12:30:15.123456", ["Lamp"]),
            ("sold", "is", 10**30, []),
        ],
    )
    def test_filters(self, shelf, use, field, test, value, expected):
        call = use("find_product", filters=[{"field": field, "test": test, "value": value}])
        assert (names(call), call.result["total"]) == (expected, len(expected))

    def test_query_and_sort(self, shelf, use):
        assert names(use("find_product", query="oak", sort="-price")) == ["Desk", "Chair"]
        assert names(use("find_product", query="oak top")) == ["Desk"]

    def test_a_value_of_the_wrong_type_names_its_field(self, lamp, use):
        call = use("find_product", filters=[{"field": "price", "value": "cheap"}])
        assert (call.status, call.result["field"]) == ("failed", "price")

    def test_a_field_that_was_not_picked_decides_nothing(self, shelf, use):
        # The admin searches and orders by cost, and the rows' names hold it.
        assert names(use("find_product", query="17.77")) == []
        everything = use("find_product")
        assert names(everything) == ["Lamp", "Chair", "Desk"]
        assert "17.77" not in everything.result_json
        assert use("find_product", sort="cost").status == "failed"
        for field in ("cost", "brand__name", "supplier_password"):
            assert use("find_product", filters=[{"field": field, "value": 1}]).status == "failed"

    def test_pages_cover_every_row_within_the_size_of_a_result(self, lamp, use, configure):
        configure(MAX_RESULT_SIZE=3000)
        Product.objects.bulk_create(Product(name=n, price=1, text="x" * 900) for n in range(25))
        found, offset = [], 0
        while offset is not None:
            call = use("find_product", offset=offset)
            found += names(call)
            offset = call.result.get("next_offset")
        assert found == ["Lamp", *map(str, range(25))]

    def test_a_long_text_is_read_in_parts(self, lamp, use):
        text = " ".join(map(str, range(6000)))
        Product.objects.update(text=text)
        read, offset = "", 0
        while offset is not None:
            result = use("read_product", id=lamp.pk, offset=offset).result
            read, offset = read + result["row"]["text"], result.get("next_offset")
        assert read == text

    def test_queries_do_not_grow_with_the_rows(self, lamp, use):
        def count():
            with CaptureQueriesContext(connection) as queries:
                use("find_product")
            return len(queries)

        count()
        few = count()
        Product.objects.bulk_create(Product(name=n, price=1, brand=lamp.brand) for n in range(15))
        assert count() == few


class TestTheAdminsRules:
    def test_each_operation_needs_its_permission(self, lamp, make_user):
        viewer = make_user("viewer", "testapp.view_product")
        outsider = make_user("outsider", "testapp.view_product", is_staff=False)
        change = {"id": lamp.pk, "values": {"price": 40}}
        assert call_tool("find_product", {}, user=viewer).status == "succeeded"
        assert call_tool("find_product", {}, user=outsider).status == "denied"
        assert call_tool("find_order", {}, user=viewer).status == "denied"
        assert call_tool("change_product", change, user=viewer).status == "denied"
        new = {"values": {"name": "Desk", "price": 1}}
        assert call_tool("create_product", new, user=viewer).status == "denied"

    def test_rows_that_the_admin_hides_are_like_rows_that_do_not_exist(
        self, lamp, use, clerk, superuser
    ):
        own = Order.objects.create(product=lamp, clerk=clerk)
        others = Order.objects.create(product=lamp, clerk=superuser)
        hidden = Order.objects.create(product=lamp, clerk=clerk, state="hidden")
        found = use("find_order").result
        assert [row["id"] for row in found["rows"]] == [own.pk]
        assert "total" not in found
        for tool, more in [("read_order", {}), ("change_order", {"values": {"note": "x"}})]:
            answers = {
                use(tool, id=pk, **more).result_json for pk in (others.pk, hidden.pk, 0, "x")
            }
            assert len(answers) == 1 and "no order" in answers.pop()

    def test_a_field_hidden_on_one_row_is_not_read_searched_or_shown_in_the_log(
        self, lamp, use, clerk, superuser
    ):
        order = Order.objects.create(product=lamp, clerk=clerk, state="discreet", note="gift")
        assert "note" not in use("read_order", id=order.pk).result["row"]
        assert use("find_order", query="gift").result["rows"] == []
        assert use("find_order", filters=[{"field": "note", "value": "gift"}]).result["rows"] == []
        call = call_tool("read_order", {"id": order.pk}, user=superuser)
        assert "gift" in call.result_json and not may_see_call(call, clerk)
        Order.objects.update(state="open")
        assert may_see_call(call, clerk)

    @pytest.mark.parametrize(("state", "field"), [("shipped", "note"), ("paid", "product")])
    def test_what_is_read_only_on_a_row_cannot_be_set(self, lamp, use, clerk, state, field):
        order = Order.objects.create(product=lamp, clerk=clerk, state=state)
        desk = Product.objects.create(name="Desk", price=1)
        assert use("change_order", id=order.pk, values={field: str(desk.pk)}).status == "denied"
        assert Order.objects.values_list("note", "product").get() == ("", lamp.pk)

    @pytest.mark.parametrize(
        ("values", "said"),
        [
            ({}, "minProperties"),
            ({"sold": 5}, "values.sold"),
            ({"cost": 0}, "values.cost"),
            ({"price": 10}, "at a loss"),
            ({"price": "30.123"}, "decimal places"),
            ({"name": ""}, "required"),
            ({"released": "soon"}, "invalid format"),
            ({"brand": "Retired"}, "Lumen"),
            ({"tags": ["new", "nonesuch"]}, "choices"),
            ({"price": 30}, "Nothing would change"),
        ],
    )
    def test_what_the_form_refuses(self, lamp, use, values, said):
        Brand.objects.create(name="Retired", active=False)
        before = state_of(lamp)
        call = use("change_product", id=lamp.pk, values=values)
        assert call.status == "failed" and said in call.result_json
        assert state_of(lamp) == before

    def test_the_error_of_a_field_that_was_not_picked_does_not_quote_it(self, lamp, use):
        add_tools("testapp.product", ["name"])
        Product.objects.update(size="§")
        call = use("change_product", id=lamp.pk, values={"name": "Light"})
        assert "size" in call.result["fields"]
        assert "§" not in json.dumps(call.result, ensure_ascii=False)


class TestChanging:
    @pytest.mark.parametrize(
        ("values", "stored"),
        [
            ({"name": "Lux(tm)"}, {"name": "Lux™"}),
            ({"price": 35.5}, {"price": Decimal("35.50")}),
            ({"size": "s"}, {"size": "s"}),
            ({"on_sale": False}, {"on_sale": False}),
            ({"text": "Bright."}, {"text": "Bright."}),
            ({"details": {"watts": [60]}}, {"details": {"watts": [60]}}),
            ({"brand": None}, {"brand_id": None}),
            ({"tags": ["New", "brass"]}, {"tags": ["brass", "new"]}),
            ({"tags": []}, {"tags": []}),
            (
                {"released": "2031-02-01T10:00+02:00"},
                {"released": datetime(2031, 2, 1, 8, tzinfo=UTC)},
            ),
        ],
    )
    def test_one_field_changes_and_undo_brings_it_back(self, lamp, use, clerk, values, stored):
        before = state_of(lamp)
        call = use("change_product", id=lamp.pk, values=values)
        assert call.status == "succeeded", call.result
        assert state_of(lamp) == before | stored
        undo(call, user=clerk)
        assert state_of(lamp) == before

    def test_it_saves_through_the_admin_and_into_its_history(self, lamp, use):
        use("change_product", id=lamp.pk, values={"price": 40})
        assert Product.objects.get().saved_by == "clerk"
        assert LogEntry.objects.get().get_change_message() == "Changed Price."

    def test_a_chat_shows_the_difference_and_waits(self, lamp, clerk, model):
        model.script(
            calls(
                ("change_product", {"id": lamp.pk, "values": {"price": 35}}),
                ("change_product", {"id": lamp.pk, "values": {"name": "Light"}}),
            ),
            say("Done."),
        )
        run = ask("Raise the price.", user=clerk)
        (change,) = run.calls.order_by("pk")[0].get_preview()
        assert (run.status, change.before, change.after) == ("waiting", "30.00", "35.00")
        assert Product.objects.get().price == 30
        assert decide(run, user=clerk, approve=True).status == "completed"
        assert Product.objects.values_list("name", "price").get() == ("Light", 35)
        assert "17.77" not in json.dumps(model.requests)

    def test_a_colleagues_edit_is_neither_overwritten_nor_undone(self, lamp, use, clerk, model):
        model.script(
            calls(("change_product", {"id": lamp.pk, "values": {"price": 35}})), say("No.")
        )
        run = ask("Raise the price.", user=clerk)
        earlier = use("change_product", id=lamp.pk, values={"price": 31})
        Product.objects.update(price=50)
        decide(run, user=clerk, approve=True)
        assert run.calls.get().status == "conflict"
        assert undo(earlier, user=clerk).status == "conflict"
        assert Product.objects.get().price == 50


class TestCreating:
    @pytest.fixture
    def created(self, lamp, use):
        values = {"name": "Oak desk", "price": 200, "brand": "lumen", "tags": ["new"]}
        return use("create_product", values=values)

    def test_defaults_and_slugs_are_as_on_the_add_page(self, lamp, created):
        desk = Product.objects.get(pk=created.result["id"])
        assert (desk.slug, desk.on_sale, desk.brand) == ("oak-desk", True, lamp.brand)
        assert (desk.saved_by, desk.tags.get().pk) == ("clerk", "new")
        assert "Price: 200.00" in created.get_changes()[0].after

    def test_it_waits_in_a_chat_although_a_default_is_the_time(self, lamp, clerk, model):
        model.script(calls(("create_product", {"values": {"name": "Desk", "price": 9}})), say("Ok"))
        run = ask("Add a desk.", user=clerk)
        assert (run.status, Product.objects.count()) == ("waiting", 1)
        decide(run, user=clerk, approve=True)
        assert Product.objects.count() == 2

    def test_a_duplicate_is_refused(self, lamp, use):
        call = use("create_product", values={"name": "Lamp", "price": 1})
        assert "already exists" in call.result["fields"]["name"]

    def test_undo_deletes_it(self, lamp, created, clerk):
        undo(created, user=clerk)
        assert list(Product.objects.all()) == [lamp]

    @pytest.mark.parametrize("since", ["edited", "ordered", "right revoked"])
    def test_undo_never_deletes_more_than_was_made(self, created, clerk, since):
        desks = Product.objects.filter(pk=created.result["id"])
        if since == "edited":
            desks.update(cost=5)
        elif since == "ordered":
            Order.objects.create(product=desks.get(), clerk=clerk)
        else:
            clerk.user_permissions.set(clerk.user_permissions.exclude(codename="delete_product"))
        refusal = "denied" if since == "right revoked" else "conflict"
        assert undo(created, user=clerk).status == refusal
        assert desks.exists()


def test_choices_are_explained_to_the_model_and_shown_by_their_labels(lamp, clerk, model):
    model.script(
        calls(("change_product", {"id": lamp.pk, "values": {"size": "l", "on_sale": False}}))
    )
    run = ask("It is large, and no longer on sale.", user=clerk)
    for tool in model.requests[0]["tools"]:
        if tool["function"]["name"].endswith("_product"):
            assert "s: Small, l: Large" in json.dumps(tool)
    shown = [(change["before"], change["after"]) for change in run.calls.get().preview]
    assert shown == [("", "Large"), ("Yes", "No")]


def test_hooks_can_tell_the_page_and_the_row_from_the_request(lamp, use, clerk, monkeypatch):
    pages = set()

    def get_queryset(request):
        pages.add((request.resolver_match.url_name, request.path.rpartition("/product/")[2]))
        return Product.objects.all()

    def formfield_for_foreignkey(db_field, request, **kwargs):
        is_lamp = request.resolver_match.kwargs.get("object_id") == str(lamp.pk)
        return db_field.formfield(queryset=Brand.objects.filter(active=is_lamp))

    for hook in (get_queryset, formfield_for_foreignkey):
        monkeypatch.setattr(admin.site.get_model_admin(Product), hook.__name__, hook)
    assert names(use("find_product")) == ["Lamp"]
    assert pages == {("testapp_product_changelist", "")}
    change = use("change_product", id=lamp.pk, values={"price": 40})
    assert undo(change, user=clerk).status == "succeeded"
    assert ("testapp_product_change", f"{lamp.pk}/change/") in pages
    made = use("create_product", values={"name": "Stool", "price": 5, "brand": "Lumen"})
    assert made.result["choices"] == []


@pytest.mark.parametrize(
    ("test", "value", "found"),
    [("is", "Large", ["Lamp"]), ("is", "l", ["Lamp"]), ("is_not", "large", []), ("is", "XL", [])],
)
def test_a_filter_takes_a_choices_label(lamp, use, test, value, found):
    Product.objects.update(size="l")
    filters = [{"field": "size", "test": test, "value": value}]
    assert names(use("find_product", filters=filters)) == found


def test_a_duration_that_no_column_holds_is_refused():
    require_in_range(models.DurationField(), timedelta(days=100_000_000))
    with pytest.raises(ToolError, match="out of range"):
        require_in_range(models.DurationField(), timedelta(days=-999_999_999))
