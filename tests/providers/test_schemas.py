"""One schema that a provider refuses would fail every request that offers the tool."""

import copy

import pytest
from django.utils.translation import gettext_lazy
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from aitools.providers import ToolDefinition, function_definition
from aitools.testing.scripted_rules import check_parameters
from aitools.testing.scripted_server import say

TEXT, NULL = {"type": "string"}, {"type": "null"}


def tool(parameters):
    return ToolDefinition(name="t", description=gettext_lazy("Tool"), parameters=parameters)


def sent(parameters):
    return function_definition(tool(parameters))["parameters"]


def test_schemas_are_sent_in_the_subset_that_all_understand():
    properties = {
        "note": {"type": ["string", "null"], "maxLength": 100_000},
        "tags": {"type": ["array", "null"], "items": {"type": "string", "maxLength": 5000}},
        "maxLength": {"type": "number", "exclusiveMinimum": 0, "default": {"maxLength": 1}},
    }
    schema = {"$schema": "x", "type": "object", "additionalProperties": False}
    assert sent({**schema, "properties": properties}) == {
        "type": "object",
        "properties": {
            "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
            "tags": {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}]},
            "maxLength": {"type": "number", "default": {"maxLength": 1}},
        },
    }
    assert properties["note"]["maxLength"] == 100_000


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"enum": ["a"]}, {**TEXT, "enum": ["a"]}),
        ({"enum": [1, 2.5]}, {"type": "number", "enum": [1, 2.5]}),
        ({"enum": ["a", "", None]}, {"anyOf": [{**TEXT, "enum": ["a"]}, NULL]}),
        ({"enum": ["a", ""]}, {**TEXT, "description": 'One of ["a", ""].'}),
        ({**TEXT, "pattern": "^(?!admin)"}, TEXT),
        ({**TEXT, "pattern": "^(?:a|b)$"}, {**TEXT, "pattern": "^(?:a|b)$"}),
        ({"type": "array"}, {"type": "array", "items": {}}),
        ({"type": ["array", "null"]}, {"anyOf": [{"type": "array", "items": {}}, NULL]}),
        ({**TEXT, "title": gettext_lazy("Name")}, {**TEXT, "title": "Name"}),
    ],
)
def test_properties_that_some_refuse(talk, spec, expected):
    parameters = {"type": "object", "properties": {"x": spec}}
    assert sent(parameters)["properties"]["x"] == expected
    assert talk.step(say("Hi."), tools=[tool(parameters)]).message.text == "Hi."


@pytest.mark.parametrize("keyword", ["anyOf", "oneOf"])
def test_alternatives_at_the_top_become_one_object(keyword):
    by_id = {"properties": {"key": {"type": "integer"}, "kind": TEXT}, "required": ["key", "kind"]}
    by_name = {"properties": {"key": TEXT, "kind": TEXT, "exact": TEXT}, "required": ["kind"]}
    schema = sent({keyword: [by_id, {"$ref": "#/$defs/name"}], "$defs": {"name": by_name}})
    assert keyword not in schema
    assert schema["required"] == ["kind"]
    key = {"anyOf": [{"type": "integer"}, TEXT]}
    assert schema["properties"] == {"key": key, "kind": TEXT, "exact": TEXT}


def test_a_reference_in_a_circle_ends():
    schema = {"allOf": [{"$ref": "#"}, {"properties": {"a": TEXT}, "required": ["a"]}]}
    assert sent(schema) == {"type": "object", "properties": {"a": TEXT}, "required": ["a"]}


VALUES = st.sampled_from([None, True, 1, 2.5, "a", [], ["a"], {}])
KINDS = st.sampled_from(["string", "integer", "array", "object", "null"])
SPECS = st.recursive(
    st.fixed_dictionaries(
        {},
        optional={
            "type": KINDS | st.lists(KINDS, min_size=1, unique=True),
            "enum": st.lists(VALUES | st.just(""), max_size=4),
        },
    ),
    lambda inner: (
        st.fixed_dictionaries({"type": st.just("array"), "items": inner})
        | st.fixed_dictionaries({"anyOf": st.lists(inner, min_size=1, max_size=2)})
    ),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None)
@given(SPECS, VALUES)
def test_what_is_sent_is_accepted_and_allows_what_the_original_does(spec, value):
    original = {"type": "object", "properties": {"x": spec}}
    before, schema = copy.deepcopy(original), sent(original)
    check_parameters("t", schema)
    assert original == before
    if Draft202012Validator(original).is_valid({"x": value}):
        assert Draft202012Validator(schema).is_valid({"x": value})
