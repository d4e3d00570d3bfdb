"""What a valid source does that its author may not expect. These are warnings, not errors."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.template.base import TextNode
from django.template.defaulttags import CommentNode, LoadNode
from django.template.loader_tags import BlockNode, ExtendsNode
from django.utils.translation import gettext as _

from aitools.cms.stored_templates.loader import proposed
from aitools.cms.stored_templates.references import (
    blocks_of,
    named_in,
    nodes_of,
    parent_of,
    stray_blocks,
)
from aitools.cms.stored_templates.review import readable_slots
from aitools.cms.stored_templates.usage import affected_templates


def warnings_for(path: str, sources: Mapping[str, str]) -> str:
    """About the template at `path`, if the sources were saved."""
    before = {each: _Outline.of(each) for each in affected_templates([path])}
    parent = parent_of(path)
    with proposed(sources):
        pairs = [(outline, _Outline.of(each)) for each, outline in before.items()]
        return " ".join([*_lost_parent(path, parent), *_losses(pairs), *_never_shown(path)])


@dataclass(frozen=True)
class _Outline:
    """What a template has, with all that it extends and includes."""

    slots: set[str]
    is_whole_page: bool
    has_toolbar: bool

    @classmethod
    def of(cls, path: str) -> "_Outline":
        paths = [path]
        for each in paths:
            paths += [name for name in named_in(each) if name not in paths]
        nodes = [node for each in paths for node in nodes_of(each)]
        texts = [node.s for node in nodes if isinstance(node, TextNode)]
        tags = [node.token.contents for node in nodes if not isinstance(node, TextNode)]
        return cls(
            slots=set(readable_slots(path)),
            is_whole_page=any(re.search(r"<html\b|<!doctype", text, re.I) for text in texts),
            has_toolbar=any(tag.startswith("cms_toolbar") for tag in tags),
        )


def _lost_parent(path: str, parent: str | None) -> Iterator[str]:
    if parent and not nodes_of(path, ExtendsNode):
        yield _("It no longer extends %s, so its pages lose all that comes from there.") % parent


def _losses(pairs: list[tuple[_Outline, _Outline]]) -> Iterator[str]:
    if any(old.is_whole_page and not new.is_whole_page for old, new in pairs):
        yield _("Visitors get a bare fragment in place of a whole HTML page.")
    if any(old.has_toolbar and not new.has_toolbar for old, new in pairs):
        yield _("Its pages lose the toolbar, so editors cannot edit them.")
    if slots := sorted({slot for old, new in pairs for slot in old.slots - new.slots}):
        message = _("These slots vanish, and their plugins are hidden but kept: %s.")
        yield message % ", ".join(slots)


def _never_shown(path: str) -> Iterator[str]:
    if stray := stray_blocks(path):
        known = blocks_of(parent_of(path) or path)
        message = _(
            "These blocks never show: %(stray)s. The template that it extends has: %(known)s."
        )
        yield message % {"stray": ", ".join(stray), "known": ", ".join(known)}
    outside = [
        node
        for extends in nodes_of(path, ExtendsNode)
        for node in extends.nodelist
        if not isinstance(node, BlockNode | LoadNode | CommentNode) and node.token.contents.strip()
    ]
    if outside:
        message = _("It extends another template, so what is outside its blocks has no effect: %s")
        yield message % outside[0].token.contents.strip()[:60]
