"""Finds the document for an edit that gives only the text."""

from django.utils.translation import gettext as _

from aitools import ToolContext, ToolError
from aitools.cms.content import lookup
from aitools.cms.content.documents import Document
from aitools.cms.content.searching import containing
from aitools.cms.text.matching import Terms, find_text

_MAX_READ = 50


def document_holding(text: str, language: str | None, context: ToolContext) -> Document:
    """The only one that holds the text, among those that the user may see."""
    if not text.strip():
        raise ToolError(_("Call it again with resource: the title of the page to change."))
    found, is_complete = documents_holding(text, language, context)
    if len(found) == 1 and is_complete:
        return found[0]
    if not found and is_complete:
        raise ToolError(_("That text is nowhere. Call get_resources with one of its words."))
    candidates = found[: lookup.MAX_CANDIDATES]
    for document in candidates:
        context.record_read(document.target)
    message = _(
        "That text may be in several places. Call edit_resource with the resource and language "
        "of one, or replace_text for all."
    )
    raise ToolError(message, candidates=[each.summary() for each in candidates])


def documents_holding(
    text: str, language: str | None, context: ToolContext
) -> tuple[list[Document], bool]:
    """With whether these are all: of a common text only the first are read."""
    found, is_complete = [], True
    for kind, contents in lookup.visible(context).items():
        if language:
            contents = contents.filter(language=lookup.get_language(language, context))
        likely = list(containing(kind, contents, text).order_by("pk")[: _MAX_READ + 1])
        is_complete = is_complete and len(likely) <= _MAX_READ
        found += [each for each in Document.read_all(likely) if _holds(each, text)]
    return found, is_complete


def _holds(document: Document, text: str) -> bool:
    terms = Terms(text, ignore_case=True)
    return any(
        match.doubt in ("", "unclear")
        for unit in document.texts()
        for match in find_text(unit.value, terms, is_html=unit.format == "html")
    )
