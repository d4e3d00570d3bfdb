"""Ranks sentences by a message's words, its meaning, its language, and where the user is."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import islice, pairwise

from aitools import ToolContext
from aitools.cms.content.lookup import Scopes
from aitools.cms.grounding import cues, meaning
from aitools.cms.grounding.candidates import documents_for
from aitools.cms.grounding.sentences import HEADING, TEXT, Sentence, plain, sentences_of
from aitools.cms.grounding.words import (
    KIND_WORDS,
    ROLE_WORDS,
    likeness,
    named_language,
    telling_words,
    words_in,
)

_MAX_WORDS = 30
_MAX_IN_A_DOCUMENT = 500
_MAX_EMBEDDED = 50

# A word of the message counts from 0 to 1, by how rare it is, and these are on the same scale.
_IN_HEADING, _IN_TITLE, _BELOW_HEADING = 0.6, 0.8, 0.8
_NAMED, _OPEN, _SELECTED, _ROLE, _NUMBER = 0.4, 0.5, 3, 0.8, 0.25
_NAMED_WITH_ROLE, _KIND, _TYPED_NUMBER = 1.4, 0.4, 0.5
_MEANING, _UNRELATED = 4, 0.2
_OTHER_LANGUAGE, _OTHER_ROLE, _BESIDE_NAMED_ROLE = 0.4, 0.75, 0.4
_ENOUGH, _SHARE_OF_BEST = 0.45, 0.55


def best_sentences(message: str, scopes: Scopes, context: ToolContext) -> list[list[Sentence]]:
    """Those that the message may be about, the likeliest first, each with its copies elsewhere."""
    passages = meaning.similar_passages(message, scopes, context)
    targets = [context.page.get("target", ""), *(hit.target for hit in passages)]
    sentences = [
        sentence
        for document in documents_for(message, scopes, targets)
        for sentence in islice(sentences_of(document), _MAX_IN_A_DOCUMENT)
    ]
    ranking = _Ranking(message, sentences, context)
    scores = {each: ranking.score(each) for each in sentences}

    def weighted(sentence: Sentence) -> float:
        return scores[sentence] * ranking.weight(sentence)

    if passages:
        near = {hit.target: plain(hit.text) for hit in passages}
        by_words = sorted(filter(scores.get, sentences), key=weighted, reverse=True)
        by_meaning = [
            each
            for target, text in near.items()
            for each in sentences
            if each.document.target == target and each.text in text
        ]
        likely = list(dict.fromkeys([*by_words[: _MAX_EMBEDDED // 2], *by_meaning]))[:_MAX_EMBEDDED]
        texts = [f"{each.document.title}: {each.text}" for each in likely]
        for each, similarity in zip(likely, meaning.similarities(message, texts), strict=True):
            scores[each] += _MEANING * max(similarity - _UNRELATED, 0)
    # What a heading announces, as the answer below a question, may share no word with it.
    for above, below in pairwise(sentences):
        if below.under == above.text and above.role == HEADING:
            scores[below] = max(scores[below], _BELOW_HEADING * scores[above])
    ranked = sorted(sentences, key=weighted, reverse=True)
    # Whoever says “button” and means one has little use for the texts around it.
    if ranked and ranking.has_named_role(ranked[0]):
        meant = _by_position(message, list(filter(ranking.has_named_role, sentences)), ranked[0])
        best = scores[ranked[0]]
        scores.update({each: scores[each] * _BESIDE_NAMED_ROLE for each in scores.keys() - meant})
        if ranked[0] not in meant:
            scores.update(dict.fromkeys(meant, best))
        ranked.sort(key=weighted, reverse=True)
    least = max(_ENOUGH, _SHARE_OF_BEST * weighted(ranked[0])) if ranked else 0
    by_text: dict[str, list[Sentence]] = defaultdict(list)
    for each in ranked:
        by_text[each.text].append(each)
    return [same for same in by_text.values() if weighted(same[0]) >= least]


def _by_position(message: str, sentences: list[Sentence], best: Sentence) -> set[Sentence]:
    """All, unless the message asks for the first or the last of the likeliest document."""
    own = [each for each in sentences if each.document == best.document]
    if cues.FIRST.found_in(message):
        return {own[0]}
    return {own[-1]} if cues.LAST.found_in(message) else set(sentences)


class _Ranking:
    def __init__(self, message: str, sentences: Sequence[Sentence], context: ToolContext) -> None:
        self.page = context.page
        self.selection = plain(context.page.get("selection", ""))
        self.words_in = cache(lambda text: frozenset(words_in(text)))
        counts = Counter(word for each in sentences for word in self.words_in(each.text))
        counts.update({word for each in sentences for word in self.words_in(each.document.title)})
        typed = telling_words(message)[:_MAX_WORDS]
        self.worth = [_worth_of_matches(word, counts, len(sentences)) for word in typed]
        self.roles = {ROLE_WORDS[word] for word in typed if word in ROLE_WORDS}
        self.kinds = {KIND_WORDS.get(word, word) for word in typed}
        self.has_number = any(map(str.isdigit, message))
        self.language = self._language(message, sentences, context.language)

    def score(self, sentence: Sentence) -> float:
        title = self.words_in(sentence.document.title)
        places = (
            (1.0, self.words_in(sentence.text)),
            (_IN_HEADING, self.words_in(sentence.under)),
            (_IN_TITLE, title),
        )
        score = sum(
            max(share * _best(worth, words) for share, words in places) for worth in self.worth
        )
        if title:
            typed = sum(any(word in worth for worth in self.worth) for word in title)
            # In “the heading of Chairs: …” the other words are the new text, and mislead.
            named = _NAMED_WITH_ROLE if self.has_named_role(sentence) else _NAMED
            score += named * typed / len(title)
        if self._is_open(sentence):
            chosen = self.selection
            is_selected = chosen and (chosen in sentence.text or sentence.text in chosen)
            score += _SELECTED if is_selected else _OPEN
        if score and self.has_named_role(sentence):
            score += _ROLE
        if score and sentence.document.kind.name in self.kinds:
            score += _KIND
        if score and self.has_number and re.search(r"\d", sentence.text):
            score += _NUMBER
        return score

    def weight(self, sentence: Sentence) -> float:
        is_meant = sentence.document.language == self.language or self._is_open(sentence)
        is_likely = sentence.role == TEXT or self.has_named_role(sentence)
        return (1 if is_meant else _OTHER_LANGUAGE) * (1 if is_likely else _OTHER_ROLE)

    def _is_open(self, sentence: Sentence) -> bool:
        place = sentence.document.target, sentence.document.language
        return place == (self.page.get("target"), self.page.get("language"))

    def has_named_role(self, sentence: Sentence) -> bool:
        return not self.roles.isdisjoint(sentence.role.split())

    def _language(self, message: str, sentences: Sequence[Sentence], usual: str) -> str:
        """The one that the message names, else the one whose texts have most of its words."""
        known: dict[str, set[str]] = defaultdict(set)
        for each in sentences:
            known[each.document.language] |= self.words_in(each.text)
        typed = set(filter(str.isalpha, words_in(message)))
        if named := named_language(message, known):
            return named
        return max(known, key=lambda code: (len(typed & known[code]), code == usual), default=usual)


def _worth_of_matches(typed: str, counts: Counter[str], total: int) -> dict[str, float]:
    """The site's words that are like this one, each with what finding it counts."""
    alike = {word: share for word in counts if (share := likeness(typed, word))}
    found = sum(counts[word] * share for word, share in alike.items())
    rarity = math.log(2 + total / max(found, 1)) / math.log(2 + total)
    # A number is more often the new value than the old one.
    rarity *= _TYPED_NUMBER if typed[0].isdigit() else 1
    return {word: share * rarity for word, share in alike.items()}


def _best(worth: dict[str, float], words: frozenset[str]) -> float:
    return max((worth[word] for word in words if word in worth), default=0)
