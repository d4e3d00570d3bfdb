"""Deletes a page or a post as its admin does, and brings it back with every row that went along."""

from collections import Counter
from dataclasses import replace
from typing import Any

from cms.models import CMSPlugin, Placeholder
from django.contrib import admin
from django.contrib.admin.models import ADDITION
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _
from djangocms_versioning.constants import PUBLISHED
from djangocms_versioning.models import Version

from aitools import Change, Conflict, Denied, ToolContext, ToolError
from aitools.cms.compat.permissions import forget_grants, fresh_user
from aitools.cms.content.blocks import digest
from aitools.cms.content.documents import Document, language_name
from aitools.cms.content.lookup import visible
from aitools.cms.content.references import plugins_pointing_to
from aitools.cms.content.registry import get_kinds
from aitools.cms.content.spelled_links import documents_linking_to
from aitools.cms.editing import archive, caches, history
from aitools.cms.editing.redirects import listed

MAX_DELETED = 200
"""Pages in one call, with those below them. All of their versions are kept in the log."""


class Deletion:
    """Checks everything when it is made, and writes nothing before `write`."""

    def __init__(self, document: Document, context: ToolContext) -> None:
        self.document, self.context, self.kind = document, context, document.kind
        self.owners = [document.owner, *self.kind.below([document.owner])]
        self.own = {f"{self.kind.owner_field}__in": self.owners}
        self.admin = _require_right(document, self.owners, context)
        self.collector = archive.collect([document.owner])
        self._require_deletable()
        self.holders = plugins_pointing_to(self.owners)
        self.change = self._change()

    def write(self) -> None:
        document, context = self.document, self.context
        # Loaded again, because an earlier deletion of the same call may have changed its place.
        owner = self.kind.owner_model._base_manager.get(pk=document.owner.pk)
        collector = archive.collect([owner])
        undo = {
            "version": 1,
            "kind": "delete",
            "content_kind": self.kind.name,
            "rows": archive.rows_of(collector),
            "pointers": archive.pointers_of(collector),
            "whereabouts": self.kind.whereabouts(owner),
            "holders": sorted(self.holders),
        }
        self.kind.after_publishing(owner)
        self.admin.log_deletions(context.request, [owner])
        self.admin.delete_model(context.request, owner)
        forget_grants(context.user)
        context.record(replace(self.change, url="", undo_data=undo))

    def _require_deletable(self) -> None:
        label = self.document.title
        *__, lacking, protected = self.admin.get_deleted_objects(
            self.owners[:1], self.context.request
        )
        if lacking:
            message = _("You may not delete all that belongs to %(name)s: %(parts)s.")
            raise Denied(message % {"name": label, "parts": ", ".join(sorted(map(str, lacking)))})
        if any(isinstance(row, Version) for row in self.collector.protected):
            message = _("This site keeps old versions, so %s cannot be deleted. Unpublish it.")
            raise ToolError(message % label)
        if protected:
            raise ToolError(_("Other records depend on %s, so it cannot be deleted.") % label)

    def _change(self) -> Change:
        kind, document = self.kind, self.document
        contents = kind.listing(kind.current().filter(**self.own))
        documents = list(Document.read_all(contents))
        live = kind.versions().filter(**self.own, state=PUBLISHED)
        addresses = {
            (each.target, each.language): kind.address(each.content) for each in map(Document, live)
        }
        lines: dict[str, list[str]] = {}
        for each in documents:
            address = addresses.get((each.target, each.language)) or _("not published")
            lines.setdefault(each.target, []).append(
                f"{each.title} ({language_name(each.language)}, {address})"
            )
        versions = sorted(kind.versions().filter(**self.own).values_list("pk", "state"))
        notes = [_("It is deleted in all languages, with all its versions.")]
        if len(self.owners) > 1:
            notes.append(_("So are the pages below it."))
        names = {"kind": kind.owner_model._meta.verbose_name, "name": document.title}
        return Change(
            label=_("Deleted %(kind)s: %(name)s") % names,
            target=document.target,
            language=document.language,
            url=document.url,
            before="\n".join("; ".join(each) for each in lines.values()),
            live=True,
            note=" ".join(filter(None, [*notes, self._links(addresses), self._other_plugins()])),
            basis=digest([versions, [each.fingerprint for each in documents]]),
        )

    def _links(self, addresses: dict[Any, str]) -> str:
        """Only what the user may see is named."""
        roots = [url for (target, __), url in addresses.items() if target == self.document.target]
        linking = documents_linking_to(roots, self.context)
        placeholders = {pk for pk, __ in self.holders}
        for kind, contents in visible(self.context).items():
            seen = {f"{kind.owner_field}__in": contents.values(kind.owner_field)}
            live = kind.versions().filter(**seen, state=PUBLISHED)
            for each in (contents, live):
                linking += map(Document, each.filter(placeholders__in=placeholders))
        names = sorted({each.label for each in linking if each.owner not in self.owners})
        return _("Links to it will break in: %s.") % listed(names) if names else ""

    def _other_plugins(self) -> str:
        """Those of other pages that cannot be without it, as a teaser for it may."""
        rows = self.collector.model_objs
        own = {each.pk for each in rows.get(Placeholder, ())}
        others = Counter(
            str(each.get_plugin_name())
            for each in rows.get(CMSPlugin, ())
            if each.placeholder_id not in own
        )
        names = [f"{name} ({count})" for name, count in sorted(others.items())]
        return _("These plugins of other content go with it: %s.") % listed(names) if names else ""


