"""Opens drafts as the CMS's Edit button does."""

import warnings

from cms.models import CMSPlugin, Placeholder
from django.utils.translation import gettext as _
from djangocms_versioning import conf as versioning
from djangocms_versioning.constants import DRAFT
from djangocms_versioning.helpers import create_version_lock
from djangocms_versioning.models import Version

from aitools import ToolContext, ToolError
from aitools.cms.content.documents import Document
from aitools.cms.editing import html_columns
from aitools.cms.text import bodies
from aitools.toolkit import is_rehearsing


def require_draftable(document: Document, context: ToolContext) -> None:
    """Raise unless the user could open a draft by hand. It writes nothing."""
    document.require_editable(context)
    unknown = {block.type for block in document.tree().values() if not block.is_installed}
    if unknown and document.state != DRAFT:
        message = _("%(document)s holds a %(type)s, which is not installed, so it gets no draft.")
        raise ToolError(message % {"document": document.label, "type": min(unknown)})


def open_draft(document: Document, context: ToolContext) -> Document:
    """The draft as it is now, made and locked for the user if need be."""
    latest = document.reload()
    if latest.state == DRAFT:
        draft = latest
        draft.require_editable(context)
    elif is_rehearsing() and document.content == latest.content:
        # Copying costs more than drawing the page, and this version will be rolled back as well.
        require_draftable(document, context)
        Version.objects.filter(pk=document.version.pk).update(state=DRAFT, locked_by=context.user)
        draft = latest.reload()
    else:
        # Copying while there is a draft would archive that draft.
        draft = copy_version(document if document.content == latest.content else latest, context)
    if versioning.LOCK_VERSIONS and draft.version.locked_by_id is None:
        create_version_lock(draft.version, context.user)
    draft.require(draft.version.check_modify, context)
    if missing := [slot for slot in draft.slots if slot not in draft.placeholders]:
        Placeholder.objects.bulk_create(Placeholder(slot=s, source=draft.content) for s in missing)
        return draft.reload()
    return draft


def copy_version(document: Document, context: ToolContext) -> Document:
    """A new draft with this version's content."""
    require_draftable(document, context)
    with warnings.catch_warnings():
        # Alias warns of a missing version just before versioning creates it.
        warnings.filterwarnings("ignore", "No user has been supplied")
        version = document.version.copy(context.user)
    draft = Document(version.content)
    draft.version, draft.slots = version, document.slots
    if html_columns.put_back(draft.content, html_columns.at_risk(document.content)):
        draft = draft.reload()
    return keep_markup(document, draft)


def keep_markup(source: Document, copy: Document) -> Document:
    """Copying sanitises each text, which would drop a stored frame that no card has shown."""
    is_changed = False
    for old, new in zip(source.tree().values(), copy.tree().values(), strict=False):
        if old.stamp != new.stamp:
            continue
        is_changed |= html_columns.put_back(new.plugin, html_columns.at_risk(old.plugin))
        differs = old.is_text and old.plugin.body != new.plugin.body
        if differs and bodies.has_forbidden_markup(old.plugin.body):
            children = [child.plugin for child in new.children]
            bodies.write_body(new.plugin, children, old.values["body"])
            is_changed = True
    return copy.reload() if is_changed else copy


def close_gaps(draft: Document) -> Document:
    """The CMS's code for moving and deleting plugins counts on positions without gaps."""
    is_changed = False
    for placeholder in draft.placeholders.values():
        rows = CMSPlugin.objects.filter(placeholder=placeholder, language=draft.language)
        for number, (pk, position) in enumerate(
            rows.order_by("position").values_list("pk", "position"), 1
        ):
            if position > number:
                is_changed = bool(rows.filter(pk=pk).update(position=number))
    return draft.reload() if is_changed else draft
