"""What the tools need to know of a versioned model with placeholders."""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any
from urllib.parse import unquote

from cms.models import CMSPlugin
from cms.utils.placeholder import get_declared_placeholders_for_obj
from django.conf import settings
from django.contrib.auth import get_permission_codename
from django.contrib.contenttypes.models import ContentType
from django.core.exceptions import ValidationError
from django.db.models import Exists, F, OuterRef, QuerySet, Subquery, Value
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import override
from djangocms_versioning import versionables
from djangocms_versioning.constants import DRAFT, PUBLISHED, UNPUBLISHED
from djangocms_versioning.models import Version

from aitools import Denied, ToolContext, ToolError
from aitools.cms.content.text_filters import equals

MAX_NAMESAKES = 200
"""Enough for any name that is not hopelessly ambiguous."""


@dataclass(kw_only=True, eq=False)
class NewContent:
    """A first draft that is checked but not saved."""

    content: Any
    """Unsaved, and good enough for `ContentKind.slots`."""
    save: Callable[[], Any]
    """Stores it with its version, and returns the stored content."""
    facts: dict[str, str] = field(default_factory=dict)
    """For the card, by label."""
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    """For the result."""


class ContentKind:
    """Subclass this, and return the class from a receiver of `register_content_kinds`.

    A *content* is one version in one language, and its *owner* is the row that all of those share,
    which versioning calls the grouper. Most kinds need only the first group of members.
    """

    name: str
    model: Any
    """The content model, which djangocms-versioning has to know."""
    title_field = "title"
    fields: Sequence[str] = ("title",)
    """The content's own fields that hold words."""
    settings: Sequence[str] = ()
    """Its other fields that the tools may set, such as a slug."""
    copied_fields: Sequence[str] | None = None
    """Those of both that a copy takes over, besides the blocks. With None, it cannot be copied."""

    def allows(self, user: Any, action: str) -> bool:
        """Whether the user may "view", "add", "change", "publish" or "delete" any of this kind."""
        if action == "view":
            models = (self.owner_model, self.model)
            return any(_may(user, verb, model) for verb in ("view", "change") for model in models)
        if action == "delete":
            return _may(user, "delete", self.owner_model)
        may_change = _may(user, "change", self.model)
        return may_change and (action != "add" or _may(user, "add", self.owner_model))

    def visible(self, context: ToolContext) -> QuerySet:
        """Those of `current()` that the user may see, decided in SQL."""
        return self.current() if self.allows(context.user, "view") else self.current().none()

    def may_see(self, owner: Any, context: ToolContext) -> bool:
        """As `visible`, for an owner that may have nothing but archived versions."""
        if not self.allows(context.user, "view"):
            return False
        own = {self.owner_field: owner}
        is_visible = self.visible(context).filter(**own).exists()
        return is_visible or not self.current().filter(**own).exists()

    def slots(self, content: Any) -> list[str]:
        return [declared.slot for declared in get_declared_placeholders_for_obj(content)]

    def preload(self, contents: list[Any]) -> None:
        """Read for many at once what `slots` would ask the database for each."""

    def address(self, content: Any) -> str:
        """Where visitors find it, or "" if they cannot."""
        with override(getattr(content, "language", None)):
            return getattr(content, "get_absolute_url", str)() or ""

    # Finding and describing.

    def named(self, contents: QuerySet, name: str, context: ToolContext) -> list[Any]:
        """Those that a person may mean by this title or address."""
        condition = equals(self.title_field, name)
        if "slug" in self.settings:
            path = unquote(re.sub("[?#].*", "", name)).rstrip("/")
            condition |= equals("slug", path.rpartition("/")[2])
        return list(contents.filter(condition).order_by("pk")[:MAX_NAMESAKES])

    def planned_address(self, content: Any) -> str:
        """What tells it from others of the same title, also while it is a draft."""
        return getattr(content, "slug", "")

    def shown_at(self, address: Any, request: Any) -> Any:
        """The content that one of its own views shows at this `aitools.chat.location.Address`."""
        return None

    def address_key(self, match: Any) -> str | None:
        """What names a content in this resolved address, if one of its own views serves it."""
        return None

    def reachable(self, language: str, site_id: int | None = None) -> QuerySet:
        """The live contents that a link in this language leads to, each with its `address_key`."""
        live = self.versions().filter(state=PUBLISHED)
        live = live.filter(language=language) if self.has_languages else live
        return live.annotate(address_key=F("slug" if "slug" in self.settings else "pk"))

    def listing(self, contents: QuerySet) -> QuerySet:
        """In the order of a list, with all that `describe` reads."""
        return contents.order_by(f"-{self.owner_field}_id", "language")

    def describe(self, content: Any) -> dict[str, Any]:
        """What a list adds to its id, title and state. It should make no query."""
        return {}

    def details(self, content: Any) -> dict[str, Any]:
        """What reading it adds to its fields and blocks."""
        return {}

    # Writing.

    def form_field(self, name: str) -> Any:
        """Gives one of `fields` and `settings` its label, its limits and its format."""
        return self.model._meta.get_field(name).formfield()

    def field_value(self, content: Any, name: str) -> Any:
        return getattr(content, name)

    def at_once_note(self, content: Any, name: str) -> str:
        """For a setting that all versions share: what visitors notice as soon as it changes."""
        return ""

    def field_note(self, content: Any, name: str, value: Any) -> str:
        """For the card: what else follows from this new value."""
        return ""

    def clean_field(self, content: Any, name: str, value: Any, context: ToolContext) -> Any:
        """The value as it would be stored. Raises ToolError, or Denied."""
        try:
            return self.form_field(name).clean(value)
        except ValidationError as error:
            raise ToolError(f"{name}: {' '.join(error.messages)}") from None

    def save_fields(self, content: Any, context: ToolContext) -> None:
        content.save()

    def plan_new(
        self, values: dict[str, Any], language: str, context: ToolContext, earlier: list[NewContent]
    ) -> NewContent:
        """A new owner with its first draft. `earlier` are the same call's items before it.

        For a copy, `values["copy_of"]` is the original, whose restrictions the owner has to get.
        """
        if not self.allows(context.user, "add"):
            raise Denied(_("You may not add this kind of content."))
        return self.plan_content(self.owner_model(), values, language, context)

    def plan_translation(
        self, source: Any, values: dict[str, Any], language: str, context: ToolContext
    ) -> NewContent:
        """The first draft in another language, still without blocks."""
        if not (self.has_languages and self.allows(context.user, "change")):
            raise Denied(_("You may not add a language to this content."))
        new = self.plan_content(getattr(source, self.owner_field), values, language, context)
        for each in self.model._meta.concrete_fields:
            is_own = each.name in (*self.fields, *self.settings, "language")
            if each.editable and not (each.primary_key or is_own):
                setattr(new.content, each.attname, getattr(source, each.attname))
        return new

    def plan_content(
        self, owner: Any, values: Mapping[str, Any], language: str, context: ToolContext
    ) -> NewContent:
        """A first draft with these values, for an owner that may be unsaved."""
        content, facts = self.model(**{self.owner_field: owner}), {}
        content.language = language
        columns = {each.name for each in self.model._meta.concrete_fields}
        for name in (name for name in (*self.fields, *self.settings) if name in columns):
            value = values.get(name, getattr(content, name))
            setattr(content, name, self.clean_field(content, name, value, context))
            facts[str(capfirst(self.form_field(name).label))] = getattr(content, name)
        return NewContent(content=content, save=partial(self._save, content, context), facts=facts)

    def _save(self, content: Any, context: ToolContext) -> Any:
        if (owner := getattr(content, self.owner_field)).pk is None:
            owner.save()
        values = {each.name: getattr(content, each.name) for each in content._meta.concrete_fields}
        return self.model.objects.with_user(context.user).create(**values)

    # Going live.

    def publish_call(self, content: Any) -> dict[str, Any]:
        """The tool and the list that publish it."""
        name = f"{self.name}:{getattr(content, self.owner_field).pk}"
        return {"tool": "publish_resource", "arguments": {"resources": [name]}}

    def check_publishing(self, content: Any) -> None:
        """Raise ToolError if it cannot go live, as when another has its address."""

    def publishing_notes(self, content: Any, coming: Container[str]) -> list[str]:
        """What the editor should know first. The targets in `coming` go live along with it."""
        return []

    def address_given_up(self, content: Any) -> str:
        """The live version's address, if publishing this version would change it."""
        own = {self.owner_field: getattr(content, self.owner_field)}
        own |= {"language": content.language} if self.has_languages else {}
        live = self.versions().filter(**own, state=PUBLISHED).first()
        is_other = live and self.planned_address(live) != self.planned_address(content)
        return self.address(live) if is_other else ""

    def live_addresses(self, owner: Any) -> dict[Any, str]:
        """Its own in each language and those that depend on them, by any key that lasts."""
        live = self.versions().filter(**{self.owner_field: owner}, state=PUBLISHED)
        return {each.language: address for each in live if (address := self.address(each))}

    def hosted_addresses(self, owner: Any) -> list[str]:
        """Those of other kinds that may lie below its own, as posts do below their blog's page."""
        return []

    def below(self, owners: Sequence[Any]) -> QuerySet:
        """The other owners whose addresses depend on these."""
        return self.owner_model._base_manager.none()

    def hides_below(self) -> bool:
        """Whether those go offline with the owner above them."""
        return True

    def plugins_showing(self, owners: Sequence[Any]) -> QuerySet:
        """The plugins that show these without pointing to them, as a list of the newest does."""
        return CMSPlugin.objects.none()

    def after_publishing(self, owner: Any) -> None:
        """Called in the transaction that has published or unpublished one of its versions."""

    def clear_caches(self, owners: Sequence[Any]) -> None:
        """Those besides the CMS's caches of placeholders and pages."""

    # Taking a deletion back.

    def whereabouts(self, owner: Any) -> Any:
        """Any JSON value that `putting_back` needs, read just before the deletion."""
        return None

    def putting_back(
        self, owner: Any, owners: Sequence[Any], whereabouts: Any
    ) -> AbstractContextManager[None]:
        """Its rows are saved inside. `owners` are it and those below. Raises Conflict."""
        return nullcontext()

    # Taking a creation back.

    own_models: Sequence[Any] = ()
    """Those whose rows the system itself adds to an owner, as the CMS adds a page's URLs."""

    def arrangement(self, owner: Any) -> Any:
        """Any JSON value that changes when someone moves the owner or changes its settings."""
        fields = [*owner._meta.concrete_fields, *owner._meta.many_to_many]
        return [str(each.value_from_object(owner)) for each in fields if each.editable]

    def may_delete_versions(self, content: Any, context: ToolContext) -> bool:
        return _may(context.user, "delete", self.owner_model)

    def language_removed(self, owner: Any, language: str) -> None:
        """Called once the owner has no version left in this language."""

    # What versioning knows. These are not for overriding.

    @cached_property
    def owner_field(self) -> str:
        return versionables.for_content(self.model).grouper_field_name

    @cached_property
    def owner_model(self) -> Any:
        return self.model._meta.get_field(self.owner_field).related_model

    @cached_property
    def has_languages(self) -> bool:
        return "language" in versionables.for_content(self.model).extra_grouping_fields

    def versions(self) -> QuerySet:
        """Every content, each with its `state` and `language`."""
        versions = Version.objects.filter(
            content_type=ContentType.objects.get_for_model(self.model), object_id=OuterRef("pk")
        )
        contents = self.model.admin_manager.annotate(state=Subquery(versions.values("state")))
        if self.has_languages:
            return contents
        return contents.annotate(language=Value(settings.LANGUAGE_CODE))

    def current(self) -> QuerySet:
        """For each language the draft, else the live version, else the last one that was live.

        Versioning's `latest_content()` groups the whole table, and it returns archived versions.
        """
        contents = self.versions().filter(state__in=(DRAFT, PUBLISHED, UNPUBLISHED))
        same = {name: OuterRef(name) for name in (self.owner_field, "language")}
        newer = contents.filter(**same, pk__gt=OuterRef("pk"))
        return contents.filter(~Exists(newer)).select_related(self.owner_field)


def _may(user: Any, action: str, model: Any) -> bool:
    codename = get_permission_codename(action, model._meta)
    return user.is_staff and user.has_perm(f"{model._meta.app_label}.{codename}")