def restore(change: Change, context: ToolContext) -> None:
    """Whoever could delete it again may bring it back."""
    data = change.undo_data
    kind, rows = get_kinds()[data["content_kind"]], archive.load(data["rows"])
    owners = [row.object for row in rows if isinstance(row.object, kind.owner_model)]
    root = next(each for each in owners if change.target.endswith(f":{each.pk}"))
    try:
        with transaction.atomic(), kind.putting_back(root, owners, data["whereabouts"]):
            archive.put_back(rows, data["pointers"])
    except IntegrityError:
        raise Conflict(_("Other content has taken its address or its place since.")) from None
    forget_grants(context.user)
    document = Document.current(root, change.language)
    _require_right(document, [document.owner, *kind.below([document.owner])], context)
    for content in kind.versions().filter(**{f"{kind.owner_field}__in": owners}, state=PUBLISHED):
        try:
            kind.check_publishing(content)
        except ToolError as error:
            raise Conflict(str(error)) from None
    kind.after_publishing(document.owner)
    history.log(document.owner, context, _("Restored"), ADDITION)
    whereabouts: dict[str, Any] = {"target": change.target, "language": change.language}
    label = _("Restored: %s") % document.title
    context.record(
        Change(label=label, after=change.before, url=document.url, live=True, **whereabouts)
    )


def clear_caches(change: Change) -> None:
    """The rows are gone, so this goes by what the change has kept of them."""
    data = change.undo_data
    label = get_kinds()[data["content_kind"]].owner_model._meta.label_lower
    owners = archive.load([row for row in data["rows"] if row["model"] == label])
    caches.clear_for([row.object for row in owners], also=set(map(tuple, data["holders"])))


def _require_right(document: Document, owners: list[Any], context: ToolContext) -> Any:
    """Returns the admin that deletes it by hand."""
    fresh_user(context)
    model = document.kind.owner_model
    model_admin = admin.site.get_model_admin(model) if admin.site.is_registered(model) else None
    if not (
        model_admin
        and model_admin.has_delete_permission(context.request, document.owner)
        and all(document.kind.may_see(owner, context) for owner in owners)
    ):
        raise Denied(_("You may not delete %s.") % document.title)
    return model_admin
