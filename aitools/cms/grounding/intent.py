"""Rules out tools that a message does not ask for, where a provider holds the model to choices.

A small model takes any tool whose name has a word of the message. It makes a new page for a new
button label, and cuts a sentence to pieces with a replacement on the whole site.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from cms.utils.i18n import get_language_list
from djangocms_versioning.constants import PUBLISHED

from aitools import ToolContext
from aitools.cms.grounding import cues
from aitools.cms.grounding.agent_tools import records_in_use
from aitools.cms.grounding.swaps import with_new_number, with_new_word
from aitools.cms.grounding.words import ROLE_WORDS, named_language, words_in
from aitools.models import Call

_NEXT_CLAUSE = re.compile(r"[,.;!+&-] \w|\b(?:and|then|und|dann|et|puis)\b", re.IGNORECASE)
_GIVES_WORDS = re.compile(r"[\"“„«]|->|→|\b(?:and|und|et)\b(?! (?:pub|put|make it))", re.IGNORECASE)
_LONG_NUMBER = re.compile(r"[+(]?\d[\d ()/-]{6,}\d")
_FOR_WORDS = ("find", "replace", "content", "partial")
_LONGEST_REPLY = 4


Choices = dict[str, list[Any]]


@dataclass(frozen=True)
class _Message:
    text: str
    sentences: list[dict[str, Any]]
    pictures: list[str]
    is_question: bool
    is_first_step: bool

    def has(self, cue: cues.Cue) -> bool:
        """A question asks for no write, whatever its words are."""
        return bool(cue.found_in(self.text)) and not self.is_question


def is_answered(context: ToolContext) -> bool:
    """Whether a question has its sentences, so that a first search would only lead away."""
    if not ((message := _message(context)) and message.is_question and message.is_first_step):
        return False
    return bool(message.sentences) and not cues.STOCKTAKING.found_in(message.text)


def for_creating(context: ToolContext) -> Choices:
    message = _message(context)
    return {"resources": []} if message and not message.has(cues.NEW_DOCUMENT) else {}


def for_publishing(context: ToolContext) -> Choices:
    if not (message := _message(context)):
        return {}
    is_live = all(each.get("state") == PUBLISHED for each in message.sentences)
    # In “it costs 5 now, and put it live” the edit comes first.
    may_edit = bool(message.sentences and _NEXT_CLAUSE.search(message.text))
    is_early = message.is_first_step and is_live and may_edit
    return {"resources": []} if is_early or not message.has(cues.PUBLISH) else {}


def for_editing(arguments: Iterable[str], context: ToolContext) -> Choices:
    """Words are changed by their sentence, until a call has shown that this does not do."""
    if (message := _message(context)) and message.is_question:
        return {name: [] for name in arguments}
    if not (message and message.is_first_step and message.sentences):
        return {}
    named = {ROLE_WORDS.get(word) for word in words_in(message.text)} & {"button", "heading", "alt"}
    is_label = named & set(message.sentences[0]["role"].split()) and not message.has(cues.ADD)
    choices: Choices = {name: [] for name in (arguments if is_label else _FOR_WORDS)}
    # It would put the new number below the text that still has the old one.
    found = [each["text"] for each in message.sentences]
    if with_new_number(message.text, found) and not message.has(cues.ADD):
        choices["append"] = []
    return choices


def for_replacing(context: ToolContext) -> Choices:
    if not (message := _message(context)):
        return {}
    is_wide = message.has(cues.EVERYWHERE) or _is_repeated(message)
    if not is_wide or message.is_question:
        return {"find": []}
    # It would copy both from the first sentence that it was shown.
    choices: Choices = {} if message.has(cues.SECTION) else {"parent": []}
    if not named_language(message.text, get_language_list(context.site_id)):
        choices["language"] = []
    # Or it would take the words around a phone number along, and miss it everywhere else.
    typed = _LONG_NUMBER.findall(message.text)
    old = [number for each in message.sentences for number in _LONG_NUMBER.findall(each["text"])]
    if typed and old and message.is_first_step:
        choices |= {"find": list(dict.fromkeys(old)), "replace": typed}
    return choices


def for_correcting(sentences: list[str], context: ToolContext) -> Choices | list[Choices]:
    if (message := _message(context)) and message.is_question:
        return {"sentence": []}
    if not (message and message.is_first_step):
        return {"sentence": sentences}
    # It would correct one sentence and say “done”.
    if message.has(cues.EVERYWHERE) and _has_tool(context, "replace_text"):
        return {"sentence": []}
    found = [each["text"] for each in message.sentences]
    has_more = _GIVES_WORDS.search(message.text) or message.has(cues.ADD)
    readings = {} if has_more else with_new_word(message.text, found)
    if not (readings or has_more or ROLE_WORDS.keys() & words_in(message.text)):
        readings = with_new_number(message.text, found)
    if not readings:
        return {"sentence": sentences}
    # The likeliest sentences may have no number yet.
    free = {"sentence": [each for each in found[:2] if each not in readings]}
    return [free, *({"sentence": [old], "corrected": new} for old, new in readings.items())]


def for_pictures(context: ToolContext) -> Choices:
    if (message := _message(context)) and message.is_question:
        return {"image": []}
    if not (message and message.is_first_step):
        return {}
    if message.pictures:
        return {"image": message.pictures}
    # What was found is on a page, or no picture was spoken of.
    return {"image": []} if message.sentences else {}


def _message(context: ToolContext) -> _Message | None:
    """That of this run, if it is grounded and stands by itself. Otherwise nothing is ruled out."""
    if not (run := context.run) or context.locale.partition("-")[0] not in cues.LANGUAGES:
        return None
    groundings = Call.objects.filter(
        run__conversation=run.conversation_id,
        tool_class="find_sentences",
        source=Call.Source.CONTEXT,
        status=Call.Status.SUCCEEDED,
    )
    latest = list(groundings.order_by("-pk")[:2])
    if not (latest and latest[0].run_id == run.pk and _has_tool(context, "correct_sentence")):
        return None
    text, sentences = latest[0].arguments["query"], latest[0].result.get("sentences", [])
    # A few words, such as “the oak one”, answer what the model has asked.
    if len(latest) > 1 and (len(words_in(text)) <= _LONGEST_REPLY or not sentences):
        return None
    return _Message(
        text=text,
        sentences=sentences,
        pictures=[each["image"] for each in latest[0].result.get("pictures", ())],
        is_question=cues.is_question(text),
        is_first_step=not run.calls.exclude(source=Call.Source.CONTEXT).exists(),
    )


def _has_tool(context: ToolContext, tool_class: str) -> bool:
    return records_in_use(context, tool_class).filter(enabled=True).exists()


def _is_repeated(message: _Message) -> bool:
    """As a phone number or an address is, unless the message names the one place."""
    if not message.sentences:
        return False
    best, *others = message.sentences
    if set(words_in(best["title"])) <= set(words_in(message.text)):
        return False
    elsewhere = (each["text"] for each in others if each["resource"] != best["resource"])
    own = _numbered_phrases(best["text"])
    return "also_in" in best or any(own & _numbered_phrases(text) for text in elsewhere)


def _numbered_phrases(text: str) -> set[tuple[str, ...]]:
    words = words_in(text)
    phrases = zip(words, words[1:], words[2:], strict=False)
    return {phrase for phrase in phrases if sum(word[0].isdigit() for word in phrase) > 1}
