"""What a check looks at, and what it reports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from django.db.models import QuerySet
from djangocms_versioning.constants import UNPUBLISHED

from aitools import ToolContext
from aitools.cms.content import lookup
from aitools.cms.content.documents import Document
from aitools.cms.content.kinds import ContentKind
from aitools.cms.content.registry import DEFAULT_KIND
from aitools.cms.kinds import page_rights

BATCH = 100


@dataclass(frozen=True)
class Scope:
    """The part of the site to check, as one user sees it."""

    context: ToolContext
    parent: Any = None
    """A page, which stands for itself and those below it."""
    language: str = ""
    exclude: Sequence[int] = ()

    @classmethod
    def from_arguments(
        cls, arguments: dict[str, Any], context: ToolContext, exclude: Sequence[int] = ()
    ) -> "Scope":
        parent, language = arguments.get("parent"), arguments.get("language")
        page = None
        if parent and parent != lookup.TOP_LEVEL:
            page = lookup.find_document(parent, context, kind=DEFAULT_KIND, exclude=exclude).owner
        is_one = language and language != lookup.ALL_LANGUAGES
        return cls(context, page, lookup.get_language(language, context) if is_one else "", exclude)

    def in_any_language(self) -> Iterator[tuple[ContentKind, QuerySet]]:
        """The drafts, and the live versions that have none, in the order of a list."""
        kinds = [DEFAULT_KIND] if self.parent else []
        for kind, contents in lookup.visible(self.context, *kinds, exclude=self.exclude).items():
            if self.parent:
                contents = contents.filter(page_rights.within([self.parent]))
            yield kind, kind.listing(contents.exclude(state=UNPUBLISHED))

    def contents(self) -> Iterator[tuple[ContentKind, QuerySet]]:
        for kind, contents in self.in_any_language():
            yield kind, contents.filter(language=self.language) if self.language else contents

    def batches(self) -> Iterator[list[Document]]:
        """Documents of one kind, with their trees."""
        for __, contents in self.contents():
            documents = Document.read_all(contents.iterator(BATCH))
            while batch := list(islice(documents, BATCH)):
                yield batch


@dataclass(frozen=True)
class Finding:
    document: Document
    """For a missing translation its source, and for an image the first that shows it."""
    language: str
    """The one that has the problem."""
    problem: str
    details: dict[str, Any] = field(default_factory=dict)
    image: Any = None
    """One of filer's, if the problem is solved there and not in the document."""

    @property
    def edit_url(self) -> str:
        return self.image.get_admin_change_url() if self.image else self.document.url

    def as_result(self) -> dict[str, Any]:
        told = {"language": self.language, "problem": self.problem, **self.details}
        return self.document.summary() | told | {"edit_url": self.edit_url}
