"""The words by which a message shows what it wants, in English, German and French."""

import re

from aitools.cms.grounding.words import ROLE_WORDS, words_in

LANGUAGES = ("en", "de", "fr")
_DOCUMENT = r"(?:\w*(?:page|post|article|seite|beitrag|artikel)[sn]?|entry|story)"
_POLITE = r"(?:(?:please|pls|can|could|would|you|also|bitte) )*"


class Cue:
    """Is looked for in a message's words, which are in lower case and have no accents."""

    def __init__(self, pattern: str) -> None:
        self.pattern = re.compile(pattern)

    def found_in(self, message: str) -> str:
        match = self.pattern.search(" ".join(words_in(message)))
        return match[match.lastindex or 0] if match else ""


EVERYWHERE = Cue(
    r"\b(?:every ?where|wherever|throughout|globally|site ?wide|uberall|ueberall|partout"
    r"|(?:all|every|each|whole|entire|across|allen?|jede[mnr]?|ganzen?|gesamten?|toutes|tout)"
    r"(?: \w+){0,2} (?:(?:web)?(?:site|page|seite)[sn]?|places?|posts|mentions?|occurrences?"
    r"|stellen?))\b"
)
SECTION = Cue(r"\b(?:under|below|section|unter|bereich|sous|rubrique)\b")
NEW_DOCUMENT = Cue(
    r"\b(?:creat|erstell|anleg|cree|cop[iy]|kopi|duplicat|clon)"
    r"|\b(?:new|another|an?|neue[nr]?|eine?n?|une?|nouvel(?:le)?|nouveau|need|two|three)"
    rf"(?: (?!(?:in|on|to|of|for|the|our|auf|im|der|zur|la|sur)\b)\w+){{0,3}} {_DOCUMENT}\b"
    rf"|\b(?:add|make|write|draft) (?:blog )?{_DOCUMENT}\b"
    rf"|\b{_DOCUMENT} (?:\w+ ){{0,3}}(?:under|below|unter|sous)\b"
)
PUBLISH = Cue(
    r"\b(?:pub\w*l|live|online|releas|launch|visible|veroe?ffentl|freischalt|freigeb|en ligne)"
)
STOCKTAKING = Cue(
    r"\b(?:(?:sub)?pages|posts|drafts?|(?:un)?published|templates?|links|missing|broken"
    r"|(?:unter)?seiten|beitrage|entw[ua]rfe?|brouillons?)\b"
)
ADD = Cue(r"\b(?:add\b|append|insert|erganz|hinzu|einfug|ajout)|^mention")
_PART = f"(?:{'|'.join(ROLE_WORDS)})"
FIRST = Cue(
    rf"\b(?:top|first|upper|erste\w?|obere\w?|premier) {_PART}\b"
    rf"|\b{_PART} (?:at the top|on top|oben|en haut)\b"
)
LAST = Cue(
    rf"\b(?:bottom|last|lower|letzte\w?|untere\w?|dernier) {_PART}\b"
    rf"|\b{_PART} (?:at the (?:bottom|end)|unten|en bas)\b"
)
_ERRAND = Cue(
    rf"^{_POLITE}((?:send|e ?mail|mail|text|phone|ring|notify|remind|invite|order|buy|book|pay"
    r"|refund|invoice|cancel|print|tweet|share|schicke?|sende|bestelle?|buche?|drucke?|storniere?) "
    r"(?:an?|the|all|our|my|some|more|out|this|that|every\w*|\d+"
    r"|eine?[nm]?|de[nmr]|die|das|allen?|unsere?[nm]?))\b"
)
_ASKS = Cue(
    r"^(?:whats?|when|wheres?|who|which|how|(?:do|does|did|is|are)(?! the same| it poss)|was|wann"
    r"|wo|wer|welche[mnrs]?|wie|wieviele?|gibt es|quel(?:le)?s?|quand|combien|comment|est ce)\b"
    r"(?! about| to\b| \d)|\b(?:ask(?:s|ed|ing)|know|tell me|remind me|fragt|demande) "
    r"(?:what|when|where|who|which|how|if|whether|about|was|wann|wo|wie|ob|si)\b"
)
_CHANGE = Cue(
    r"\b(?:chang|fix|correct|updat|replac|remov|delet|renam|swap|edit|ander|aender|korrig|ersetz"
    r"|losch|entfern|umbenenn|corrig|remplac|supprim|instead|rather|wrong|typo|statt|falsch)"
)
_WISH = Cue(
    r"\b(?:should|now|make|put|set|say|possible|soll|sollte|jetzt|creat\w*|publish)\b"
    r"|^(?:(?:can|could|would|will) (?:you|we|it|the|that|this)|kannst|konnen|konnt\w*|why)\b"
    r"|^(?:how|what) about|\d"
)


def is_question(message: str) -> bool:
    """One that only wants to know. “Could it say nine?” and “Why ten? It is nine” want more."""
    asked, mark, rest = message.partition("?")
    wants_more = _CHANGE.found_in(asked) or ADD.found_in(asked) or re.search(r"[\"“„«]|->", asked)
    if wants_more or (words_in(rest) and not rest.strip().endswith("?")):
        return False
    return bool(_ASKS.found_in(asked) or (mark and not _WISH.found_in(asked)))


def is_errand(message: str, found: list[str]) -> bool:
    """A job outside the site, which a model would write into a sentence that shares a word."""
    if not (start := _ERRAND.found_in(message)) or ROLE_WORDS.keys() & words_in(message):
        return False
    # “Book a visit” may be the very text that is meant.
    return not any(start in " ".join(words_in(text)) for text in found)
