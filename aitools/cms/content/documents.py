"""A page or a chunk in one language, and its drafts."""

import warnings
from collections.abc import Callable
from functools import cached_property
from typing import Any

from cms.exceptions import PluginLimitReached
from cms.models import CMSPlugin, Page, PageContent, Placeholder
from cms.toolbar.utils import get_object_edit_url, get_object_preview_url
from cms.utils.placeholder import get_declared_placeholders_for_obj
from cms.utils.plugins import get_bound_plugins, has_reached_plugin_limit
from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.utils.translation import gettext as _
from djangocms_alias.models import Alias, AliasContent
from djangocms_versioning import conf as versioning
from djangocms_versioning.constants import DRAFT, PUBLISHED, UNPUBLISHED
from djangocms_versioning.exceptions import ConditionFailed
from djangocms_versioning.helpers import create_version_lock
from djangocms_versioning.models import Version

from aitools import Conflict, Denied, ToolContext, ToolError
from aitools.cms.content.rights import fresh_user
from aitools.tools.change import reference_to, resolve_reference


def with_state(model: Any) -> QuerySet:
    """Every version of every PageContent or AliasContent, each with its `state`."""
    versions = Version.objects.filter(
        content_type=ContentType.objects.get_for_model(model), object_id=OuterRef("pk")
    )
    return model.admin_manager.annotate(state=Subquery(versions.values("state")))


def current(model: Any) -> QuerySet:
    """For each language the draft, else the live version, else the last one that was live.

    Versioning's `latest_content()` groups the whole table, and it returns archived versions.
    """
    owner = "page" if model is PageContent else "alias"
    contents = with_state(model).filter(state__in=(DRAFT, PUBLISHED, UNPUBLISHED))
    newer = contents.filter(
        **{owner: OuterRef(owner)}, language=OuterRef("language"), pk__gt=OuterRef("pk")
    )
    return contents.filter(~Exists(newer)).select_related(owner)


def language_name(code: str) -> str:
    return _(str(dict(settings.LANGUAGES).get(code, code)))


def main_slot(slots: list[str]) -> str:
    """Where new content goes if no slot is named."""
    return "content" if "content" in slots else next(iter(slots), "")


def address_of(plugin: CMSPlugin) -> str:
    """Such as "content:3". A new draft renumbers every id, but keeps slots and positions."""
    return f"{plugin.placeholder.slot}:{plugin.position}"


