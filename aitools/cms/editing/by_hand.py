"""Makes an edit by hand wait for the lock that a call holds on the same page."""

from typing import Any

from cms import operations
from cms.signals import pre_placeholder_operation
from django.core.exceptions import PermissionDenied
from django.dispatch import receiver
from django.utils.translation import gettext as _
from djangocms_versioning.constants import DRAFT
from djangocms_versioning.signals import pre_version_operation

from aitools.cms.content.documents import Document
from aitools.cms.content.registry import kind_of
from aitools.cms.editing.history import is_assisting
from aitools.toolkit import lock_targets, reference_to


@receiver(pre_placeholder_operation)
def _wait_before_editing(operation: str, **details: Any) -> None:
    """The CMS checks that a version is a draft before its transaction, and not again.

    An edit that was sent while a call published that draft would so change the live page.
    """
    if is_assisting():
        return
    names = ["placeholder", "target_placeholder"]
    if operation in (operations.MOVE_PLUGIN, operations.CUT_PLUGIN):
        names.append("source_placeholder")
    sources = (details[name].source for name in names if details.get(name))
    documents = [Document(source) for source in sources if kind_of(source)]
    lock_targets(document.target for document in documents)
    for document in documents:
        if document.siblings().filter(pk=document.content.pk).exclude(state=DRAFT).exists():
            raise PermissionDenied(_("This draft has just been published. Please reload the page."))


@receiver(pre_version_operation)
def _wait_before_changing_state(obj: Any, **kwargs: Any) -> None:
    if not is_assisting() and kind_of(obj.content):
        lock_targets([reference_to(obj.grouper)])
