from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from aitools import Change, ToolContext, ToolError
from aitools.cms.content import lookup
from aitools.cms.content.documents import Document
from aitools.cms.content.searching import unsearched
from aitools.cms.draft_tools import Destination, DraftTool
from aitools.cms.editing import writing
from aitools.cms.editing.edits import set_texts
from aitools.cms.editing.format_1 import cards as format_1
from aitools.cms.editing.occurrences import as_edits
from aitools.cms.grounding import intent
from aitools.cms.kinds.page_rights import within
from aitools.cms.limits import MAX_BATCH, filled
from aitools.cms.replacing.survey import Survey
from aitools.cms.text.markup import has_tags
from aitools.cms.text.matching import Terms
from aitools.cms.tool_base import BOOLEAN, NAME, STRING, allows_any, schema

_TERM = {"type": "string", "maxLength": 1000}


@dataclass(frozen=True)
class Replacement:
    survey: Survey
    destinations: dict[Document, Destination]
    unsearched: list[str]


class ReplaceText(DraftTool[Replacement]):
    name = "replace_text"
    description = gettext_lazy("Replaces a text in the drafts of all content that holds it.")
    prompt = (
        "Replace whole words everywhere: in the titles, texts, buttons and links of all pages, "
        "posts and chunks, in all languages, as drafts. parent limits it to a page and those below "
        "it. Tell the user what it skipped."
    )
    parameters = schema(
        "find",
        "replace",
        find=_TERM,
        replace=_TERM,
        parent=NAME,
        language=STRING,
        ignore_case=BOOLEAN,
        partial=BOOLEAN,
    )
    writes_in_parts = True
    activity_label = gettext_lazy("Replacing the text…")
    done_label = gettext_lazy("Replaced the text")

    def has_permission(self, user: Any) -> bool:
        return allows_any(user, "change")

    def get_choices(self, context: ToolContext) -> dict[str, list[Any]]:
        return intent.for_replacing(context)

    def destination(self, document: Document, context: ToolContext) -> Destination:
        # A page that is not live must not go live just because it holds the text.
        if document.live() is None:
            return Destination(offers_publishing=False)
        return super().destination(document, context)

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> list[Change]:
        return format_1.old_card(context) or super().preview(arguments, context)

    def write(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        if not (card := format_1.old_card(context)):
            return super().write(arguments, context)
        changed = []
        for document, texts in format_1.ticked_texts(card, context):
            plan = writing.plan_edits(document, set_texts(texts), context)
            destination = Destination(offers_publishing=document.live() is not None)
            changed.append(destination.write(plan, context).summary())
        replaced = sum(bool(each.key) and context.is_selected(each.key) for each in card)
        return {"replaced": replaced, "changed": changed[:MAX_BATCH]}

    def plan(self, arguments: dict[str, Any], context: ToolContext) -> Replacement:
        survey = _survey(arguments, context)
        destinations = {each: self.destination(each, context) for each in survey.choices}
        return Replacement(survey, destinations, _unsearched())

    def show(self, plan: Replacement, context: ToolContext) -> list[Change]:
        changes = []
        for document, choices in plan.survey.choices.items():
            changes += plan.destinations[document].shown([choice.change for choice in choices])
        for document, reason in _reasons(plan.survey)[:MAX_BATCH]:
            label = _("Skipped: %s") % document.label
            changes.append(Change(label=label, target=document.target, note=reason))
        remarks = [_("Not searched: %s.") % ", ".join(plan.unsearched)]
        if count := plan.survey.left["partial"] + plan.survey.left["address"]:
            remarks.append(_("Matches inside longer words, numbers or addresses stay: %d.") % count)
        return [*changes, Change(label=_("Left as it is"), note=" ".join(remarks))]

    def carry_out(
        self, plan: Replacement, arguments: dict[str, Any], context: ToolContext
    ) -> dict[str, Any]:
        unticked = set(context.approved.unticked if context.approved else ())
        changed, counts = [], dict.fromkeys(["replaced", "unticked", "added_since_the_card"], 0)
        for done, (document, choices) in enumerate(plan.survey.choices.items(), 1):
            chosen = []
            for choice in choices:
                if context.is_selected(key := choice.change.key):
                    chosen += choice.occurrences
                else:
                    counts["unticked" if key in unticked else "added_since_the_card"] += len(
                        choice.occurrences
                    )
            if edits := as_edits(chosen):
                edit_plan = writing.Plan(
                    document, edits, writing.changes_of(document, edits, context)
                )
                changed.append(plan.destinations[document].write(edit_plan, context).summary())
                counts["replaced"] += sum(each.places for each in chosen)
            context.checkpoint(done, len(plan.survey.choices))
        result = {"replaced": counts["replaced"], "changed": changed[:MAX_BATCH]}
        more = {**counts, "more_changed": len(changed[MAX_BATCH:]), "not_searched": plan.unsearched}
        return result | _left_out(plan.survey) | filled(more)


def _survey(arguments: dict[str, Any], context: ToolContext) -> Survey:
    options = {name: arguments.get(name, False) for name in ("ignore_case", "partial")}
    terms = Terms(arguments["find"], arguments["replace"], **options)
    if not terms.find.strip() or terms.find == terms.replace:
        raise ToolError(_("Give a text to find, and a different one to replace it with."))
    if has_tags(terms.find):
        raise ToolError(_("Give the text as people read it, without tags."))
    scopes, survey = _scopes(arguments, context), Survey(terms, context)
    survey.search(scopes)
    if survey.choices:
        return survey
    if survey.left["partial"] and not _reasons(survey):
        message = _("That text is there only inside longer words or numbers. Give partial.")
        raise ToolError(message, **_left_out(survey))
    if not (_reasons(survey) or terms.ignore_case):
        any_case = Survey(replace(terms, ignore_case=True), context)
        documents = (each for scope in scopes.items() for each in any_case.candidates(*scope))
        if any(not one.doubt for each in documents for one in any_case.occurrences(each)):
            raise ToolError(_("That text is there only in another letter case. Give ignore_case."))
    message = _("That text is nowhere that you can change with this tool.")
    raise ToolError(message, **_left_out(survey), not_searched=_unsearched())


def _scopes(arguments: dict[str, Any], context: ToolContext) -> lookup.Scopes:
    scopes = lookup.visible(context)
    if (parent := arguments.get("parent")) and parent != lookup.TOP_LEVEL:
        top = lookup.find_document(parent, context, kind="page")
        scopes = {top.kind: scopes[top.kind].filter(within([top.owner]))}
    if arguments.get("language"):
        return {kind: lookup.in_language(each, arguments, context) for kind, each in scopes.items()}
    return scopes


def _unsearched() -> list[str]:
    return [_("page templates"), *unsearched()]


def _reasons(survey: Survey) -> list[tuple[Document, str]]:
    return [(each, " ".join(dict.fromkeys(why))) for each, why in survey.skipped.items() if why]


def _left_out(survey: Survey) -> dict[str, Any]:
    reasons = _reasons(survey)
    for document, __ in reasons[:MAX_BATCH]:
        survey.context.record_read(document.target)
    skipped = [{"in": document.label, "why": why[:300]} for document, why in reasons[:MAX_BATCH]]
    more = {"partial_matches": survey.left["partial"], "inside_addresses": survey.left["address"]}
    return filled({"skipped": skipped, "more_skipped": len(reasons[MAX_BATCH:]), **more})
