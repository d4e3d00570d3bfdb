"""Flags the links and images on a card that the model made up, or took from a page that it read."""

import html
import re
from dataclasses import replace

from django.utils.translation import gettext as _

from aitools.models import Message, Upload
from aitools.tools.base import Tool
from aitools.tools.change import Change, as_text
from aitools.tools.context import ToolContext

_IN_ATTRIBUTE = re.compile(r"""\b(?:href|src|action)=(?:"([^"]*)"|'([^']*)')""", re.IGNORECASE)
_IN_PROSE = re.compile(r"""\b(?:https?://|mailto:)[^\s<>"]+""", re.IGNORECASE)
_WORD = re.compile(r"""[^\s<>"'()\[\]„“”‘’]+""")
_LEAD = re.compile(r"^(?:https?://|mailto:)?(?:www\.)?")
_NAMED = 5


def with_unknown_flagged(preview: list[Change], tool: Tool, context: ToolContext) -> list[Change]:
    added = [_addresses(change.after) - _addresses(change.before) for change in preview]
    unknown: set[str] = set().union(*added)
    if unknown:
        given = _words_of_user(context)
        unknown = {each for each in unknown if not _words(each) <= given}
    if unknown:
        unknown -= set(tool.known_addresses(sorted(unknown), context))
    return [_flagged(change, new & unknown) for change, new in zip(preview, added, strict=True)]


def _addresses(value: object) -> set[str]:
    text = as_text(value)
    found = {double or single for double, single in _IN_ATTRIBUTE.findall(text)}
    found |= {each.rstrip(".,;:!?)'") for each in _IN_PROSE.findall(_IN_ATTRIBUTE.sub("", text))}
    addresses = (html.unescape(each).strip() for each in found)
    # A template's tag is not an address yet, and a phone number stands on the card as it is.
    return {each for each in addresses if each and not each.startswith(("#", "{", "tel:"))}


def _words_of_user(context: ToolContext) -> set[str]:
    """In their messages and attachments. A sub-agent's task is a model's writing."""
    messages = Message.objects.filter(
        conversation=context.conversation, role=Message.Role.USER, parent=None
    )
    documents = Upload.objects.filter(message__in=messages, media_type=Upload.TEXT)
    texts = [
        *messages.values_list("text", flat=True),
        *(bytes(data).decode() for data in documents.values_list("data", flat=True)),
    ]
    return _words("\n".join(texts))


def _words(text: str) -> set[str]:
    """People type “example.org” for https://www.example.org/."""
    return {_LEAD.sub("", word).rstrip(".,;:!?/") for word in _WORD.findall(text.lower())}


def _flagged(change: Change, addresses: set[str]) -> Change:
    if not addresses:
        return change
    named = [each[:200] for each in sorted(addresses)[:_NAMED]] + ["…"] * (len(addresses) > _NAMED)
    flag = _("Check where this leads, because it comes from neither you nor the site: %s")
    return replace(change, note=f"{change.note} {flag % ', '.join(named)}".strip())
