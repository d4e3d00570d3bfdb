import pytest
from hypothesis import given
from hypothesis import strategies as st

from aitools.cms.api import Path, TextUnit
from aitools.cms.editing import occurrences
from aitools.cms.text.matching import Terms


def found(source, find, replace):
    unit = TextUnit(Path("body", "content:1"), "Text", "html", source)
    matches = occurrences.find_occurrences([unit], [], Terms(find, replace))
    return [each for each in matches if not each.doubt]


def replaced(source, find, replace):
    return next(iter(occurrences.replaced(found(source, find, replace)).values()), source)


def test_a_link_target_cannot_be_broken_out_of():
    source = '<a title="/old" href="/old?a&amp;b">x</a>'
    assert replaced(source, "/old", '/">') == '<a title="/old" href="/&quot;&gt;?a&amp;b">x</a>'


@pytest.mark.parametrize(
    ("address", "find", "replace", "expected"),
    [
        ("/contact/", "contact", "reach", "/contact/"),
        ("/contact/", "/contact/", "get in touch", "/contact/"),
        ("/shopping/", "/shop", "/store", "/shopping/"),
        ("/shop/oak/", "/shop", "/store", "/store/oak/"),
        ("https://www.old.example/a", "old.example", "new.example", "https://www.new.example/a"),
        ("https://bold.example/", "old.example", "new.example", "https://bold.example/"),
        ("mailto:info@x.de?subject=a", "info@x.de", "hi@x.de", "mailto:hi@x.de?subject=a"),
        ("mailto:no.info@x.de", "info@x.de", "hi@x.de", "mailto:no.info@x.de"),
    ],
)
def test_an_address_changes_only_for_an_address(address, find, replace, expected):
    assert replaced(f'<a href="{address}">x</a>', find, replace) == f'<a href="{expected}">x</a>'


def test_of_two_numbers_with_the_same_last_digits_only_the_one_that_is_meant_changes():
    html = '<a href="tel:+4930{0}">030 {0}</a> <a href="tel:+49405550100">040 5550100</a>'
    more = '<a href="tel:+494305550100">Call</a>'
    result = replaced(html.format("5550100") + more, "030 5550100", "030 5550199")
    assert result == html.format("5550199") + more


@pytest.mark.parametrize(("find", "replace"), [("030 555 0100", "030 555 0199"), ("0100", "0199")])
def test_a_number_and_its_link_are_one_match(find, replace):
    html = '<a href="tel:+4930555{0}">Call 030 555 {0}</a>'
    assert len(found(html.format("0100"), find, replace)) == 1
    assert replaced(html.format("0100"), find, replace) == html.format("0199")


def test_a_link_goes_on_dialling_a_spelling_that_stays():
    html = '<a href="tel:+49305550100">+49 30 555-0100</a>'
    assert replaced(html, "030 555 0100", "030 555 0199") == html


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
    assert replaced(f'<a href="tel:{prefix}{old}">x</a>', find, replace) == (
        f'<a href="tel:{prefix}{new}">x</a>'
    )


@pytest.mark.parametrize(
    ("address", "old", "new", "expected"),
    [
        ("mailto:a@x.de?subject=Hi", "a@x.de", "b@x.de", "mailto:b@x.de?subject=Hi"),
        ("https://www.old.de/", "old.de", "new.de", "https://www.new.de/"),
        ("https://www.old.de/", "old.de", "www.new.de", "https://www.new.de/"),
        ("http://old.de/a", "old.de/a", "https://new.de/b", "https://new.de/b"),
        ("https://old.de/shop/", "old.de", "new.de", "https://old.de/shop/"),
        ("https://old.de/", "old.de", "a@x.de", "https://old.de/"),
    ],
)
def test_a_link_that_shows_its_address_follows_a_phrase(address, old, new, expected):
    result = replaced(f'Try <a href="{address}">{old}</a>', f"Try {old}", f"Try {new}")
    assert result == f'Try <a href="{expected}">{new}</a>'


def test_a_link_follows_a_number_that_is_replaced_with_markup():
    source = '<a href="tel:+4930555100">030 555 100</a>'
    unit = TextUnit(Path("body", "content:1"), "Text", "html", source)
    matches = occurrences.in_markup([unit], Terms("030 555 100", "<b>030 555 200</b>"))
    expected = '<a href="tel:+4930555200"><b>030 555 200</b></a>'
    assert occurrences.replaced(matches) == {unit.path: expected}
