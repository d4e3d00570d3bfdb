"""The house style as a request carries it, and the check of a translation against its glossary."""

import re
import unicodedata
from dataclasses import dataclass

from aitools.models import GlossaryTerm, HouseStyle

# Of a longer glossary, a request carries only the terms that occur in its text.
WHOLE_GLOSSARY = 50
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces between words, and Korean joins
# particles to them. Any other letter or digit next to a term makes it part of another word.
_LETTER = re.compile(
    r"[^\W_\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
)


@dataclass(frozen=True)
class StyleGuide:
    """The rules and terms that apply to one language. Its methods make no queries."""

    rules: str
    terms: list[GlossaryTerm]

    def instructions(self, text: str) -> str:
        """What the model is told when it works on this text."""
        terms = self.terms
        if len(terms) > WHOLE_GLOSSARY:
            # The text may be JSON, whose escapes would hide the start of a word.
            words = _folded(text)
            terms = [t for t in terms if _folded(t.term) in words or _folded(t.required) in words]
        parts = [f"House style:\n{self.rules}"] if self.rules else []
        if terms:
            parts.append("\n".join(["Glossary, to be followed exactly:", *map(_line, terms)]))
        return "\n\n".join(parts)

    def broken_terms(self, source: str, translation: str) -> list[GlossaryTerm]:
        """The terms that are words of the source, and whose translation is missing.

        Both are plain text. The translation may be part of a word, which allows for endings and
        compounds. A term inside a longer one, as "table" in "coffee table", does not count.
        """
        rest, translated = _folded(source), _folded(translation)
        broken = []
        for term in sorted(self.terms, key=lambda term: -len(term.term)):
            if (word := _folded(term.term)) and word in rest:
                rest, count = _as_whole_word(word).subn("\0", rest)
                if count and _folded(term.required) not in translated:
                    broken.append(term)
        return broken


def style_guide(language: str = "") -> StyleGuide:
    """For "de-at": the style of all languages, then German, then Austrian. The last term wins."""
    language = language.lower()
    codes = {"", language.partition("-")[0], language}
    styles = list(HouseStyle.objects.filter(language__in=codes).prefetch_related("terms"))
    terms = {_folded(term.term): term for style in styles for term in style.terms.all()}
    return StyleGuide("\n".join(s.rules for s in styles if s.rules), list(terms.values()))


def _line(term: GlossaryTerm) -> str:
    rule = f'write "{term.translation}"' if term.translation else "never translate it"
    return f'- "{term.term}": {rule}' + (f" ({term.note})" if term.note else "")


def _as_whole_word(word: str) -> re.Pattern[str]:
    before = f"(?<!{_LETTER.pattern})" if _LETTER.match(word[0]) else ""
    after = f"(?!{_LETTER.pattern})" if _LETTER.match(word[-1]) else ""
    return re.compile(before + re.escape(word) + after)


def _folded(text: str) -> str:
    """Without differences of case, white space, apostrophes and soft hyphens."""
    text = unicodedata.normalize("NFKC", text).replace("\u2019", "'").replace("\xad", "")
    return " ".join(text.casefold().split())
