import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aitools.cms.content import markup


def replaced(source, find, replace, finder=markup.find_text, **options):
    return markup.replace_matches(source, finder(source, find, replace, **options))


@pytest.mark.parametrize(
    ("source", "find", "replace", "expected"),
    [
        ("12&nbsp;people", "12 people", "15 people", "15&nbsp;people"),
        ("12\xa0people", "12 people", "15 people", "15\xa0people"),
        ("R&amp;D lab", "R&D lab", "R&D <team>", "R&amp;D &lt;team&gt;"),
        ("R&amp;D lab", "R&amp;D lab", "R&amp;D team", "R&amp;D team"),
        (
            "it’s “good” – yes…",
            'it\'s "good" - yes...',
            'it\'s "fine" - yes...',
            "it’s “fine” – yes…",
        ),
        ('say "hi"', '"hi"', "“hi”", "say “hi”"),
        ("Ver&shy;trag\n  neu", "Vertrag neu", "Vertrag alt", "Ver&shy;trag\n  alt"),
        ("cafe\u0301 au lait", "café au lait", "café au rhum", "cafe\u0301 au rhum"),
        ("<b>12</b> old <i>cats</i>", "12 old cats", "15 old dogs", "<b>15</b> old <i>dogs</i>"),
        ("<p>a <b>big</b> cat</p>", "a big cat", "a cat", "<p>a cat</p>"),
        ("<p>One.</p><p>Two.</p>", "Two.", "", "<p>One.</p>"),
        ("One<br>Two", "One Two", "One Three", "One<br>Three"),
        ("<b>cat</b>", "cat", "a cat!", "<b>a cat!</b>"),
        (
            '<p class="cat" title="a>cat">cat</p>',
            "cat",
            "dog",
            '<p class="cat" title="a>cat">dog</p>',
        ),
        ("&amp; amp", "amp", "volt", "&amp; volt"),
        ("go", "go", "?a=1&copy=2", "?a=1&amp;copy=2"),
    ],
)
def test_finds_what_a_person_types_and_changes_only_that(source, find, replace, expected):
    assert replaced(source, find, replace) == expected


def test_a_phrase_does_not_run_through_an_embedded_plugin():
    assert not markup.find_text('a<cms-plugin id="1"></cms-plugin>b', "ab", "c")


def test_plain_text_has_no_tags_or_entities():
    assert replaced("a <b> c", "<b>", "x & y", is_html=False) == "a x & y c"


@pytest.mark.parametrize(
    ("find", "replace", "expected"),
    [
        ("<b>big</b> cat", "<i>big</i> cat", "<p>a <i>big</i> cat</p>"),
        ("cat", "<i>cat</i>", "<p>a <b>big</b>&nbsp;<i>cat</i></p>"),
    ],
)
def test_tags_in_either_term_are_markup(find, replace, expected):
    assert replaced("<p>a <b>big</b>&nbsp;cat</p>", find, replace, markup.find_markup) == expected


words = st.lists(st.sampled_from(["a", "bb", "cat", "&", "<", "ü", "12"]), min_size=1, max_size=5)


@given(words, words, st.randoms(use_true_random=False))
def test_any_replacement_reads_right_and_keeps_the_tags_balanced(old, new, random):
    dressed = [random.choice(["{}", "<b>{}</b>", '<a href="/cat">{}</a>']) for _ in old]
    pieces = [form.format(html.escape(word)) for form, word in zip(dressed, old, strict=True)]
    source = "<p>X " + random.choice([" ", "&nbsp;", "\n "]).join(pieces) + " Y</p>"
    result = replaced(source, " ".join(old), " ".join(new))
    assert markup.readable(result) == f"X {' '.join(new)} Y"
    assert re.fullmatch(r'<p>(?:[^<>]|<b>[^<>]+</b>|<a href="/cat">[^<>]+</a>)*</p>', result)
