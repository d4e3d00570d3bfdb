"""Takes back the creation of a page, a chunk or a translation."""

from typing import Any

from cms.models import PageContent
from cms.utils.page_permissions import user_can_delete_page_translation
from django.contrib.admin.models import DELETION
from django.db.models import ProtectedError, RestrictedError
from django.utils.translation import gettext as _
from djangocms_alias.models import AliasContent
from djangocms_versioning.constants import DRAFT

from aitools import Change, Conflict, ToolContext
from aitools.cms.content import history
from aitools.cms.content.documents import Document, current
from aitools.cms.content.snapshots import fingerprint


def creation_undo_data(draft: Document, *, with_owner: bool) -> dict[str, Any]:
    """`with_owner` says that the page or alias itself is new, and not only this language."""
    state = {"language": draft.language, "fingerprint": fingerprint(draft)}
    return {"version": 1, "kind": "create", "with_owner": with_owner, **state}


def undo_create(change: Change, context: ToolContext) -> None:
    draft = Document.lock(change.target, change.undo_data["language"])
    with_owner = change.undo_data["with_owner"]
    if draft.state != DRAFT or draft.live():
        raise Conflict(_("%s has been published since.") % draft.label)
    draft.require(draft.version.check_discard, context)
    if fingerprint(draft) != change.undo_data["fingerprint"]:
        raise Conflict(_("%s has been changed since.") % draft.label)
    if with_owner:
        _require_unused(draft)
    if _may_delete(draft, context):
        history.log(draft.content, context, _("Removed"), DELETION)
        _delete(draft, with_owner)
        note = _("Removed.")
    else:
        draft.version.archive(context.user)
        history.log_version(draft, context, _("Archived"))
        note = _("Archived, because its earlier versions have to stay.")
    removed = {"before": change.after, "format": change.format, "note": note}
    context.record(Change(label=draft.label, target=draft.target, live=False, **removed))


def _require_unused(draft: Document) -> None:
    if draft.siblings().exclude(language=draft.language).exists():
        raise Conflict(_("%s has been translated since.") % draft.label)
    if draft.is_page:
        if draft.owner.get_children().exists():
            raise Conflict(_("%s now has pages below it.") % draft.label)
        return
    holders = draft.owner.cms_plugins.values("placeholder")
    for model in (PageContent, AliasContent):
        if current(model).filter(placeholders__in=holders).exists():
            raise Conflict(_("%s is now in use.") % draft.label)


def _may_delete(draft: Document, context: ToolContext) -> bool:
    """Whoever may edit a first draft may discard it. Deleting a history takes more."""
    if not draft.is_page and draft.owner.cms_plugins.exists():
        return False
    if draft.siblings().filter(language=draft.language).count() == 1:
        return True
    if draft.is_page:
        return user_can_delete_page_translation(context.user, draft.owner, draft.language)
    return context.user.has_perm("djangocms_alias.delete_alias")


def _delete(draft: Document, with_owner: bool) -> None:
    try:
        # Newest first, because a version protects the one that it was copied from.
        for content in draft.siblings().filter(language=draft.language).order_by("-pk"):
            content.delete()
        if with_owner:
            draft.owner.delete()
        elif draft.is_page:
            draft.owner.urls.filter(language=draft.language).delete()
    except (ProtectedError, RestrictedError):
        raise Conflict(_("%s is now in use.") % draft.label) from None
