"""Stores new content, and takes that back without touching what anyone else has made."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cms.models import CMSPlugin
from cms.utils.plugins import copy_plugins_to_placeholder
from django.contrib.admin.models import DELETION
from django.db.models import ManyToOneRel, ProtectedError, RestrictedError
from django.utils.translation import gettext as _
from djangocms_versioning.constants import DRAFT
from djangocms_versioning.models import Version

from aitools import Change, Conflict, ToolContext
from aitools.cms.content.blocks import digest
from aitools.cms.content.differences import change_of
from aitools.cms.content.documents import Document
from aitools.cms.content.references import plugins_pointing_to
from aitools.cms.content.registry import get_kinds
from aitools.cms.editing import drafts, history, writing
from aitools.cms.editing.edits import Edit
from aitools.cms.editing.format_1.undo_data import has_fingerprint
from aitools.cms.editing.publication import publish_offer


def fill(draft: Document, edits: Sequence[Edit], context: ToolContext) -> Document:
    """Write to a draft that the call has made. The creation's undo covers these edits."""
    plan = writing.Plan(draft, edits, writing.changes_of(draft, edits, context))
    return writing.write_plan(plan, context).draft if plan.changes else draft.reload()


def copy_blocks(source: Document, draft: Document, context: ToolContext) -> Document:
    """Into a new draft that has the same slots."""
    draft = drafts.open_draft(draft, context)
    for slot, placeholder in source.placeholders.items():
        if slot in draft.placeholders and (rows := placeholder.get_plugins_list(source.language)):
            copy_plugins_to_placeholder(rows, draft.placeholders[slot], draft.language)
    return drafts.keep_markup(source, draft.reload())


def record(change: Change, draft: Document, context: ToolContext, *, with_owner: bool) -> None:
    """`with_owner` says that the page or post itself is new, and not only this language."""
    undo = {"version": 2, "kind": "create", "with_owner": with_owner}
    undo["fingerprint"] = draft.fingerprint
    if with_owner:
        undo["arrangement"] = _arrangement(draft)
    whereabouts: dict[str, Any] = {
        "target": draft.target,
        "language": draft.language,
        "url": draft.url,
    }
    context.record(
        replace(change, **whereabouts, publish=publish_offer(draft, context), undo_data=undo)
    )


def undo_create(draft: Document, change: Change, context: ToolContext) -> None:
    data = change.undo_data
    if draft.state != DRAFT or draft.live():
        raise Conflict(_("%s has been published since.") % draft.label)
    draft.require(draft.version.check_discard, context)
    own = _own_contents(draft)
    if not has_fingerprint(draft, data):
        raise Conflict(_("%s has been changed since.") % draft.label)
    is_shown_in_history = data["with_owner"] and _require_unused(draft, data)
    if is_shown_in_history or (
        len(own) > 1 and not draft.kind.may_delete_versions(draft.content, context)
    ):
        draft.version.archive(context.user)
        history.log_version(draft, context, _("Archived"))
        note = _("Archived, because its earlier versions have to stay.")
    else:
        history.log(draft.content, context, _("Removed"), DELETION)
        _delete(draft, own, with_owner=data["with_owner"])
        note = _("Removed.")
    removed = {"before": change.after, "format": change.format, "note": note}
    context.record(change_of(draft, "", **removed, target=change.target, url=""))


def _own_contents(draft: Document) -> list[Any]:
    """The version that the call made and those since, newest first, if they have one author."""
    first = draft.version
    while first.source:
        first = first.source
    contents = draft.siblings().filter(language=draft.language, pk__gte=first.object_id)
    versions = Version.objects.filter(
        content_type=first.content_type, object_id__in=contents.values("pk")
    )
    if other := versions.exclude(created_by=first.created_by).first():
        message = _("%(document)s has a version by %(author)s by now.")
        raise Conflict(message % {"document": draft.label, "author": other.created_by})
    return list(contents.order_by("-pk"))


def _require_unused(draft: Document, data: dict[str, Any]) -> bool:
    """Returns whether an old version of something still points to it."""
    if draft.siblings().exclude(language=draft.language).exists():
        raise Conflict(_("%s has been translated since.") % draft.label)
    if draft.kind.below([draft.owner]).exists():
        raise Conflict(_("%s now has pages below it.") % draft.label)
    holders = {placeholder for placeholder, __ in plugins_pointing_to([draft.owner])}
    holders -= {each.pk for each in draft.placeholders.values()}
    if any(
        kind.current().filter(placeholders__in=holders).exists() for kind in get_kinds().values()
    ):
        raise Conflict(_("%s is now in use.") % draft.label)
    if data.get("arrangement", _arrangement(draft)) != _arrangement(draft):
        raise Conflict(
            _("%s has been moved, or its settings have been changed since.") % draft.label
        )
    return bool(holders)


def _arrangement(draft: Document) -> str:
    """With the rows that deleting the owner would take along or alter, such as its permissions."""
    owner, kind = draft.owner, draft.kind
    relations: list[Any] = [
        each
        for each in owner._meta.get_fields(include_hidden=True)
        if isinstance(each, ManyToOneRel)
    ]
    referring = {
        each.related_model._meta.label: sorted(rows.values_list("pk", flat=True))
        for each in relations
        if not issubclass(each.related_model, (kind.model, CMSPlugin, *kind.own_models))
        if (rows := each.related_model._base_manager.filter(**{each.field.name: owner})).exists()
    }
    return digest([kind.arrangement(owner), referring])


def _delete(draft: Document, own: list[Any], *, with_owner: bool) -> None:
    try:
        # Newest first, because a version protects the one that it was copied from.
        for content in own:
            content.delete()
        if with_owner and not draft.siblings().exists():
            draft.owner.delete()
        elif not draft.siblings().filter(language=draft.language).exists():
            draft.kind.language_removed(draft.owner, draft.language)
    except (ProtectedError, RestrictedError):
        raise Conflict(_("%s is now in use.") % draft.label) from None