class Document:
    """One version of a page or chunk. It keeps what it has read: `reload()` after a write."""

    def __init__(self, content: PageContent | AliasContent) -> None:
        self.content = content
        self.is_page = isinstance(content, PageContent)
        self.owner: Page | Alias = content.page if self.is_page else content.alias
        self.language: str = content.language
        self.title: str = content.title if self.is_page else content.name
        self.target = reference_to(self.owner)

    @classmethod
    def load(cls, owner: Page | Alias, language: str) -> "Document | None":
        """The current version. It checks no rights."""
        if isinstance(owner, Page):
            contents = current(PageContent).filter(page=owner)
        else:
            contents = current(AliasContent).filter(alias=owner)
        content = contents.filter(language=language).first()
        return cls(content) if content else None

    @classmethod
    def lock(cls, target: str, language: str) -> "Document":
        """The current version, with other calls kept waiting until the transaction ends."""
        if owner := resolve_reference(target):
            list(type(owner)._base_manager.select_for_update().filter(pk=owner.pk).values("pk"))
            if document := cls.load(owner, language):
                return document
        raise Conflict(_("The page or chunk has been deleted or archived."))

    def reload(self) -> "Document":
        return self.lock(self.target, self.language)

    @cached_property
    def version(self) -> Version:
        return Version.objects.get_for_content(self.content)

    @property
    def state(self) -> str:
        return getattr(self.content, "state", None) or self.version.state

    @property
    def label(self) -> str:
        return f"{self.title} ({language_name(self.language)})"

    @property
    def url(self) -> str:
        """Where an editor opens this version."""
        get_url = get_object_edit_url if self.state == DRAFT else get_object_preview_url
        return get_url(self.content, self.language)

    @property
    def publish_call(self) -> dict[str, Any]:
        """For `Change.publish`."""
        tool, key = (
            ("publish_resource", "resources") if self.is_page else ("publish_chunk", "names")
        )
        return {"tool": tool, "arguments": {key: [self.owner.pk], "language": self.language}}

    def summary(self) -> dict[str, Any]:
        """How a result names it."""
        name = {"title" if self.is_page else "name": self.title}
        return {"id": self.owner.pk, **name, "language": self.language, "state": self.state}

    def siblings(self) -> QuerySet:
        """Its contents in all versions and languages, each with its `state`."""
        owner = {"page" if self.is_page else "alias": self.owner}
        return with_state(type(self.content)).filter(**owner)

    def translations(self) -> QuerySet:
        """Its current contents in the other languages."""
        owner = {"page" if self.is_page else "alias": self.owner}
        return current(type(self.content)).filter(**owner).exclude(language=self.language)

    def live(self) -> "Document | None":
        """The version that visitors see."""
        if self.state == PUBLISHED:
            return self
        content = self.siblings().filter(language=self.language, state=PUBLISHED).first()
        return Document(content) if content else None

    # What it holds.

    @cached_property
    def slots(self) -> list[str]:
        if not self.is_page:
            return [self.owner.static_code or AliasContent.placeholder_slotname]
        return [declared.slot for declared in get_declared_placeholders_for_obj(self.content)]

    @property
    def main_slot(self) -> str:
        return main_slot(self.slots)

    @cached_property
    def placeholders(self) -> dict[str, Placeholder]:
        """By slot. Only a draft from `open_draft` is sure to have one for each."""
        found = {placeholder.slot: placeholder for placeholder in self.content.placeholders.all()}
        for placeholder in found.values():
            placeholder.source = self.content
        return {slot: found[slot] for slot in self.slots if slot in found}

    @cached_property
    def plugins(self) -> dict[str, CMSPlugin]:
        """By address, in reading order, children included, each as its own model."""
        by_id = {placeholder.pk: placeholder for placeholder in self.placeholders.values()}
        rows = CMSPlugin.objects.filter(placeholder__in=by_id, language=self.language)
        plugins = list(get_bound_plugins(list(rows)))
        for plugin in plugins:
            plugin.placeholder = by_id[plugin.placeholder_id]
        plugins.sort(key=lambda each: (self.slots.index(each.placeholder.slot), each.position))
        return {address_of(plugin): plugin for plugin in plugins}

    def find_slot(self, name: str) -> str:
        """The slot of that name, in any letter case."""
        by_name = {slot.casefold(): slot for slot in self.slots}
        if slot := name if name in self.slots else by_name.get(name.casefold()):
            return slot
        raise ToolError(_("There is no such slot."), slots=self.slots)

    def require_room(self, slot: str, plugin_type: str) -> None:
        """Raise ToolError if the slot has reached a limit of CMS_PLACEHOLDER_CONF."""
        if placeholder := self.placeholders.get(slot):
            template = self.content.get_template()
            try:
                has_reached_plugin_limit(placeholder, plugin_type, self.language, template)
            except PluginLimitReached as error:
                raise ToolError(error) from None

    # Drafts.

    def require(self, check: Callable[[Any], None], context: ToolContext) -> None:
        """Raise Denied unless one of versioning's checks, such as `check_publish`, passes."""
        try:
            check(fresh_user(context))
        except ConditionFailed as error:
            raise Denied(f"{self.label}: {error}.") from None

    def require_editable(self, context: ToolContext) -> None:
        """Raise Denied unless the user could open a draft by hand. It writes nothing."""
        if self.state == UNPUBLISHED:
            self.require(self.version.check_revert, context)
        else:
            self.require(self.version.check_edit_redirect, context)

    def open_draft(self, context: ToolContext) -> "Document":
        """The draft, made and locked as the CMS's Edit button would."""
        latest = self.reload()
        latest.require_editable(context)
        # Copying while there is a draft would archive that draft.
        draft = latest if latest.state == DRAFT else latest.copy(context)
        if versioning.LOCK_VERSIONS and draft.version.locked_by_id is None:
            create_version_lock(draft.version, context.user)
        draft.require(draft.version.check_modify, context)
        if draft.is_page:
            draft.content.rescan_placeholders()
        else:
            draft.content.get_placeholders()
        return draft

    def copy(self, context: ToolContext) -> "Document":
        """A new draft with this version's content."""
        with warnings.catch_warnings():
            # Alias warns of a missing version just before versioning creates it.
            warnings.filterwarnings("ignore", "No user has been supplied")
            self.version.copy(context.user)
        return self.reload()
