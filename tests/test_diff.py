import pytest
from hypothesis import given
from hypothesis import strategies as st

from aitools import Change
from aitools.diff import changed_words, compare

texts = st.lists(st.sampled_from(["a", "bb", "ü", " ", "\n", ".", "<", "12"]), max_size=80)


def diff(before, after, **options):
    return compare(Change(label="", before=before, after=after, **options))


def joined(pieces, without):
    return "".join(piece.text for piece in pieces if piece.kind != without)


@given(texts.map("".join), texts.map("".join))
def test_the_pieces_make_up_both_texts(before, after):
    pieces = diff(before, after).pieces
    assert (joined(pieces, "added"), joined(pieces, "removed")) == (before, after)
    assert bool(changed_words(before, after)) == (before != after)


def test_one_word_in_a_long_text_is_marked_and_the_rest_folded():
    filler = "Some other words. " * 50
    result = diff(f"<p>{filler}12&nbsp;people</p>", f"<p>{filler}15&nbsp;people</p>", format="html")
    assert [piece.kind for piece in result.pieces] == ["folded", "same", "removed", "added", "same"]
    assert [piece.text for piece in result.pieces[2:]] == ["12", "15", "\xa0people"]
    assert not (result.markup_changed or result.large_deletion)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('<a href="/a">Shop</a>', '<a href="/b">Shop</a>'),
        ('<a href="/a">Shop</a>', '<a href="/b">Store</a>'),
        (None, '<a href="/b">Shop</a>'),
        ("<p>Shop</p>", "<p>Shop<!-- hidden --></p>"),
        ("<p>Shop</p>", "<p>Store<!-- hidden --></p>"),
    ],
)
def test_a_change_of_markup_is_never_hidden(before, after):
    assert diff(before, after, format="html").markup_changed


def test_a_large_deletion_is_flagged():
    assert diff("word " * 100, "word").large_deletion
    assert not diff("word " * 100, "word " * 98).large_deletion


def test_far_apart_edits_of_a_very_long_text_stay_small():
    middle = " ".join(f"Sentence {number} ends here." for number in range(1900))
    assert changed_words(f"Old. {middle} Old.", f"New. {middle} New.") == [("Old", "New")] * 2


def test_past_2000_sentences_all_between_the_first_and_last_edit_counts_as_changed():
    middle = " ".join(f"Sentence {number} ends here." for number in range(2100))
    changed = changed_words(f"Old. {middle} Old.", f"New. {middle} New.")
    assert [(len(old), new[:4]) for old, new in changed] == [(len(middle) + 9, "New.")]


@pytest.mark.parametrize("old, new", [("10.00", "20.50"), ("1,200", "1,300"), ("9:00", "9:30")])
def test_a_number_changes_whole(old, new):
    assert changed_words(f"It is {old}.", f"It is {new}.") == [(old, new)]
