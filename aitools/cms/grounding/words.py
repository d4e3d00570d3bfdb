"""The words of a message, and how near a word of the site comes to one of them."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

from django.conf.locale import LANG_INFO

_WORD = re.compile(r"\d+(?:[.,:]\d+)*|[\u3040-\u9fff]{1,2}|[^\W\d_]+")
# They belong to the asking, and say nothing of what is asked about.
_OF_ASKING = frozenset(
    re.findall(
        r"\w+",
        """a about an and any are as at be been but by can change correct could do does edit fix for
        from has have how i in instead is it its make many me much my no not now of on or our page
        please pls put rather read replace s say says set should site so still than that the there
        this to up update us was we website what whats when where which who why will with would you
        your
        aber am andere andern auf aus bei bitte das dem den der des die ein eine einer es fur haben
        hat im ist jetzt mit nicht noch nur seite sie sind soll statt und uns unser unsere von wie
        wir wird zu zum
        au ce changer dans de des du en est et la le les maintenant ne nos notre nous pas pour un
        une""",
    )
)
# What people call the parts of a page, by a word in the role of such a sentence.
_CALLED = {
    "heading": "heading headline header subheading uberschrift titre",
    "title": "title titled rename renamed retitle called titel umbenennen heissen titre renommer",
    "button": "button cta link knopf schaltflache bouton lien",
    "description": "description meta seo google beschreibung",
    "abstract": "abstract teaser summary intro excerpt anreisser resume",
    "alt": "alt picture pic image photo bild foto alternativtext",
}
ROLE_WORDS = {word: role for role, names in _CALLED.items() for word in names.split()}
# A kind's own name counts too.
KIND_WORDS = dict.fromkeys(["blog", "article", "beitrag", "blogbeitrag", "artikel"], "post")


def words_in(text: str) -> list[str]:
    """In lower case and without accents, which people in a hurry leave out."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return _WORD.findall("".join(each for each in letters if not unicodedata.combining(each)))


def telling_words(message: str) -> list[str]:
    return [word for word in dict.fromkeys(words_in(message)) if word not in _OF_ASKING]


def named_language(message: str, codes: Iterable[str]) -> str:
    typed = set(words_in(message))
    for code in codes:
        info = LANG_INFO.get(code, {})
        names = words_in(f"{info.get('name', '')} {info.get('name_local', '')}")
        if any(likeness(word, name) >= 0.8 for word in typed for name in names):
            return code
    return ""


def likeness(typed: str, word: str) -> float:
    """1 for the same word; less for another form, a part of a compound, or a slip; else 0."""
    if typed == word:
        return 1
    shorter, longer = sorted((typed, word), key=len)
    if len(shorter) < 3 or not (typed.isalpha() and word.isalpha()):
        return 0
    shared = next((i for i, letter in enumerate(shorter) if letter != longer[i]), len(shorter))
    if shared == len(shorter) and (shared > 3 or longer[shared:] in ("s", "e", "en", "ed", "ing")):
        return 0.9 if len(longer) - shared < 4 else 0.7
    if len(shorter) > 3 and len(longer) - len(shorter) < 3 and typed[0] == word[0]:
        is_swapped = sorted(typed) == sorted(word)
        if is_swapped or SequenceMatcher(None, typed, word).ratio() >= 0.8:
            return 0.8
    is_part = len(shorter) > 3 and longer.endswith(shorter) and len(longer) - len(shorter) > 3
    return 0.6 if shared > 4 or is_part else 0
