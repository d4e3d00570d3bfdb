from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from aitools import Change, ToolContext, ToolError
from aitools.cms.content import lookup, markup, rights
from aitools.cms.content.documents import Document
from aitools.cms.content.paging import filled
from aitools.cms.content.tools import NAME, STRING, DraftTool, schema
from aitools.cms.replacing.survey import Hit, Replacement, Survey

_MAX_LISTED = 50
# Each change on the card holds its whole text, so a long text full of matches gets one tick box.
_MAX_SHOWN_PER_TEXT = 50_000
_TERM = {"type": "string", "maxLength": 1000}


class ReplaceText(DraftTool):
    name = "replace_text"
    description = gettext_lazy(
        "Replaces a text in the drafts of all pages and chunks that hold it."
    )
    prompt = (
        "Replace a plain text everywhere: in the titles, texts and link targets of all pages and "
        "chunks, in all languages, as drafts. parent limits it to a page and those below it. "
        "Tell the user what it skipped."
    )
    parameters = schema(
        "find",
        "replace",
        find=_TERM,
        replace=_TERM,
        parent=NAME,
        language=STRING,
        ignore_case={"type": "boolean"},
    )
    activity_label = gettext_lazy("Replacing the text…")
    done_label = gettext_lazy("Replaced the text")

    def has_permission(self, user: Any) -> bool:
        return rights.may_edit_some(user)

    def is_meant_to_go_live(self, document: Document) -> bool:
        # A page that is not live must not go live just because it holds the text.
        return document.live() is not None

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
        survey, changes = _survey(arguments, context), []
        for document, hits in survey.hits:
            live = self.publishes(document, context)
            for hit in hits:
                for key, matches in _choices(document, hit):
                    changes.append(hit.edit(matches).as_change(document, key=key, live=live))
            changes += self.preview_publishing(document, context)
        for document, reason in survey.skipped[:_MAX_LISTED]:
            label = _("Skipped: %s") % document.label
            changes.append(Change(label=label, target=document.target, note=reason))
        return changes

    def write(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        survey, changed, replaced = _survey(arguments, context), [], 0
        for document, hits in survey.hits:
            chosen = [(hit, each) for hit in hits if (each := _ticked(document, hit, context))]
            if chosen:
                saved = self.save(document, [hit.edit(each) for hit, each in chosen], context)
                changed.append(saved.summary())
                replaced += sum(len(matches) for __, matches in chosen)
        result = {"replaced": replaced, "changed": changed[:_MAX_LISTED], **_skipped(survey)}
        more = {"unticked": survey.places - replaced, "more_changed": len(changed[_MAX_LISTED:])}
        return result | filled(more)


def _survey(arguments: dict[str, Any], context: ToolContext) -> Survey:
    find, replace = arguments["find"], arguments["replace"]
    if not find.strip() or find == replace:
        raise ToolError(_("Give a text to find, and a different one to replace it with."))
    if markup.has_tags(find):
        raise ToolError(_("Give the text as people read it, without tags."))
    scopes = [lookup.visible_pages(context), lookup.visible_chunks(context)]
    if (parent := arguments.get("parent")) and parent != lookup.TOP_LEVEL:
        scopes = [scopes[0].filter(rights.within([lookup.find_page(parent, context).owner]))]
    if arguments.get("language"):
        scopes = [lookup.in_language(each, arguments, context) for each in scopes]
    survey = Survey(Replacement(find, replace, arguments.get("ignore_case", False)), context)
    for contents in scopes:
        survey.search(contents)
    if survey.hits:
        return survey
    if not (survey.skipped or survey.replacement.ignore_case):
        any_case = Survey(Replacement(find, replace, ignore_case=True), context)
        if any(map(any_case.candidates, scopes)):
            raise ToolError(_("That text is there only in another letter case. Give ignore_case."))
    message = _("That text is nowhere that you can change with this tool.")
    raise ToolError(message, **_skipped(survey))


def _choices(document: Document, hit: Hit) -> Iterator[tuple[str, list[markup.Match]]]:
    """The tick boxes of one text, each with its key."""
    key = f"{document.target}/{document.language}/{hit.place}"
    if len(hit.matches) * len(hit.text) > _MAX_SHOWN_PER_TEXT:
        yield key, hit.matches
    else:
        yield from ((f"{key}/{number}", [each]) for number, each in enumerate(hit.matches, 1))


def _ticked(document: Document, hit: Hit, context: ToolContext) -> list[markup.Match]:
    choices = _choices(document, hit)
    return [match for key, matches in choices if context.is_selected(key) for match in matches]


def _skipped(survey: Survey) -> dict[str, Any]:
    listed = survey.skipped[:_MAX_LISTED]
    for document, __ in listed:
        survey.context.record_read(document.target)
    skipped = [{"in": document.label, "why": reason[:200]} for document, reason in listed]
    parts = {"skipped": skipped, "more_skipped": len(survey.skipped) - len(listed)}
    return filled(parts)
