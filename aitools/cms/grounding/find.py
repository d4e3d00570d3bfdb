import json
from itertools import groupby
from typing import Any

from django.utils.translation import gettext_lazy as _

from aitools import ToolContext
from aitools.cms import media_library
from aitools.cms.content import lookup
from aitools.cms.grounding import intent
from aitools.cms.grounding.agent_tools import records_in_use
from aitools.cms.grounding.cues import is_errand
from aitools.cms.grounding.pictures import described_pictures, is_about_alt_text, named_pictures
from aitools.cms.grounding.ranking import best_sentences
from aitools.cms.grounding.sentences import ALT_TEXT, TEXT, Sentence
from aitools.cms.limits import filled
from aitools.cms.tool_base import EXCLUDE_OPTION, STRING, ReadTool, schema
from aitools.models import Call
from aitools.toolkit import resolve_reference

_LONGEST_QUERY = 1000
_BESIDE_PICTURES = 2


class FindSentences(ReadTool):
    name = "find_sentences"
    description = _("Finds the sentences, headings and labels of the site that a message is about.")
    prompt = "Find the sentences of the site about a topic, also in other words or misspelt."
    parameters = schema("query", query=STRING, language=STRING)
    config_schema = schema(
        **EXCLUDE_OPTION["properties"],
        limit={"type": "integer", "title": _("Limit"), "minimum": 1, "maximum": 20, "default": 6},
    )
    activity_label = _("Looking at the site…")
    done_label = _("Looked at the site")

    def get_choices(self, context: ToolContext) -> dict[str, list[Any]]:
        """A small model would search again and again. Beside the context, once is enough."""
        own = context.run and context.run.calls.filter(tool_class=self.name)
        return {"query": []} if own and own.exclude(source=Call.Source.CONTEXT).exists() else {}

    def answers_message(self, context: ToolContext) -> bool:
        return intent.is_answered(context)

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        scopes = lookup.visible(context, exclude=self._excluded(context))
        if arguments.get("language"):
            scopes = {k: lookup.in_language(each, arguments, context) for k, each in scopes.items()}
        message, limit = arguments["query"][:_LONGEST_QUERY], self.config["limit"]
        best = best_sentences(message, scopes, context)
        if is_errand(message, [same[0].text for same in best[:limit]]):
            return {"sentences": []}
        pictures = named_pictures(message, context)
        # A page's own alt text takes the place of the library's.
        if not (pictures or (best and best[0][0].role.endswith(ALT_TEXT))):
            pictures = described_pictures(message, context)
        if pictures:
            limit = 0 if is_about_alt_text(message) else min(limit, _BESIDE_PICTURES)
        found = {"sentences": [_describe(each, context) for each in best[:limit]]}
        return found | filled({"pictures": [_describe_picture(each, context) for each in pictures]})

    def may_see(self, target: str, context: ToolContext) -> bool:
        row: Any = resolve_reference(target)
        if media_library.is_file_model(type(row)):
            return media_library.visible_files(context).filter(pk=row.pk).exists()
        return super().may_see(target, context)

    def as_context(self, result: Any) -> str:
        """Lines take a third of the tokens of JSON. Each text is quoted, as it is only data."""
        lines = ["Sentences of the site that may help:"] if result["sentences"] else []
        order = list(dict.fromkeys(map(_source, result["sentences"])))
        together = sorted(result["sentences"], key=lambda each: order.index(_source(each)))
        # The likeliest comes last: a small model favours what stands next to the message.
        for source, sentences in groupby(reversed(together), _source):
            lines += [source, *map(_line, sentences)]
        if pictures := result.get("pictures"):
            lines.append("Images of the media library:")
            lines += [f"- {_quoted(each)}" for each in reversed(pictures)]
        return "\n".join(lines) or "No sentence of the site was found for this message."

    @classmethod
    def subject_of(cls, result: Any) -> str:
        titles = [each["title"] for each in result.get("sentences", ())]
        images = [each["image"] for each in result.get("pictures", ())]
        return ", ".join(dict.fromkeys([*images, *titles]))

    def _excluded(self, context: ToolContext) -> list[int]:
        """Nobody asks for this search, so it also keeps out of what the agent may not read."""
        readers = records_in_use(context, "get_resources", "get_resource_detail")
        configs = [self.config, *readers.values_list("config", flat=True)]
        return [page for config in configs for page in config.get("exclude", ())]


def _describe(same: list[Sentence], context: ToolContext) -> dict[str, Any]:
    """A text is listed once, so that it names one place."""
    sentence, document = same[0], same[0].document
    others = list(dict.fromkeys(each.document for each in same))[1:4]
    for each in (document, *others):
        context.record_read(each.target)
    described = {
        "text": sentence.text,
        "role": sentence.role,
        "title": document.title,
        "resource": f"{document.kind.name}:{document.owner.pk}",
        "language": document.language,
        "place": str(sentence.unit.path),
        "state": document.state,
    }
    return described | ({"also_in": [each.label for each in others]} if others else {})


def _describe_picture(image: Any, context: ToolContext) -> dict[str, Any]:
    context.record_read(image)
    return {"image": image.label, "alt_text": image.default_alt_text or ""}


def _source(sentence: dict[str, Any]) -> str:
    return f"In {_quoted(sentence['title'])} ({sentence['resource']}, {sentence['language']}):"


def _line(sentence: dict[str, Any]) -> str:
    role = "" if sentence.get("role", TEXT) == TEXT else f"{sentence['role']}: "
    also = f" (also in {_quoted(sentence['also_in'])})" if "also_in" in sentence else ""
    return f"- {role}{_quoted(sentence['text'])}{also}"


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
