import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aitools.cms.text import markup, matching
from aitools.cms.text.matching import Terms


def replaced(source, find, replace, finder=matching.find_text, partial=False, **options):
    matches = finder(source, Terms(find, replace, partial=partial), **options)
    return matching.spliced(source, [s for each in matches if not each.doubt for s in each.splices])


def doubts(source, find, replace, **options):
    return [each.doubt for each in matching.find_text(source, Terms(find, replace), **options)]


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
    assert not doubts('a<cms-plugin id="1"></cms-plugin>b', "ab", "c")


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
    assert replaced("<p>a <b>big</b>&nbsp;cat</p>", find, replace, matching.find_markup) == expected


@pytest.mark.parametrize(
    ("source", "find", "replace", "expected"),
    [
        ("5 days, 15 days", "5 days", "7 days", "7 days, 15 days"),
        ("5, 1.5, 5,000, 5:30 and (5).", "5", "7", "7, 1.5, 5,000, 5:30 and (7)."),
        ("oak, cloak, oak-lined, oak's", "oak", "ash", "ash, cloak, ash-lined, ash's"),
        ("Tür, Türen, Haus<b>tür</b>", "Tür", "Tor", "Tor, Türen, Haus<b>tür</b>"),
        ("cat<b>s</b> cat<br>s", "cat", "dog", "cat<b>s</b> dog<br>s"),
        ("15 5 5", "5 5", "6 6", "15 6 6"),
        ("We can, you can't, he can’t", "can", "may", "We may, you can't, he can’t"),
        ("Neill, O'Neill, d'Neill", "Neill", "Kay", "Kay, O'Neill, d'Kay"),
        ("12, 2026-05-12, 12/05/2026, 5/12/26", "12", "7", "7, 2026-05-12, 12/05/2026, 5/12/26"),
        ("2025-2026, 2026-05-12, 2026/27", "2026", "2027", "2025-2027, 2026-05-12, 2027/27"),
        ("From 2026-05-12.", "2026-05-12", "2026-06-01", "From 2026-06-01."),
        ("東京の店です", "東京", "大阪", "大阪の店です"),
        ("ร้านกาแฟของเรา", "กาแฟ", "ชา", "ร้านชาของเรา"),
        ("营业5天，不是15天", "5天", "7天", "营业7天，不是15天"),
        ("कमल कमला", "कमल", "फूल", "फूल कमला"),
        ("a@b.de, xa@b.de, x.a@b.de.", "a@b.de", "c@b.de", "c@b.de, xa@b.de, x.a@b.de."),
        (
            "oak <!-- oak --><script>oak</script>",
            "oak",
            "ash",
            "ash <!-- oak --><script>oak</script>",
        ),
    ],
)
def test_only_whole_words_and_numbers_match(source, find, replace, expected):
    assert replaced(source, find, replace) == expected


def test_partial_matches_inside_them():
    assert replaced("Haustür, 15", "tür", "tor", partial=True) == "Haustor, 15"


ADDRESS = "Depotstr. 7<br>12345 Berlin"


@pytest.mark.parametrize(
    ("replace", "expected"),
    [
        ("Am Markt 3\n10115 Berlin", "Am Markt 3<br>10115 Berlin"),
        ("Marktweg 3 10115 Berlin", "Marktweg 3<br>10115 Berlin"),
        ("Am Markt 3 12345 Berlin", "Am Markt 3<br>12345 Berlin"),
        ("Depotstr. 7 10115 Neu Berlin", "Depotstr. 7<br>10115 Neu Berlin"),
    ],
)
def test_words_stay_on_their_lines(replace, expected):
    assert replaced(ADDRESS, "Depotstr. 7 12345 Berlin", replace) == expected


@pytest.mark.parametrize(
    ("source", "find", "replace"),
    [
        (ADDRESS, "Depotstr. 7 12345 Berlin", "Am Markt 3 10115 Berlin"),
        (ADDRESS, "Depotstr. 7 12345 Berlin", "Am Markt 3 Berlin"),
        (ADDRESS, "7 12345", "7 Hinterhof 12345"),
        ("<td>Monday</td><td>closed</td>", "Monday closed", "Monday and Friday closed"),
        ('read our <a href="/t/">terms</a>', "read our terms", "see conditions"),
    ],
)
def test_it_is_refused_where_a_word_could_belong_on_either_side(source, find, replace):
    assert doubts(source, find, replace) == ["unclear"]


