"""The trial render: draws a draft's placeholders as a visitor would get them."""

import copy
import logging
from collections.abc import Collection
from typing import Any

from cms.models import Placeholder
from django.contrib.auth.models import AnonymousUser
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import override

from aitools import ToolContext, ToolError
from aitools.cms.compat.rendering import render_errors
from aitools.cms.content.blocks import Block
from aitools.cms.content.descriptions import brief
from aitools.cms.content.documents import Document
from aitools.toolkit import is_rehearsing

logger = logging.getLogger("aitools")


def broken_blocks(
    document: Document, context: ToolContext, slots: Collection[str] | None = None
) -> dict[Block, str]:
    """Those that raise an error, each with the name of that error."""
    chosen = [
        each for slot, each in document.placeholders.items() if slots is None or slot in slots
    ]
    # A rehearsal draws the whole page next, and shows there what fails.
    if not chosen or is_rehearsing():
        return {}
    request: Any = copy.copy(context.request)
    request.user, request.LANGUAGE_CODE = AnonymousUser(), document.language
    request.current_page = getattr(document.content, "page", None)
    # A placeholder keeps the plugins that it has rendered, so the renderer gets new ones.
    fresh = [Placeholder(pk=each.pk, slot=each.slot, source=document.content) for each in chosen]
    with transaction.atomic(), override(document.language):
        errors = render_errors(document.content, fresh, document.language, request)
        # A failed query must not spoil the call's transaction, and a plugin's writes must not stay.
        transaction.set_rollback(True)
    blocks = [block for block in document.tree().values() if block.plugin.pk in errors]
    for block in blocks:
        error = errors[block.plugin.pk]
        logger.warning("%s of %s does not render", block.address, document.target, exc_info=error)
    # Only the kind of error: its text could hold a secret.
    return {block: type(errors[block.plugin.pk]).__name__ for block in blocks}


def failure(message: str, document: Document, broken: dict[Block, str]) -> ToolError:
    """Tells the model which blocks fail. The message has places for the document and the block."""
    block = next(iter(broken))
    names = {"document": document.label, "block": f"{brief(block)} ({block.address})"}
    listed = [{"block": b.address, "type": b.type, "error": name} for b, name in broken.items()]
    return ToolError(message % names, failed=listed[:10])


def require_renders(document: Document, context: ToolContext) -> None:
    if broken := broken_blocks(document, context):
        message = _(
            "%(document)s cannot be published: %(block)s does not render. Mend or remove it."
        )
        raise failure(message, document, broken)
