from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from aitools import ToolContext, ToolError
from aitools.cms.content.documents import Document
from aitools.cms.content.lookup import find_document
from aitools.cms.draft_tools import EditTool
from aitools.cms.editing import miss_hints, occurrences
from aitools.cms.editing.edits import Edit
from aitools.cms.editing.whereabouts import document_holding
from aitools.cms.grounding import intent
from aitools.cms.grounding.find import FindSentences
from aitools.cms.grounding.sentences import Sentence, plain, sentences_of
from aitools.cms.text.matching import Terms
from aitools.cms.tool_base import allows_any, schema
from aitools.models import Call

_TEXT = {"type": "string", "maxLength": 2000}
_REMEMBERED_CALLS = 6


@dataclass(frozen=True)
class _Shown:
    """Where a sentence was when the model was told of it."""

    resource: str
    language: str
    place: str = ""


class CorrectSentence(EditTool):
    name = "correct_sentence"
    description = gettext_lazy("Corrects one sentence, heading or label, wherever it is.")
    prompt = (
        "Change one sentence, heading, title or button, also for news that differs from it. "
        'corrected is sentence with only the wrong words changed; "" deletes it.'
    )
    parameters = schema("sentence", "corrected", sentence=_TEXT, corrected=_TEXT)
    has_format_1_wording = False
    activity_label = gettext_lazy("Correcting the sentence…")
    done_label = gettext_lazy("Corrected the sentence")

    def has_permission(self, user: Any) -> bool:
        return allows_any(user, "change")

    def get_choices(self, context: ToolContext) -> intent.Choices | list[intent.Choices]:
        return intent.for_correcting(list(self._shown(context)), context)

    def find_document(self, arguments: dict[str, Any], context: ToolContext) -> Document:
        if shown := self._shown(context).get(plain(arguments["sentence"])):
            return find_document(shown.resource, context, shown.language)
        return document_holding(arguments["sentence"], None, context)

    def edits(
        self, document: Document, arguments: dict[str, Any], context: ToolContext
    ) -> list[Edit]:
        text = plain(arguments["sentence"])
        same = [each for each in sentences_of(document) if each.text == text]
        shown = self._shown(context).get(text)
        same = [each for each in same if shown and str(each.unit.path) == shown.place] or same
        if len(same) != 1:
            message = _(
                "That is not exactly one whole sentence of %s. Call edit_resource with find and "
                "replace."
            )
            raise ToolError(message % document.label, resource=document.reference)
        if not same[0].unit.is_editable:
            raise ToolError(miss_hints.not_editable(same[0].unit))
        return _correction(same[0], arguments["corrected"].strip())

    def _shown(self, context: ToolContext) -> dict[str, _Shown]:
        """The sentences that this conversation has lately found or written, by their text."""
        if not (run := context.run):
            return {}
        calls = Call.objects.filter(
            run__conversation=run.conversation_id,
            tool_class__in=[FindSentences.name, self.name],
            status=Call.Status.SUCCEEDED,
        )
        shown = {}
        for call in reversed(calls.order_by("-pk")[:_REMEMBERED_CALLS]):
            result = call.result
            for each in result.get("sentences", ()):
                shown[each["text"]] = _Shown(each["resource"], each["language"], each["place"])
            if call.tool_class == self.name and "kind" in result:
                shown.pop(plain(call.arguments["sentence"]), None)
                # For “no, make it 16”. Within one turn a weak model would only polish it further.
                if call.run_id != run.pk and (text := plain(call.arguments["corrected"])):
                    shown[text] = _Shown(f"{result['kind']}:{result['id']}", result["language"])
        return shown


def _correction(sentence: Sentence, corrected: str) -> list[Edit]:
    """Only the words that differ, so that markup and links stay."""
    unit, (start, end) = sentence.unit, sentence.span
    addresses = [each for each in sentence.document.links() if each.path.block == unit.path.block]
    text = sentence.text
    # A deleted sentence takes the space beside it along, if its line has one.
    for find in [text] if corrected else [f" {text}", f"{text} ", text]:
        for found in occurrences.find_occurrences([unit], addresses, Terms(find, corrected)):
            splices = found.splices.get(unit, [])
            if found.doubt == "unclear":
                raise ToolError(miss_hints.unclear())
            if splices and not found.is_link and all(start <= at <= end for at, *__ in splices):
                return [*occurrences.as_edits([found])]
    return []
