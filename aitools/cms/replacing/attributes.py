"""Tells of a phrase in a tooltip or an alt text inside a text, where no replacement reaches."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from aitools.cms.content.documents import Document
from aitools.cms.text.markup import words_in_attributes
from aitools.cms.text.matching import Terms, changes, find_text


def left_behind(document: Document, terms: Terms) -> Iterator[str]:
    message = _("It is in the tooltip or alt text “%s” inside a text. Change that in its HTML.")
    bodies = (unit.value for unit in document.texts() if unit.format == "html")
    for words in (each for body in bodies for each in words_in_attributes(body)):
        matches = find_text(words, terms, is_html=False)
        if any(not match.doubt and changes(words, match) for match in matches):
            yield message % words[:60]
