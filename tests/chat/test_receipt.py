import pytest

from aitools import Change
from aitools.chat.receipt import Entry, publish_requests
from aitools.models import Call


def wrote(**change):
    return Call(changes=[Change(label="Page", **change).as_json()])


def request(pages, language):
    return {"tool": "publish_resource", "arguments": {"resources": pages, "language": language}}


def test_drafts_are_published_with_one_call_for_each_language():
    drafts = [([1], "en"), ([2], "en"), ([1], "en"), ([1], "de")]
    assert publish_requests([wrote(publish=request(*draft)) for draft in drafts]) == [
        request([1, 2], "en"),
        request([1], "de"),
    ]


@pytest.mark.parametrize(
    ("url", "linked"), [("/en/", True), ("https://example.com/", True), ("javascript:go()", False)]
)
def test_only_web_addresses_become_links(url, linked):
    assert Entry(wrote(url=url)).url == (url if linked else "")
