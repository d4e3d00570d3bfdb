"""Takes a version live or offline, and back."""

from collections.abc import Container, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from django.db import IntegrityError
from django.utils.translation import gettext as _
from djangocms_alias.models import Alias, AliasContent, AliasPlugin
from djangocms_versioning.constants import DRAFT, PUBLISHED, UNPUBLISHED
from djangocms_versioning.models import Version

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.cms.compat.permissions import fresh_user
from aitools.cms.content import lookup
from aitools.cms.content.differences import change_of, differences
from aitools.cms.content.documents import Document
from aitools.cms.editing import drafts, history, redirects, trial
from aitools.cms.editing.format_1.undo_data import has_fingerprint
from aitools.cms.editing.nesting import require_no_cycle
from aitools.cms.text import bodies
from aitools.toolkit import is_rehearsing


def may_publish(document: Document, context: ToolContext) -> bool:
    """Whether versioning, with moderation's conditions, lets the user publish a draft of it."""
    version = document.version
    if document.state != DRAFT:
        version = Version(pk=version.pk, content=document.content, created_by=context.user)
    return version.check_publish.as_bool(fresh_user(context))


def publish_offer(draft: Document, context: ToolContext) -> dict[str, Any] | None:
    """For `Change.publish`, which puts a Publish button under the answer."""
    call = draft.kind.publish_call(draft.content)
    offer = {**call, "arguments": {**call["arguments"], "language": draft.language}}
    if may_publish(draft, context):
        return offer
    # With the permission it is moderation that stands in the way, and so it would for a colleague.
    has_permission = draft.version.has_publish_permission(fresh_user(context))
    return None if has_permission else {**offer, "by_colleague": True}


@dataclass(frozen=True)
class Publication:
    """A version that is checked for going live, with all that visitors would newly see."""

    document: Document
    pending: list[Change]
    warnings: list[str]

    @classmethod
    def of(
        cls, document: Document, context: ToolContext, coming: Container[str] = ()
    ) -> "Publication":
        """`coming` has the targets that go live along with it, in its language."""
        if document.state == PUBLISHED:
            return cls(document, [], [])
        author, live = document.version.created_by, document.live()
        note = "" if author.pk == context.user.pk else _("From a draft that %s began.") % author
        pending = differences(live, document, live=True, note=note)
        return cls(document, pending, _warnings(document, live, coming, context))

    def changes(self) -> list[Change]:
        """For the card. The notice's basis makes any later change to the draft a conflict."""
        basis = self.document.fingerprint if self.pending else ""
        return [*self.pending, _publish_notice(self.document, self.warnings, basis=basis)]

    def write(self, context: ToolContext, edited: Document | None = None) -> Document:
        """Publish the version, or the draft that the same call has `edited` it into."""
        draft = edited or self.document
        if is_rehearsing():
            # Without the signals, whose receivers would tell the world of a publication.
            if live := draft.live():
                Version.objects.filter(pk=live.version.pk).update(state=UNPUBLISHED)
            Version.objects.filter(pk=draft.version.pk).update(state=PUBLISHED)
            return draft.reload()
        previous = draft.live()
        was_authors = draft.version.locked_by_id == draft.version.created_by_id
        moves = bool(draft.kind.address_given_up(draft.content))
        with redirects.following(draft, context) if moves else nullcontext():
            published = _go_live(draft, context)
        for change in self.pending:
            context.record(replace(change, url=published.url))
        undo = _undo_data("publish", published, previous=previous.content.pk if previous else None)
        undo["locked_by_author"] = was_authors
        if not previous:
            undo["children"] = sorted(_live_below(published))
        context.record(_publish_notice(published, undo_data=undo))
        return published


def check_publish(document: Document, context: ToolContext) -> None:
    if not document.version.has_publish_permission(fresh_user(context)):
        raise Denied(_("You may not publish %s.") % document.label)
    if document.state == DRAFT:
        document.require(document.version.check_publish, context)
    else:
        drafts.require_draftable(document, context)
    document.kind.check_publishing(document.content)
    require_no_cycle(document, [block.plugin for block in document.tree().values()])


def unpublish_notice(document: Document, **extra: Any) -> Change:
    note = _("Unpublishing hides it from visitors.")
    if document.kind.hides_below() and document.kind.below([document.owner]).exists():
        note = _("Unpublishing hides it from visitors, and the pages below it too.")
    sides = {"before": _("Published"), "after": _("Unpublished")}
    return change_of(document, "", note=note, live=True, **sides, **extra)


def unpublish(live: Document, context: ToolContext) -> Document:
    undo = _undo_data("unpublish", live, content=live.content.pk)
    _go_offline(live, context)
    document = live.reload()
    context.record(unpublish_notice(document, undo_data=undo))
    return document


