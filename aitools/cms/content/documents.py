"""One version of a page, a chunk or a post in one language."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from cms.extensions.models import BaseExtension
from cms.models import Placeholder
from cms.toolbar.utils import get_object_edit_url, get_object_preview_url
from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.db.models import QuerySet
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from djangocms_text.fields import HTMLFormField
from djangocms_versioning.constants import DRAFT, PUBLISHED, UNPUBLISHED
from djangocms_versioning.exceptions import ConditionFailed
from djangocms_versioning.models import Version

from aitools import Conflict, Denied, ToolContext, ToolError
from aitools.cms.compat.permissions import fresh_user
from aitools.cms.content import blocks
from aitools.cms.content.blocks import Path, TextUnit, Tree
from aitools.cms.content.registry import DEFAULT_KIND, kind_of
from aitools.toolkit import reference_to

_BOOKKEEPING = ("language", "created_by", "changed_by")
_BATCH = 100


def language_name(code: str) -> str:
    return _(str(dict(settings.LANGUAGES).get(code, code)))


class Document:
    """It keeps what it has read, so call `reload()` after a write. It checks no rights to read."""

    def __init__(self, content: Any) -> None:
        if not (kind := kind_of(content)):
            raise ValueError(f"No kind of content is registered for {type(content).__name__}.")
        self.kind, self.content = kind, content
        self.owner = getattr(content, kind.owner_field)
        self.language: str = getattr(content, "language", settings.LANGUAGE_CODE)
        self.title: str = getattr(content, kind.title_field)
        self.target = reference_to(self.owner) if self.owner.pk else ""
        self._placeholders: dict[str, Placeholder] | None = None
        self._tree: Tree | None = None

    @classmethod
    def load(cls, owner: Any, language: str) -> "Document | None":
        """The current version."""
        kind = kind_of(owner)
        contents = kind.current().filter(**{kind.owner_field: owner}) if kind else None
        content = contents.filter(language=language).first() if contents is not None else None
        return cls(content) if content else None

    @classmethod
    def current(cls, owner: Any, language: str) -> "Document":
        """As `load`, for one that was there before. Raises Conflict if it is gone."""
        if document := cls.load(owner, language):
            return document
        raise Conflict(_("The content has been deleted or archived."))

    @classmethod
    def read_all(cls, contents: Iterable[Any]) -> "Iterator[Document]":
        """With their trees, in a few queries for each hundred. They must be of one kind."""
        documents = map(cls, contents)
        while batch := list(islice(documents, _BATCH)):
            _read_trees(batch)
            yield from batch

    def reload(self) -> "Document":
        return self.current(self.owner, self.language)

    @cached_property
    def version(self) -> Version:
        return Version.objects.get_for_content(self.content)

    @property
    def state(self) -> str:
        return getattr(self.content, "state", None) or self.version.state

    @property
    def label(self) -> str:
        return f"{self.title} ({language_name(self.language)})"

    @cached_property
    def url(self) -> str:
        """Where an editor opens this version."""
        if self.content.pk is None:
            return ""
        get_url = get_object_edit_url if self.state == DRAFT else get_object_preview_url
        return get_url(self.content, self.language)

    @property
    def reference(self) -> int | str:
        """What a tool's `resource` takes."""
        return (
            self.owner.pk if self.kind.name == DEFAULT_KIND else f"{self.kind.name}:{self.owner.pk}"
        )

    def summary(self) -> dict[str, Any]:
        """How a result names it."""
        names = {"id": self.owner.pk, "kind": self.kind.name, self.kind.title_field: self.title}
        if self.reference != self.owner.pk:
            names["resource"] = self.reference
        return {**names, "language": self.language, "state": self.state}

    # Its other versions.

    def siblings(self) -> QuerySet:
        """Its contents in all versions and languages, each with its `state`."""
        return self.kind.versions().filter(**{self.kind.owner_field: self.owner})

    def translations(self) -> QuerySet:
        """Its current contents in the other languages."""
        contents = self.kind.current().filter(**{self.kind.owner_field: self.owner})
        return contents.exclude(language=self.language)

    def live(self) -> "Document | None":
        """The version that visitors see."""
        if self.state == PUBLISHED:
            return self
        content = self.siblings().filter(language=self.language, state=PUBLISHED).first()
        return Document(content) if content else None

    # What it holds.

    @cached_property
    def slots(self) -> list[str]:
        return self.kind.slots(self.content)

    @property
    def placeholders(self) -> dict[str, Placeholder]:
        """By slot. A slot that is newer than this version has none."""
        self.tree()
        return self._placeholders or {}

    def tree(self) -> Tree:
        """Its blocks by address, in reading order."""
        if self._tree is None:
            _read_trees([self])
        return self._tree or {}

    def texts(self) -> list[TextUnit]:
        """All its words: those of its own fields, then those of each block."""
        own = (self.field_text(name) for name in self.kind.fields)
        in_blocks = (unit for block in self.tree().values() for unit in block.texts())
        return [unit for unit in (*own, *in_blocks) if unit.value]

    def links(self) -> list[TextUnit]:
        """The addresses in its blocks' fields. Those inside HTML are part of the texts."""
        return [unit for block in self.tree().values() for unit in block.links()]

    def field_text(self, name: str) -> TextUnit:
        field, value = self.kind.form_field(name), self.kind.field_value(self.content, name) or ""
        is_html = isinstance(field, HTMLFormField)
        return TextUnit(
            Path(name), str(capfirst(field.label)), "html" if is_html else "text", value
        )

    def own_rows(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        """The content and its extensions, each with what is stored in it."""
        without = (*_BOOKKEEPING, self.kind.owner_field)
        yield self.content, blocks.stored_values(self.content, without)
        for relation in self.content._meta.related_objects if self.content.pk else ():
            if issubclass(relation.related_model, BaseExtension):
                for row in relation.related_model.objects.filter(extended_object=self.content):
                    yield row, blocks.stored_values(row)

    @cached_property
    def fingerprint(self) -> str:
        """The same for two versions with the same content, in the same order and nesting."""
        roots = [
            [each.slot, each.nested_state()] for each in self.tree().values() if not each.parent
        ]
        own = [
            {name: value for name, value in values.items() if value not in ("", None)}
            for __, values in self.own_rows()
        ]
        return blocks.digest([own, roots])

    def find_slot(self, name: str) -> str:
        """The slot of that name, in any letter case. Without a name, the one for new content."""
        by_name = {slot.casefold(): slot for slot in self.slots}
        if not name and self.slots:
            is_main = (slot for key, slot in by_name.items() if "content" in key)
            return by_name.get("content") or next(is_main, self.slots[0])
        if slot := name if name in self.slots else by_name.get(name.casefold()):
            return slot
        raise ToolError(_("There is no such slot."), slots=self.slots)

    # Rights.

    def require(self, check: Callable[[Any], None], context: ToolContext) -> None:
        """Raise Denied unless one of versioning's checks, such as `check_publish`, passes."""
        try:
            check(fresh_user(context))
        except ConditionFailed as error:
            raise Denied(f"{self.label}: {str(error).rstrip('.')}.") from None

    def require_editable(self, context: ToolContext) -> None:
        """Raise Denied unless the user could open a draft by hand. It writes nothing."""
        if self.state == UNPUBLISHED:
            self.require(self.version.check_revert, context)
        else:
            self.require(self.version.check_edit_redirect, context)


def _read_trees(documents: list[Document]) -> None:
    stored = Placeholder.objects.filter(
        content_type=ContentType.objects.get_for_model(documents[0].kind.model),
        object_id__in=[each.content.pk for each in documents if each.content.pk],
    )
    by_content: dict[int, dict[str, Placeholder]] = defaultdict(dict)
    for placeholder in stored:
        by_content[placeholder.object_id][placeholder.slot] = placeholder
    plugins = blocks.read_plugins(stored)
    documents[0].kind.preload([each.content for each in documents])
    for document in documents:
        own = by_content[document.content.pk]
        document._placeholders = {slot: own[slot] for slot in document.slots if slot in own}
        for placeholder in own.values():
            placeholder.source = document.content
        slots = (plugins[each.pk, document.language] for each in document._placeholders.values())
        document._tree = blocks.build_tree(slots)
