"""Finds the pictures of the media library that a message is about. Their alt text is on no page."""

import re
from functools import reduce
from operator import or_
from typing import Any

from django.apps import apps
from django.db.models import Q

from aitools import ToolContext
from aitools.cms import media_library
from aitools.cms.content.text_filters import contains
from aitools.cms.grounding.agent_tools import records_in_use
from aitools.cms.grounding.words import ROLE_WORDS, likeness, telling_words, words_in

_FILE_NAME = re.compile(r"[\w-]+\.(?:png|jpe?g|gif|webp|avif|svg)\b", re.IGNORECASE)
_ALT_TEXT = re.compile(r"\balt(?:ernati[fv]e?)?[ -]?(?:te?xt|tag)|\btexte alt", re.IGNORECASE)
_SEARCHED = ("name", "original_filename", "default_alt_text")
_MAX_WORDS, _MAX_READ, _MAX_SHOWN = 20, 200, 3
_STEM = 4
_SHARE_OF_BEST = 0.7


def is_about_alt_text(message: str) -> bool:
    return bool(_ALT_TEXT.search(message))


def named_pictures(message: str, context: ToolContext) -> list[Any]:
    names = _FILE_NAME.findall(message)[:_MAX_SHOWN]
    return _pictures(list(map(media_library.with_name, names)), context)[:_MAX_SHOWN]


def described_pictures(message: str, context: ToolContext) -> list[Any]:
    """If the message speaks of a picture, those whose name or alt text has most of its words."""
    typed = telling_words(message)[:_MAX_WORDS]
    words = [word for word in typed if ROLE_WORDS.get(word) != "alt"]
    if words == typed:
        return []
    stems = [word[:_STEM] for word in words if len(word) > 2]
    likely = _pictures([contains(field, stem) for stem in stems for field in _SEARCHED], context)
    scores = {image: _score(image, words) for image in likely}
    least = _SHARE_OF_BEST * max(scores.values(), default=0)
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return [image for image in ranked if scores[image] > least][:_MAX_SHOWN]


def _score(image: Any, typed: list[str]) -> float:
    """The name counts double, since the new alt text in a message may be like another's."""
    return sum(
        weight * max((likeness(word, own) for own in words_in(text)), default=0)
        for weight, text in ((2, image.label), (1, image.default_alt_text or ""))
        for word in typed
    )


def _pictures(conditions: list[Q], context: ToolContext) -> list[Any]:
    if not (conditions and apps.is_installed("filer") and _agent_has_the_library(context)):
        return []
    found = media_library.visible_files(context).filter(reduce(or_, conditions))
    return list(found.order_by("-pk")[:_MAX_READ])


def _agent_has_the_library(context: ToolContext) -> bool:
    """All of it: a rule on one of its picture tools may hold some folder back."""
    records = records_in_use(context, "get_images", "edit_image").filter(enabled=True)
    if not records.exists():
        return False
    if not context.agent:
        return True
    attached = context.agent.attachments.filter(Q(tool__in=records) | Q(group__tools__in=records))
    return not any(attached.values_list("rules", flat=True))
