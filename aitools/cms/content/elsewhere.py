"""Tells where a text is that a visitor sees on a page, but that is not in the blocks searched."""

from collections.abc import Collection, Iterator

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from djangocms_alias.models import AliasPlugin

from aitools import ToolContext
from aitools.cms.content import lookup, markup
from aitools.cms.content.documents import Document
from aitools.cms.content.edits import text_blocks
from aitools.cms.content.searching import containing
from aitools.cms.content.snapshots import plugin_fields
from aitools.cms.content.texts import is_text

_MAX_READ = 10


def hints(
    document: Document, find: str, searched: Collection[str], context: ToolContext
) -> Iterator[str]:
    for address, plugin in document.plugins.items():
        if is_text(plugin):
            if _holds(plugin.body, find, is_html=True) and address not in searched:
                yield _("It is in block %s. Give that block, and no slot.") % address
        elif not isinstance(plugin, AliasPlugin) and any(
            _holds(text, find, is_html=False) for text in plugin_fields(plugin).values()
        ):
            yield _("It is in block %s, which is no text. Use change_plugin.") % address
    placed = [each.alias_id for each in document.plugins.values() if isinstance(each, AliasPlugin)]
    shown = Q(alias__in=placed)
    if document.is_page:
        shown |= Q(alias__static_code__gt="")
    chunks = lookup.visible_chunks(context).filter(shown, language=document.language)
    for chunk in _holding(chunks, find):
        context.record_read(chunk.target)
        yield _("It is in the shared chunk “%s”. Use edit_chunk with that name.") % chunk.title
    for translation in _holding(document.translations(), find):
        yield _("It is in another language. Give language “%s”.") % translation.language


def _holding(contents: QuerySet, find: str) -> Iterator[Document]:
    for document in map(Document, containing(contents, find, []).order_by("pk")[:_MAX_READ]):
        if any(_holds(body, find, is_html=True) for body in text_blocks(document).values()):
            yield document


def _holds(text: str, find: str, *, is_html: bool) -> bool:
    return bool(markup.find_text(text, find, "", is_html=is_html, ignore_case=True))
