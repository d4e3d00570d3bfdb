import pytest

from aitools.cms.grounding.cues import is_question
from aitools.cms.grounding.swaps import with_new_number, with_new_word


@pytest.mark.parametrize(
    "message",
    [
        "when does the ferry leave",
        "what should I wear now",
        "are dogs allowed",
        "a guest wants to know if we take cards",
        "can you tell me where we mention dogs",
        "ferry price?",
        "wann fährt die Fähre",
    ],
)
def test_a_question_is_known_without_its_mark(message):
    assert is_question(message)


@pytest.mark.parametrize(
    "message",
    [
        "could the shop page say nine?",
        "is it still ten? we open at nine",
        "how about nine",
        "ticket 5?",
        "is it possible to have a page on cats?",
        "where it says dogs, change to cats",
        "the boss asked for cats",
        "How to row has a slip",
    ],
)
def test_a_wish_is_no_question(message):
    assert not is_question(message)


@pytest.mark.parametrize(
    ("message", "readings"),
    [
        ("it takes 5 hours these days", ["It takes 5 hours."]),
        ("fünf hrs", ["It takes fünf hours."]),
        (
            "cabin 1500 euros",
            ["A cabin is €1,500 for 2.", "A cabin is €1,200 for 1500.", "It takes 1500 hours."],
        ),
        ("it takes 1 day", []),
        ("drop the three hours", []),
        ("5 hours, not 3", []),
        ("it leaves at 9:30", []),
    ],
)
def test_a_new_number_takes_the_place_of_one_with_its_unit(message, readings):
    sentences = ["A cabin is €1,200 for 2.", "It takes three hours.", "It leaves at 8:00."]
    found = with_new_number(message, sentences)
    assert [reading for each in found.values() for reading in each] == readings


@pytest.mark.parametrize(
    ("message", "readings"),
    [
        ("we sail in June, not May", ["From June ten guests sail."]),
        ("could it say nine guests rather than ten?", ["From May nine guests sail."]),
        ("late June statt may", ["From June ten guests sail.", "From late June ten guests sail."]),
        ("June, not July", []),
        ("we do not sail", []),
        ("guest not sail", []),
    ],
)
def test_a_new_word_takes_the_place_of_the_one_it_is_set_against(message, readings):
    found = with_new_word(message, ["From May ten guests sail."])
    assert [reading for each in found.values() for reading in each] == readings


def test_a_new_date_is_written_as_the_old_one_was():
    sentences = ["Es beginnt am 3. Mai.", "Es dauert 3 Tage."]
    assert with_new_number("erst am 21 juni", sentences) == {
        "Es beginnt am 3. Mai.": ["Es beginnt am 21. Juni."]
    }
    assert with_new_number("den 3. Mai streichen", sentences) == {}
