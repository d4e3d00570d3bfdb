"""The pages on which a document can be looked at. All are ones that the user may see."""

from collections.abc import Iterator

from djangocms_alias.models import AliasContent

from aitools import ToolContext
from aitools.cms.content import lookup
from aitools.cms.content.chunk_usage import Usage
from aitools.cms.content.documents import Document
from aitools.cms.content.registry import DEFAULT_KIND
from aitools.cms.editing.caches import with_holders

_TRIED = 3


def pages_showing(document: Document, context: ToolContext) -> Iterator[Document]:
    """For an alias, some that hold it or whose template may. Other documents show themselves."""
    if not isinstance(document.content, AliasContent):
        return
    own = {(each.pk, document.language) for each in document.placeholders.values()}
    own |= set(document.owner.cms_plugins.values_list("placeholder", "language"))
    holders = {pk for pk, language in with_holders(own) if language == document.language}
    scopes = lookup.visible(context)
    for kind, scope in scopes.items():
        if kind is not document.kind:
            holding = scope.filter(placeholders__in=holders).distinct()
            yield from map(Document, holding.order_by(f"{kind.owner_field}_id")[:_TRIED])
    around = AliasContent.admin_manager.filter(placeholders__in=holders)
    codes = set(around.values_list("alias__static_code", flat=True)) - {None, ""}
    if codes:
        declared = Usage(context).static_aliases.items()
        templates = {path for (code, __), paths in declared if code in codes for path in paths}
        kind = lookup.get_kind(DEFAULT_KIND)
        pages = kind.visible(context).filter(language=document.language)
        pages = pages.order_by("-page__is_home", "page__path")
        yield from map(Document, pages.filter(template__in=templates)[:_TRIED])
        # It may inherit its template.
        yield from map(Document, pages[:1])


def lookalike(document: Document, context: ToolContext) -> Document | None:
    """For a document that is new: a stored one that most likely has the same template."""
    is_alias = isinstance(document.content, AliasContent)
    kind = lookup.get_kind(DEFAULT_KIND) if is_alias else document.kind
    contents = kind.visible(context).order_by("pk")
    closer = [] if is_alias else [contents.filter(**{kind.owner_field: document.owner.pk})]
    if template := getattr(document.content, "template", ""):
        closer.append(contents.filter(template=template))
    found = (each.first() for each in (*closer, contents))
    return next(map(Document, filter(None, found)), None)
