import re
from html import escape, unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aitools.cms.translation_memory.segments import BadAnswer, Parted
from tests.cms.change_sets.answers import in_capitals

words = st.text("abcé <>&;\"'1.\xa0", max_size=12).map(lambda text: escape(text, quote=False))
address = st.text("xyz/?=&<> ", max_size=8).map(lambda text: f"/secret{escape(text)}")
void = st.one_of(
    st.just("<br>"),
    address.map('<img src="{}" alt="secret">'.format),
    st.integers(1, 9).map('<cms-plugin title="secret" id="{}"></cms-plugin>'.format),
)
line = st.recursive(
    words | void,
    lambda inner: st.one_of(
        st.lists(inner, max_size=4).map("".join),
        inner.map("<strong>{}</strong>".format),
        inner.map('<span class="secret">{}</span>'.format),
        st.builds('<a href="{}">{}</a>'.format, address, inner),
    ),
    max_leaves=8,
)
block = st.one_of(
    line.map("<p>{}</p>".format),
    line.map('<h2 id="secret">{}</h2>\n'.format),
    line.map("<ul><li>{}</li></ul>".format),
    line.map('<table><tr><td colspan="2">{}</td></tr></table><!-- secret -->'.format),
)
texts = st.lists(block, max_size=4).map("".join)


def tags_and_words(html):
    pieces = re.split(r"(<[^<>]*>)", html)
    return pieces[1::2], list(map(unescape, pieces[::2]))


@given(texts)
def test_the_model_gets_all_words_and_no_attribute_and_the_markup_is_put_back(html):
    parted = Parted(html, "html")
    assert not any("secret" in each.question for each in parted.segments)
    after = parted.join(each.restore(in_capitals(each.question)) for each in parted.segments)
    tags, before = tags_and_words(html)
    assert tags_and_words(after) == (tags, [each.upper() for each in before])


@given(texts, st.data())
def test_an_answer_that_loses_or_repeats_a_link_is_refused(html, data):
    for segment in Parted(html, "html").segments:
        if tags := re.findall(r'<[\w-]+ id="\d+"/?>', segment.question):
            tag = data.draw(st.sampled_from(tags))
            for wrong in ("", tag * 2):
                with pytest.raises(BadAnswer):
                    segment.restore(segment.question.replace(tag, wrong))


@given(st.lists(st.sampled_from([*'<>/"= a', "<a id=1", '<a id="1">', "</a>", "script", "<!--"])))
def test_no_answer_brings_markup_of_its_own(pieces):
    (segment,) = Parted('<p><a href="/x">Go</a></p>', "html").segments
    try:
        restored = segment.restore("".join(pieces))
    except BadAnswer:
        return
    assert re.findall(r"<[^>]*>?", restored) == ['<a href="/x">', "</a>"]


def test_links_may_change_places_but_not_overlap():
    (segment,) = Parted('<a href="/a">red</a> <a href="/b"><em>car</em></a>', "html").segments
    assert segment.question == '<a id="1">red</a> <a id="2"><em>car</em></a>'
    restored = segment.restore('<a id="2"><em>voiture</em></a> <a id="1">rouge</a>')
    assert restored == '<a href="/b"><em>voiture</em></a> <a href="/a">rouge</a>'
    with pytest.raises(BadAnswer, match="wrong order"):
        segment.restore('<a id="2"><em>voiture</a></em> <a id="1">rouge</a>')


def test_code_and_what_has_no_words_are_not_sent():
    assert Parted("<pre><code>import os</code></pre><p>12.50</p>", "html").segments == []
