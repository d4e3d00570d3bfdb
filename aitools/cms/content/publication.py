"""Takes a version live or offline, and back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cms.models import PageContent, PageUrl
from django.db import IntegrityError
from django.utils.translation import gettext as _
from djangocms_alias.models import AliasContent, AliasPlugin
from djangocms_text.html import clean_html
from djangocms_versioning.constants import DRAFT, PUBLISHED
from djangocms_versioning.models import Version

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.cms.content import history, texts
from aitools.cms.content.documents import Document
from aitools.cms.content.lookup import visible_chunks
from aitools.cms.content.rights import fresh_user
from aitools.cms.content.slugs import planned_path
from aitools.cms.content.snapshots import differences, fingerprint


def may_publish(document: Document, context: ToolContext) -> bool:
    return document.version.has_publish_permission(fresh_user(context))


def check_publish(document: Document, context: ToolContext) -> None:
    if not may_publish(document, context):
        raise Denied(_("You may not publish %s.") % document.label)
    if document.state == DRAFT:
        document.require(document.version.check_publish, context)
    else:
        document.require_editable(context)
    if document.is_page and not document.owner.is_home:
        page, path = document.owner, planned_path(document.content)
        urls = PageUrl.objects.filter(site=page.site_id, language=document.language, path=path)
        if urls.exclude(page=page).exists():
            raise _address_taken(document)


def pending_changes(document: Document, context: ToolContext) -> list[Change]:
    """All that publishing would show to visitors, whoever wrote it."""
    if document.state == PUBLISHED:
        return []
    author = document.version.created_by
    note = "" if author.pk == context.user.pk else _("From a draft that %s began.") % author
    return list(differences(document.live(), document, live=True, note=note, url=document.url))


def warnings(document: Document, context: ToolContext) -> list[str]:
    """Why visitors would get less than the editor expects once this version is published."""
    found: list[str] = []
    if live := document.live():
        # A draft's texts have passed the sanitiser. Imported ones that are live may not have.
        stored = "".join(each.body for each in live.plugins.values() if texts.is_text(each))
        found += filter(None, [texts.sanitiser_note(stored, clean_html(stored))])
        found += filter(None, [_address_note(document)])
    placed = [each.alias_id for each in document.plugins.values() if isinstance(each, AliasPlugin)]
    published = AliasContent.objects.filter(language=document.language).values("alias")
    hidden = visible_chunks(context).filter(alias__in=placed).exclude(alias__in=published)
    for name in dict(hidden.values_list("alias", "name")).values():
        found.append(_("The chunk “%s” shows only once it is published in this language.") % name)
    return found


def publish_notice(document: Document, remarks: Sequence[str] = (), **extra: Any) -> Change:
    note = _("Publishing shows this version to visitors.")
    parent = document.owner.parent if document.is_page else None
    if parent and document.owner.get_path_for_slug("-", document.language) is None:
        note = _("Visitors reach it only once the page above it is published.")
    return _notice(document, " ".join([note, *remarks]), **extra)


def unpublish_notice(document: Document, **extra: Any) -> Change:
    note = _("Unpublishing hides it from visitors.")
    if document.is_page and document.owner.numchild and not document.owner.is_home:
        note = _("Unpublishing hides it from visitors, and the pages below it too.")
    return _notice(document, note, before=_("Published"), after=_("Unpublished"), **extra)


def publish(document: Document, context: ToolContext) -> Document:
    """Publish the current version, and record all that went live."""
    return publish_with(pending_changes(document, context), document, context)


def publish_with(pending: list[Change], document: Document, context: ToolContext) -> Document:
    """Publish, and record `pending` and a notice from which it can all be undone."""
    previous = document.live()
    was_authors = document.version.locked_by_id == document.version.created_by_id
    published = _go_live(document, context)
    for change in pending:
        context.record(replace(change, url=published.url))
    undo = _undo_data("publish", published, previous=previous.content.pk if previous else None)
    undo["locked_by_author"] = was_authors
    if not previous:
        undo["children"] = sorted(_live_children(published))
    context.record(publish_notice(published, undo_data=undo))
    return published


def unpublish(live: Document, context: ToolContext) -> Document:
    undo = _undo_data("unpublish", live, content=live.content.pk)
    _go_offline(live, context)
    document = live.reload()
    context.record(unpublish_notice(document, undo_data=undo))
    return document


def undo_publish(change: Change, context: ToolContext) -> None:
    """What was live before is live again, and what was published is a draft again."""
    document = Document.lock(change.target, change.undo_data["language"])
    live = document.live()
    if not live or fingerprint(live) != change.undo_data["fingerprint"]:
        raise Conflict(_("%s has been published or unpublished since.") % document.label)
    if change.undo_data["previous"] is None:
        if _live_children(live).difference(change.undo_data["children"]):
            raise Conflict(_("%s now has pages below it.") % document.label)
        _go_offline(live, context)
        context.record(unpublish_notice(live.reload()))
    else:
        _require_no_other_draft(document, live)
        previous = _stored_version(document, change.undo_data["previous"])
        previous.require_editable(context)
        restored = _go_live(previous.copy(context), context)
        for difference in differences(live, restored, live=True, url=restored.url):
            context.record(difference)
        context.record(publish_notice(restored))
    if (latest := document.reload()).state != DRAFT:
        latest.require_editable(context)
        draft, author = live.copy(context), live.version.created_by
        # It may be a colleague's, who has to be able to go on with it.
        lock = {"locked_by": author} if change.undo_data["locked_by_author"] else {}
        Version.objects.filter(pk=draft.version.pk).update(created_by=author, **lock)
        history.log_version(draft, context, _("Made a draft again"))


def undo_unpublish(change: Change, context: ToolContext) -> None:
    document = Document.lock(change.target, change.undo_data["language"])
    if document.live():
        raise Conflict(_("%s has been published since.") % document.label)
    offline = _stored_version(document, change.undo_data["content"])
    if document.state != DRAFT and fingerprint(document) != change.undo_data["fingerprint"]:
        raise Conflict(_("%s has been changed since.") % document.label)
    _require_no_other_draft(document, offline)
    offline.require_editable(context)
    context.record(publish_notice(_go_live(offline.copy(context), context)))


def _go_live(document: Document, context: ToolContext) -> Document:
    check_publish(document, context)
    draft = document if document.state == DRAFT else document.open_draft(context)
    draft.require(draft.version.check_publish, context)
    try:
        draft.version.publish(context.user)
    except IntegrityError:
        raise _address_taken(draft) from None
    history.log_version(draft, context, _("Published"))
    return draft.reload()


def _go_offline(live: Document, context: ToolContext) -> None:
    live.require(live.version.check_unpublish, context)
    live.version.unpublish(context.user)
    history.log_version(live, context, _("Unpublished"))


def _live_children(document: Document) -> set[int]:
    """The pages that would go offline with it."""
    if not document.is_page or document.owner.is_home:
        return set()
    below = PageContent.objects.filter(page__parent=document.owner, language=document.language)
    return set(below.values_list("page", flat=True))


def _address_note(draft: Document) -> str:
    old = draft.owner.get_path(draft.language, fallback=False) if draft.is_page else None
    if not old or old == planned_path(draft.content):
        return ""
    note = _("Links to the old address, /%s/, will lead nowhere.") % old
    if draft.owner.numchild:
        return f"{note} {_('The pages below it get new addresses too.')}"
    return note


def _require_no_other_draft(document: Document, same_as: Document) -> None:
    # Versioning brings a version back only by way of a new draft, and there can be just one.
    if document.state == DRAFT and fingerprint(document) != fingerprint(same_as):
        message = _("%(document)s has a draft by %(author)s, which this would displace.")
        author = document.version.created_by
        raise Conflict(message % {"document": document.label, "author": author})


def _stored_version(document: Document, content_id: int) -> Document:
    if content := document.siblings().filter(pk=content_id).first():
        return Document(content)
    raise Conflict(_("The earlier version of %s has been deleted.") % document.label)


def _undo_data(kind: str, document: Document, **more: Any) -> dict[str, Any]:
    state = {"language": document.language, "fingerprint": fingerprint(document)}
    return {"version": 1, "kind": kind, **state, **more}


def _notice(document: Document, note: str, **extra: Any) -> Change:
    return Change(
        label=document.label,
        target=document.target,
        url=document.url,
        note=note,
        live=True,
        **extra,
    )


def _address_taken(document: Document) -> ToolError:
    return ToolError(_("Another page has the address of %s. Change its slug.") % document.label)
