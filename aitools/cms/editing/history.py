"""Leaves the traces of an edit by hand, marked as made through the assistant."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from cms.models import Page
from cms.operations.helpers import send_post_page_operation, send_pre_page_operation
from cms.signals import post_placeholder_operation, pre_placeholder_operation
from django.contrib.admin.models import CHANGE, LogEntry
from django.db.models import Model
from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext as _
from djangocms_versioning.models import Version

from aitools import ToolContext
from aitools.cms.assisted_versions import AssistedVersion
from aitools.cms.compat.versions import acting_as
from aitools.cms.content.documents import Document
from aitools.toolkit import is_rehearsing

# The writing tool's clear_cache option; None outside a tool.
_clear_cache: ContextVar[bool | None] = ContextVar("aitools_clear_cache", default=None)


@contextmanager
def assisting(context: ToolContext, *, clear_cache: bool) -> Iterator[None]:
    """Inside, the CMS takes writes for the user's, and every admin log entry is marked."""
    token = _clear_cache.set(clear_cache)
    try:
        with acting_as(context.user):
            yield
    finally:
        _clear_cache.reset(token)


def is_assisting() -> bool:
    return _clear_cache.get() is not None


@receiver(pre_save, sender=LogEntry)
def _mark_log_entry(instance: LogEntry, **kwargs: Any) -> None:
    # The CMS writes entries of its own when it hears of an operation.
    if is_assisting():
        instance.change_message = _("%s (through the AI assistant)") % instance.get_change_message()


def log(instance: Model, context: ToolContext, message: str, action: int = CHANGE) -> None:
    """An entry in Django's admin log."""
    LogEntry.objects.log_actions(context.user.pk, [instance], action, message)


def log_version(
    document: Document, context: ToolContext, message: str, action: int = CHANGE
) -> None:
    """Call it after each write to a document: it dates, marks and logs the version."""
    if is_rehearsing():
        return
    Version.objects.filter(pk=document.version.pk).update(modified=timezone.now())
    mark, __ = AssistedVersion.objects.get_or_create(version_id=document.version.pk)
    if _clear_cache.get() and not mark.clear_cache:
        mark.clear_cache = True
        mark.save()
    log(document.content, context, message, action)


@contextmanager
def plugin_operation(
    operation: str, document: Document, context: ToolContext, **details: Any
) -> Iterator[dict[str, Any]]:
    """Sends the CMS's signals around a change of plugins. Add what is known only afterwards."""
    if is_rehearsing():
        yield details
        return
    details |= {"operation": operation, "request": context.request, "token": str(uuid.uuid4())}
    details |= {"language": document.language, "origin": document.url}
    pre_placeholder_operation.send(sender=Document, **details)
    yield details
    post_placeholder_operation.send(sender=Document, **details)


@contextmanager
def page_operation(
    operation: str, page: Page, context: ToolContext, **details: Any
) -> Iterator[None]:
    token = send_pre_page_operation(context.request, operation, obj=page, **details)
    yield
    send_post_page_operation(context.request, operation, token, obj=page, **details)