def undo_publish(document: Document, change: Change, context: ToolContext) -> None:
    """What was live before is live again, and what was published is a draft again."""
    data, live = change.undo_data, document.live()
    if not live or not has_fingerprint(live, data):
        raise Conflict(_("%s has been published or unpublished since.") % document.label)
    if data["previous"] is None:
        if _live_below(live).difference(data["children"]):
            raise Conflict(_("%s now has pages below it.") % document.label)
        _go_offline(live, context)
        context.record(unpublish_notice(live.reload()))
    else:
        previous = _stored_version(document, data["previous"])
        # As after an undo of the edit that was published: then the draft is the way back.
        is_way_back = document.state == DRAFT and document.fingerprint == previous.fingerprint
        if not is_way_back:
            _require_no_other_draft(document, live)
        restored = _go_live(
            document if is_way_back else drafts.copy_version(previous, context), context
        )
        for difference in differences(live, restored, live=True):
            context.record(difference)
        context.record(_publish_notice(restored))
        if is_way_back:
            return
    if document.reload().state != DRAFT:
        draft, author = (
            drafts.copy_version(_stored_version(document, live.content.pk), context),
            live.version.created_by,
        )
        # It may be a colleague's, who has to be able to go on with it.
        lock = {"locked_by": author} if data["locked_by_author"] else {}
        Version.objects.filter(pk=draft.version.pk).update(created_by=author, **lock)
        history.log_version(draft, context, _("Made a draft again"))


def undo_unpublish(document: Document, change: Change, context: ToolContext) -> None:
    if document.live():
        raise Conflict(_("%s has been published since.") % document.label)
    offline = _stored_version(document, change.undo_data["content"])
    if document.state != DRAFT and not has_fingerprint(document, change.undo_data):
        raise Conflict(_("%s has been changed since.") % document.label)
    _require_no_other_draft(document, offline)
    context.record(_publish_notice(_go_live(drafts.copy_version(offline, context), context)))


def _go_live(document: Document, context: ToolContext) -> Document:
    """Publishes the content that this document has read, and nothing that came since."""
    shown, latest = document.fingerprint, document.reload()
    check_publish(latest, context)
    draft = latest if latest.state == DRAFT else drafts.open_draft(latest, context)
    draft.require(draft.version.check_publish, context)
    trial.require_renders(draft, context)
    try:
        draft.version.publish(context.user)
    except IntegrityError:
        raise ToolError(
            _("Another page has the address of %s. Change its slug.") % draft.label
        ) from None
    history.log_version(draft, context, _("Published"))
    draft.kind.after_publishing(draft.owner)
    # Compared last, so that it also catches a writer who takes no lock, such as an import script.
    if (published := draft.reload()).fingerprint != shown:
        raise Conflict(_("%s has been changed since.") % draft.label)
    return published


def _go_offline(live: Document, context: ToolContext) -> None:
    if not (now := live.reload().live()) or now.content != live.content:
        raise Conflict(_("%s has been published or unpublished since.") % live.label)
    now.require(now.version.check_unpublish, context)
    now.version.unpublish(context.user)
    history.log_version(now, context, _("Unpublished"))
    now.kind.after_publishing(now.owner)


def _warnings(
    document: Document, live: Document | None, coming: Container[str], context: ToolContext
) -> list[str]:
    """Why visitors would get less than the editor expects once this version is published."""
    found = document.kind.publishing_notes(document.content, coming)
    if old_address := document.kind.address_given_up(document.content):
        found[:0] = redirects.notes([old_address], context)
    if live:
        # A draft that was opened by hand has passed the sanitiser. An imported text may not have.
        old, new = (
            "".join(u.value for u in each.texts() if u.format == "html")
            for each in (live, document)
        )
        found += filter(None, [bodies.forbidden_note(old, new)])
    return found + alias_notes(document, document.language, coming, context)


def alias_notes(
    document: Document, language: str, coming: Container[str], context: ToolContext
) -> list[str]:
    """For each alias that it places, which is neither live in the language nor `coming` with it."""
    plugins = (block.plugin for block in document.tree().values())
    placed = {each.alias_id for each in plugins if isinstance(each, AliasPlugin)}
    placed = {pk for pk in placed if f"{Alias._meta.label_lower}:{pk}" not in coming}
    if not placed:
        return []
    published = AliasContent.objects.filter(language=language).values("alias")
    hidden = lookup.get_kind("chunk").visible(context).filter(alias__in=placed)
    message = _("The alias “%s” shows only once it is published in this language.")
    names = dict(hidden.exclude(alias__in=published).values_list("alias", "name"))
    return [message % name for name in names.values()]


def _publish_notice(document: Document, remarks: Sequence[str] = (), **extra: Any) -> Change:
    note = " ".join([_("Publishing shows this version to visitors."), *remarks])
    return change_of(document, "", note=note, live=True, **extra)


def _live_below(document: Document) -> set[int]:
    """The owners that would go offline with it."""
    kind = document.kind
    if not kind.hides_below():
        return set()
    below = kind.versions().filter(**{f"{kind.owner_field}__in": kind.below([document.owner])})
    live = below.filter(language=document.language, state=PUBLISHED)
    return set(live.values_list(kind.owner_field, flat=True))


def _require_no_other_draft(document: Document, same_as: Document) -> None:
    # Versioning brings a version back only by way of a new draft, and there can be just one.
    if document.state == DRAFT and document.fingerprint != same_as.fingerprint:
        message = _("%(document)s has a draft by %(author)s, which this would displace.")
        author = document.version.created_by
        raise Conflict(message % {"document": document.label, "author": author})


def _stored_version(document: Document, content_id: int) -> Document:
    if content := document.siblings().filter(pk=content_id).first():
        return Document(content)
    raise Conflict(_("The earlier version of %s has been deleted.") % document.label)


def _undo_data(kind: str, document: Document, **more: Any) -> dict[str, Any]:
    return {"version": 2, "kind": kind, "fingerprint": document.fingerprint, **more}
