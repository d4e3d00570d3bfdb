import pytest
from django.utils import translation
from hypothesis import given
from hypothesis import strategies as st

from aitools.chat.arguments import corrected, fields_of
from aitools.exceptions import Refused

ARGUMENTS = {"menu_title": "A", "pages": [{"depth": 2, "live": False}], "tags": []}


def test_nested_values_get_readable_labels():
    assert [(field.label, field.text) for field in fields_of(ARGUMENTS)] == [
        ("Menu title", "A"),
        ("Pages › 1 › Depth", "2"),
        ("Pages › 1 › Live", "false"),
        ("Tags", "[]"),
    ]


def test_the_built_in_tools_arguments_are_labelled_in_the_users_language():
    with translation.override("de"):
        labels = [field.label for field in fields_of({"resources": ["A"], "hat_size": 1})]
    assert labels == ["Seiten › 1", "Hat size"]


def test_a_correction_keeps_the_types():
    form = {"field-0": "7\r\n8", "field-1": "3", "field-2": "true"}
    expected = {"menu_title": "7\n8", "pages": [{"depth": 3, "live": True}], "tags": []}
    assert corrected(ARGUMENTS, form) == expected


@pytest.mark.parametrize("typed", ["three", "NaN", ""])
def test_a_bad_number_is_named(typed):
    with pytest.raises(Refused, match="Pages › 1 › Depth"):
        corrected(ARGUMENTS, {"field-1": typed})


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(st.text(), VALUES, max_size=3))
def test_an_untouched_form_changes_nothing(arguments):
    form = {f"field-{n}": field.text for n, field in enumerate(fields_of(arguments))}
    assert corrected(arguments, form) == arguments
