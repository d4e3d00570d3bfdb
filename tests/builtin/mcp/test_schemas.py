import pytest

from aitools.builtin.mcp.schemas import in_current_dialect
from aitools.tools.schemas import field_errors, schema_problem

NUMBER = {"type": "number"}
PAIR = {"type": "array", "items": [NUMBER, {"$ref": "#/properties/x/items/0"}]}


@pytest.mark.parametrize(
    ("spec", "good", "bad"),
    [
        (PAIR, [1, 2], [1, "2"]),
        ({**PAIR, "additionalItems": False}, [1, 2], [1, 2, 3]),
        ({"type": "string", "pattern": r"^\p{L}+$"}, "Zoë", 5),
        ({"type": "string", "pattern": r"^(?<year>\d{4})$"}, "2026", 5),
        ({"type": "string", "pattern": r"^\d+$"}, "7", "seven"),
        ({**NUMBER, "minimum": 0, "exclusiveMinimum": True}, 1, 0),
        ({**NUMBER, "$id": "#/properties/x"}, 1, "1"),
        ({"properties": {"pattern": {**NUMBER, "required": True}}}, {"pattern": 1}, {}),
        ({"$ref": "#/definitions/name"}, "Zoë", 5),
        (
            {"type": "object", "patternProperties": {r"\p{L}": {}}, "additionalProperties": False},
            {"é": 1},
            [],
        ),
    ],
)
def test_older_dialects_are_offered_and_still_checked(spec, good, bad):
    schema = in_current_dialect(
        {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "properties": {"x": spec},
            "definitions": {"name": {"type": "string", "pattern": r"\p{L}"}},
        }
    )
    assert schema_problem(schema) == ""
    assert not field_errors(schema, {"x": good})
    assert field_errors(schema, {"x": bad})


def test_what_is_no_schema_is_left_for_the_check_to_name():
    assert "properties" in schema_problem(in_current_dialect({"type": "object", "properties": []}))
