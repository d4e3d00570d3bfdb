import pytest
from hypothesis import given
from hypothesis import strategies as st

from aitools.cms.content.links import find_links
from aitools.cms.content.markup import replace_matches


def replaced(source, find, replace):
    return replace_matches(source, find_links(source, find, replace))


def test_a_link_target_cannot_be_broken_out_of():
    source = '<a title="old" href="/old?a&amp;b">old</a>'
    assert replaced(source, "old", '">') == '<a title="old" href="/&quot;&gt;?a&amp;b">old</a>'
    assert not find_links(source, "amp", "x")


def test_words_with_spaces_do_not_go_into_an_address():
    assert not find_links('<a href="/contact/">x</a>', "contact", "get in touch")


@pytest.mark.parametrize(
    ("target", "find", "replace", "expected"),
    [
        ("03023125100", "030 23125 100", "030 23125 200", "03023125200"),
        ("+493023125100", "030 23125 100", "089 / 77 66 55", "+4989776655"),
        ("00493023125100", "Phone 030 23125 100", "Phone 030 23125 200", "+493023125200"),
        ("+493023125100", "030 23125 100", "+49 (0)30 23125 200", "+493023125200"),
        ("030%2023125100", "+49 30 23125 100", "+49 30 23125 200", "+493023125200"),
        ("+1-202-555-0100;ext=5", "(202) 555-0100", "(202) 555-0199", "+12025550199;ext=5"),
        ("555-0100", "555-0100", "555-0199", "555-0199"),
        ("+493023125101", "030 23125 100", "030 23125 200", "+493023125101"),
        ("+4930231251000", "030 23125 100", "030 23125 200", "+4930231251000"),
        ("+493023125100", "030 23125 100", "030/23125-100", "+493023125100"),
        ("+493023125100", "030 23125 100", "our hotline", "+493023125100"),
    ],
)
def test_a_phone_link_follows_its_number(target, find, replace, expected):
    assert replaced(f'<a href="tel:{target}">x</a>', find, replace) == (
        f'<a href="tel:{expected}">x</a>'
    )


numbers = st.from_regex(r"[1-9][0-9]{6,9}", fullmatch=True)


@given(numbers, numbers, st.sampled_from([" ", "\xa0", "-", " / "]), st.sampled_from(["0", "+49"]))
def test_any_new_number_is_dialled_with_the_links_own_prefix(old, new, gap, prefix):
    find, replace = (f"0{number[:2]}{gap}{number[2:]}" for number in (old, new))
    assert replaced(f'<a href="tel:{prefix}{old}">', find, replace) == (
        f'<a href="tel:{prefix}{new}">'
    )
