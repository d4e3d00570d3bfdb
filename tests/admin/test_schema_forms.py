import lxml.html
import pytest
from django.http import QueryDict
from hypothesis import given, settings
from hypothesis import strategies as st

from aitools.admin.schema_forms.generator import SchemaForm


class LongForm(SchemaForm):
    long_texts = True


def schema_of(spec, **more):
    return {"type": "object", "properties": {"x": spec}, **more}


def round_trip(schema, values):
    """Render the values, post the page as a browser would, and read them again."""
    page = lxml.html.fromstring(f"<form>{LongForm(schema, None, values, 'p').as_div()}</form>")
    for blank in page.xpath("//fieldset[@disabled]"):
        blank.drop_tree()
    for area in page.xpath("//textarea"):
        area.text = area.text.removeprefix("\n")
    data = QueryDict(mutable=True)
    for name, value in page.form_values():
        data.appendlist(name, value.replace("\n", "\r\n"))
    form = LongForm(schema, data, values, "p")
    assert not form.errors
    assert not form.has_changed()
    return form.values()


TREE = {
    "type": "object",
    "properties": {
        "name": {"type": "string"},
        "children": {"type": "array", "items": {"$ref": "#/$defs/Tree"}},
    },
    "required": ["name"],
}


@pytest.mark.parametrize(
    ("spec", "value"),
    [
        ({"type": "string"}, " two\nlines "),
        ({"type": "boolean"}, False),
        ({"type": "boolean", "default": True}, False),
        ({"type": "integer"}, 0),
        ({"type": "number"}, 0.25),
        ({"enum": [0, 1]}, 0),
        ({"oneOf": [{"const": "a", "title": "A"}]}, "a"),
        ({"type": "array", "items": {"enum": [1, 2, 3]}}, [1, 3]),
        ({"type": "array", "items": {"type": "integer"}}, [4, 5]),
        ({"type": ["string", "integer"]}, "12"),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}], "default": None}, 7),
        ({"$ref": "#/$defs/Tree"}, {"name": "a", "children": [{"name": "b"}, {"name": "c"}]}),
        ({"type": "object"}, {"count": 3, "code": "3", "word": "three", "list": [1], "none": ""}),
        ({}, {"any": ["thing"]}),
    ],
)
def test_a_value_survives_the_form(spec, value):
    assert round_trip(schema_of(spec, **{"$defs": {"Tree": TREE}}), {"x": value}) == {"x": value}


texts = st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cn"]) | st.just("\n"))
values = st.recursive(st.booleans() | st.integers() | texts, st.lists, max_leaves=4)


@settings(max_examples=60)
@given(values)
def test_a_value_of_no_stated_type_survives_the_form(value):
    assert round_trip(schema_of({}), {"x": value}) == {"x": value}


def test_an_empty_optional_field_is_left_out():
    assert round_trip(schema_of({"type": "boolean"}), {}) == {}


def test_an_emptied_default_stays_empty():
    schema = schema_of({"type": "string", "default": "!"})
    assert SchemaForm(schema, QueryDict("p-x="), {}, "p").values() == {"x": ""}


@pytest.mark.parametrize("text", ["NaN", "1e999", "[" * 5000])
def test_what_is_not_json_stays_text(text):
    assert SchemaForm(schema_of({}), QueryDict(f"p-x={text}"), {}, "p").values() == {"x": text}


def test_an_error_names_its_row_and_cell():
    schema = schema_of({"type": "array", "items": TREE}, **{"$defs": {"Tree": TREE}})
    data = QueryDict("p-x=0&p-x-0-name=a&p-x=7&p-x-7-children=0&p-x-7-children-0-name=b")
    errors = SchemaForm(schema, data, {}, "p").errors
    assert errors == {"x": ["Row 2: Name: This field is required."]}


def test_a_schema_that_refers_only_to_itself_still_makes_a_form():
    schema = schema_of({"$ref": "#/properties/x"})
    assert list(SchemaForm(schema, None, {}, "p").fields) == ["x"]


def test_titles_and_help_stay_text():
    cell = {"type": "string", "title": "<i>t</i>", "description": "<i>d</i>"}
    rows = {**cell, "type": "array", "items": {"type": "object", "properties": {"c": cell}}}
    html = SchemaForm(schema_of(rows), None, {}, "p").as_div()
    assert "<i>" not in html
    assert html.count("&lt;i&gt;") == 4