def test_a_line_of_a_plain_field_counts_too():
    assert doubts("Depotstr. 7\n12345", "Depotstr. 7 12345", "Am Markt 3 10115", is_html=False) == [
        "unclear"
    ]


words = st.lists(st.sampled_from(["a", "bb", "cat", "&", "<", "ü", "12"]), min_size=1, max_size=5)


@given(words, words, st.randoms(use_true_random=False))
def test_any_replacement_reads_right_and_keeps_the_tags_balanced(old, new, random):
    pieces = [random.choice(["{}", "<b>{}</b>"]).format(html.escape(word)) for word in old]
    source = "<p>X " + random.choice([" ", "&nbsp;", "\n "]).join(pieces) + " Y</p>"
    result = replaced(source, " ".join(old), " ".join(new))
    assert markup.readable(result) == f"X {' '.join(new)} Y"
    assert re.fullmatch(r"<p>(?:[^<>]|<b>[^<>]+</b>)*</p>", result)


CONTAINERS = ["<td>{}</td>", "{}<br>", "<li>{}</li>", '<a href="/w1">{}</a> ', "<p>{}</p>"]


@settings(max_examples=400)
@given(st.lists(st.integers(1, 3), min_size=1, max_size=5), st.randoms(use_true_random=False))
def test_nothing_differs_outside_the_match_and_no_word_changes_its_cell_line_or_link(sizes, random):
    """Each word is unique and knows its container, and a new one knows the word it stands for."""
    groups = [[f"w{group}x{index}" for index in range(size)] for group, size in enumerate(sizes)]
    forms = [f"<!--{number}-->{random.choice(CONTAINERS)}" for number in range(len(groups))]
    source = "".join(
        form.format(" ".join(group)) for form, group in zip(forms, groups, strict=True)
    )
    flat = [word for group in groups for word in group]
    first = random.randrange(len(flat))
    last = random.randint(first + 1, len(flat))
    is_one_for_one = random.random() < 0.5
    ways = [[0], [1]] if is_one_for_one else [[0], [1], [], [0, 2], [1, 2]]
    new = [
        [word, f"{word}n", f"{word}m"][way]
        for word in flat[first:last]
        for way in random.choice(ways)
    ]
    find, replace = " ".join(flat[first:last]), " ".join(new)
    marked = re.sub(r"<!--(\d)-->", r'<i id="\1"></i>', source)
    [doubt] = doubts(marked, find, replace)
    result = replaced(marked, find, replace)
    if doubt:
        assert (doubt, is_one_for_one, result) == ("unclear", False, marked)
        return
    assert re.findall(r"w\dx\w+", result) == [*flat[:first], *new, *flat[last:]]
    assert result.startswith(marked[: marked.index(f'<i id="{flat[first][1]}"')])
    assert result.endswith(marked.partition(f'<i id="{int(flat[last - 1][1]) + 1}"')[2])
    for number, inside in re.findall(r'<i id="(\d)"></i>(.*?)(?=<i id|$)', result):
        known = re.findall(r"w(\d)x\d\b" if not is_one_for_one else r"w(\d)x", inside)
        assert set(known) <= {number}


@pytest.mark.parametrize(
    ("source", "find", "doubt"),
    [
        ("1&nbsp;500 €", "500 €", "partial"),
        ("5\u202f000 €", "5", "partial"),
        ("12 500 €", "12 500", ""),
        ("<td>1</td><td>500</td>", "500", ""),
        ("+49 30 555 100", "555 100", ""),
        ("1/2 day", "2 day", "partial"),
        ("2023/2024", "2024", ""),
        ("in .5 days", "5 days", "partial"),
        ("Mail:oak@example.com", "oak", "address"),
        ("&lt;oak@example.com&gt;", "oak", "address"),
        ("https://example.com/möbel/oak/", "oak", "address"),
        ("Oak-Care.pdf", "Oak", "address"),
        ("see oak.example.com", "see oak", "address"),
        ("see oak.example.com.", "see oak.example.com", ""),
        ("Wood:oak", "oak", ""),
    ],
)
def test_a_number_or_an_address_is_one_however_it_is_written(source, find, doubt):
    assert doubts(source, find, "x") == [doubt]
