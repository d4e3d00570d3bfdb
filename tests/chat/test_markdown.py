from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aitools.chat.markdown import render_markdown


def tags_in(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def test_tables_and_code():
    html = render_markdown("| A |\n|---|\n| 1 |\n\n```html\n<b>x</b>\n```")
    assert "<td><p>1</p></td>" in html
    assert "<code>&lt;b&gt;x&lt;/b&gt;\n</code>" in html


def test_html_stays_text():
    assert render_markdown("<script>x</script>") == "<p>&lt;script&gt;x&lt;/script&gt;</p>\n"


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("https://example.com/a?b=c", "example.com"),
        ("//example.com/a", "example.com"),
        ("https://ours.test@example.com/", "example.com"),
        ("https://еxample.com/", "xn--xample-2of.com"),
        ("mailto:office@example.com", "office@example.com"),
    ],
)
def test_an_outside_link_shows_where_it_leads(address, shown):
    html = render_markdown(f"[our site]({address})")
    assert f"our site</a> <small>({shown})</small>" in html
    assert 'target="_blank" rel="noopener noreferrer"' in html


def test_a_link_within_the_site_is_plain():
    assert tags_in(render_markdown("[About](/en/about/)"))[1:] == [
        ("a", {"href": "/en/about/", "rel": "noopener noreferrer"})
    ]


@pytest.mark.parametrize(
    "address", ["javascript:go()", "data:text/html,x", "https:example.com", "///example.com"]
)
def test_a_link_whose_host_is_unclear_leads_nowhere(address):
    assert "href" not in render_markdown(f"[x]({address})")


def test_an_image_is_only_a_link():
    html = render_markdown("![chart](https://example.com/c.png)")
    assert html.startswith('<p><a href="https://example.com/c.png"')
    assert "(example.com)" in html


PIECES = ["[a](", ")", "![", "]", "<", ">", "img src=x", "javascript:", "//h.test", "`", "\n", '"']


@given(st.lists(st.sampled_from([*PIECES, "|", "-", "# ", "\\", "&#x6a;", " "])).map("".join))
def test_nothing_runs_or_loads(text):
    for tag, attributes in tags_in(render_markdown(text)):
        assert tag not in ("img", "script", "style", "iframe")
        assert set(attributes) <= {"href", "target", "rel", "start", "tabindex"}
        assert not attributes.get("href", "").lower().startswith("javascript:")


def test_reference_links_work():
    assert 'href="/about/"' in render_markdown("See [this][1].\n\n[1]: /about/")


@pytest.mark.parametrize(
    "text",
    [
        f"[a]: https://example.com/{'x' * 20_000}\n\n" + "[a] " * 6000,
        f"[a]: mailto:{'x' * 20_000}\n\n" + "[a] " * 6000,
        ("|a" * 100 + "\n" + "|-" * 100 + "\n" + "a\n" * 100 + "\n") * 70,
    ],
    ids=["address", "shown address", "empty cells"],
)
def test_the_page_stays_in_proportion_to_the_answer(text):
    assert len(text) < len(render_markdown(text)) * 2 < len(text) * 60
