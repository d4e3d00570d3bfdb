"""Puts a message's new number or word into a sentence, for a model that would reword all of it."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile

from aitools.cms.grounding.words import likeness, telling_words, words_in

# Not “one”, “ein” or “un”, which are seldom a count, nor the French “neuf”.
_SPELT = (
    "two three four five six seven eight nine ten eleven twelve fifteen twenty thirty "
    "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf zwanzig "
    "deux trois quatre cinq sept huit dix onze douze"
)
_NUMBER = re.compile(
    rf"\b(?P<value>\d+(?:[.,:]\d+)*|(?:{_SPELT.replace(' ', '|')})\b)(?=[ -]?(?P<unit>\w*))", re.I
)
_MONTHS = (
    "january february march april may june july august september october november december "
    "januar februar märz mai juni juli oktober dezember "
    "janvier février mars avril juin juillet août septembre octobre novembre décembre"
)
_DATE = re.compile(
    r"\b(?P<day>\d\d?)(?:st|nd|rd|th)?(?P<gap>\.? (?:of )?)"
    rf"(?P<month>{_MONTHS.replace(' ', '|')})\b",
    re.IGNORECASE,
)
_GROUPED = re.compile(r"\d{1,3}(?:([.,])\d{3})+")
# As a text writes them. A sign is no word, so money and shares fit any number.
_UNITS = {
    **dict.fromkeys(["eur", "euro", "euros", "dollars", "percent", "prozent"], ""),
    **dict.fromkeys(["kilo", "kilos", "kilograms", "kilogramm"], "kg"),
    **{"yrs": "years", "wks": "weeks", "hrs": "hours", "min": "minutes", "mins": "minutes"},
}
_CONTRAST = re.compile(
    r"(?P<new>[\w -]+),? (?:not|instead of|rather than|nicht|(?:an)?statt|au lieu de) "
    r"(?P<old>\w+)\W*$",
    re.IGNORECASE,
)
_MOST_NEW_WORDS = 3


def with_new_word(message: str, sentences: Sequence[str]) -> dict[str, list[str]]:
    """By sentence, how it may read after “ash, not oak”. It is unsure where the new words begin."""
    if not (contrast := _CONTRAST.search(message)) or not telling_words(contrast["old"]):
        return {}
    found = {}
    for sentence in sentences:
        if not (old := re.search(rf"\b{contrast['old']}\b", sentence, re.IGNORECASE)):
            continue
        before, after = sentence[: old.start()], sentence[old.end() :]
        words, following = contrast["new"].split(), words_in(after)[:_MOST_NEW_WORDS]
        # In “nine guests, not ten” the guests are in the sentence already.
        while words and set(words_in(words[-1])) <= set(following):
            words.pop()
        new = list(takewhile(partial(_is_new, sentence), reversed(words[-_MOST_NEW_WORDS:])))
        found[sentence] = [before + " ".join(new[end::-1]) + after for end in range(len(new))]
    return {sentence: readings for sentence, readings in found.items() if readings}


def _is_new(sentence: str, typed: str) -> bool:
    """In “lunch not included” the lunch is what the sentence is about."""
    words, known = telling_words(typed), words_in(sentence)
    return bool(words) and not all(any(likeness(word, own) for own in known) for word in words)


def with_new_number(message: str, sentences: Sequence[str]) -> dict[str, list[str]]:
    """By sentence, how it may read with the message's only number in the place of one of its own.

    A number with a unit, as in “9 weeks”, fits only where that unit stands.
    """
    if len(typed := list(_NUMBER.finditer(message))) != 1:
        return {}
    if date := _DATE.search(message):
        return {each: readings for each in sentences if (readings := _redated(each, date))}
    new, unit = typed[0]["value"], "".join(telling_words(typed[0]["unit"]))
    found = {each: list(_readings(each, new, _UNITS.get(unit, unit))) for each in sentences}
    return {sentence: readings for sentence, readings in found.items() if readings}


def _redated(sentence: str, new: re.Match[str]) -> list[str]:
    """The sentence keeps its way of writing a date."""
    readings = []
    for old in _DATE.finditer(sentence):
        month = new["month"].capitalize() if old["month"].istitle() else new["month"].lower()
        date = new["day"] + old["gap"] + month
        readings.append(sentence[: old.start()] + date + sentence[old.end() :])
    return [] if sentence in readings else readings


def _readings(sentence: str, new: str, unit: str) -> Iterator[str]:
    numbers = list(_NUMBER.finditer(sentence))
    # Then the number only points at the sentence, or a time may need converting.
    if any(old["value"].lower() == new.lower() or ":" in old["value"] + new for old in numbers):
        return
    for old in numbers:
        if not unit or likeness(unit, "".join(telling_words(old["unit"]))):
            grouped = new.isdecimal() and len(new) < 10 and _GROUPED.fullmatch(old["value"])
            value = f"{int(new):,}".replace(",", grouped[1]) if grouped else new
            yield sentence[: old.start()] + value + sentence[old.end() :]
