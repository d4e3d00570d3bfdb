"""Tells of a phrase that runs through a plugin inside a text, such as a link, and so stays."""

import re
from collections.abc import Iterator

from django.db.models import Q
from django.utils.html import escape
from django.utils.translation import gettext as _
from djangocms_text.utils import OBJ_ADMIN_RE

from aitools.cms.content.blocks import Block
from aitools.cms.content.documents import Document
from aitools.cms.content.text_filters import NOTHING
from aitools.cms.text.markup import as_typed
from aitools.cms.text.matching import Terms, find_text

_BETWEEN = r"(?:\W|&nbsp;){0,8}"


def might_be_in(column: str, terms: Terms) -> Q:
    """One of its words stands beside a plugin."""
    words = re.findall(r"\w+", as_typed(terms.find))
    if column != "body" or len(words) < 2:
        return NOTHING
    word = f"(?:{'|'.join(dict.fromkeys(words))})"
    beside = f"{word}{_BETWEEN}<cms-plugin|</cms-plugin>{_BETWEEN}{word}"
    return Q(body__contains="<cms-plugin") & Q(body__iregex=beside)


def left_behind(document: Document, terms: Terms) -> Iterator[str]:
    for block in document.tree().values():
        if block.is_text and block.children and _runs_through(block, terms):
            yield _("It runs through a link or another plugin in a text. Replace each part alone.")


def _runs_through(text: Block, terms: Terms) -> bool:
    body, labels = text.values["body"], [_label(child) for child in text.children]
    whole = OBJ_ADMIN_RE.sub(lambda tag: labels[int(tag["pk"]) - 1], body)
    in_whole, *in_parts = (
        sum(match.doubt in ("", "unclear") for match in find_text(each, terms))
        for each in (whole, body, *labels)
    )
    return in_whole > sum(in_parts)


def _label(block: Block) -> str:
    units = (unit.value if unit.format == "html" else escape(unit.value) for unit in block.texts())
    return next(units, " ")
