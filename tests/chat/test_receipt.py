import pytest

from aitools import Change
from aitools.chat.receipt import Entry
from aitools.models import Call


@pytest.mark.parametrize(
    ("url", "linked"), [("/en/", True), ("https://example.com/", True), ("javascript:go()", False)]
)
def test_only_web_addresses_become_links(url, linked):
    call = Call(changes=[Change(label="Page", url=url).as_json()])
    assert Entry(call).url == (url if linked else "")
