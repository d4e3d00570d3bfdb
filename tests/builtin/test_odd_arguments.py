"""Whatever fits a tool's schema gets a result that the model can act on, and never a crash."""

import random

import pytest

from aitools.api import call_tool
from aitools.calls.access import offers
from aitools.models import ToolRecord
from aitools.testing import make_context
from tests.builtin.enabling import enable
from tests.testapp.models import Brand, Product, Tag

ODD = {
    "string": [
        *("", " ", "a.txt", "b/a.txt", "a.txt/b.txt", "/", "%", "\0", "\ud800", "ß" * 300, "²"),
        *("1", "-1", "1e999", "NaN", "9" * 30, "9" * 5000, "0000-00-00", "2030-02-30", "oak"),
        *("9999-12-31T23:59:59-12:00", "0001-01-01T00:00+12:00", "2030-01-01", "a " * 99),
    ],
    "integer": [0, 1, -1, 2**31, 2**63, 10**30],
    "number": [0.5, -1e300, 1e-300, 10**30],
    "boolean": [True, False],
    "null": [None],
}
FIELDS = [
    "name",
    "slug",
    "text",
    "price",
    "size",
    "on_sale",
    "released",
    "details",
    "sheet",
    "brand",
    "tags",
    "sold",
]
TOOLS = [
    *("list_files", "read_file", "file_exists", "get_file_metadata", "get_file_url"),
    *("write_file", "copy_file", "move_file", "delete_file"),
    *("remember", "search_memory", "forget", "update_plan"),
]
OPERATIONS = ["find", "read", "create", "change"]
ROUNDS = 100


def odd_value(schema, chance):
    if "enum" in schema:
        return chance.choice(schema["enum"])
    kinds = schema.get("type", list(ODD))
    kind = kinds if isinstance(kinds, str) else chance.choice(kinds)
    if kind == "array":
        return [odd_value(schema["items"], chance) for _ in range(chance.randint(0, 2))]
    if kind != "object":
        return chance.choice(ODD[kind])
    properties = schema["properties"]
    share = 1.5 / max(len(properties), 3)
    names = [n for n in properties if n in schema.get("required", ()) or chance.random() < share]
    return {name: odd_value(properties[name], chance) for name in names}


@pytest.fixture
def product(db):
    for operation in OPERATIONS:
        config = {"model": "testapp.product", "fields": FIELDS, "operation": operation}
        ToolRecord.objects.create(
            name=operation, tool_class="admin_model", enabled=True, config=config
        )
    Brand.objects.create(name="Oak")
    Tag.objects.create(code="oak")
    return Product.objects.create(name="Oak", slug="oak", price=1)


@pytest.mark.parametrize("name", [*TOOLS, *OPERATIONS])
def test_no_argument_crashes_a_tool(
    name, product, superuser, configure, settings, tmp_path, caplog
):
    settings.MEDIA_ROOT = tmp_path
    configure(FILE_ROOTS={"all": {"ROOT": ""}})
    enable(name)
    offered = offers(make_context(superuser), [name])
    [schema] = [offer.parameters for offer in offered if offer.record.name == name]
    chance = random.Random(name)
    for _ in range(ROUNDS if name in OPERATIONS else ROUNDS // 4):
        (tmp_path / "a.txt").write_text("Hello")
        arguments = odd_value(schema, chance)
        if name == "change":
            arguments["id"] = product.pk
        call_tool(name, arguments, user=superuser)
    crashes = {repr(record.exc_info[1])[:200] for record in caplog.records if record.exc_info}
    assert crashes == set()


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("find", "brand", 2**63),
        ("find", "released", "0001-01-01T00:00+12:00"),
        ("change", "released", "9999-12-31T23:59:59-12:00"),
        ("change", "details", None),
    ],
)
def test_a_value_that_no_database_takes_is_named(product, superuser, name, field, value):
    arguments = {
        "find": {"filters": [{"field": field, "value": value}]},
        "change": {"id": product.pk, "values": {field: value}},
    }
    assert call_tool(name, arguments[name], user=superuser).result["field"] == field
