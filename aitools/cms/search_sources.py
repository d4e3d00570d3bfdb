"""Pages and chunks for the similarity search: in each language the draft, else the live text."""

from collections.abc import Collection, Iterator
from typing import Any

from cms.models import CMSPlugin, Page, PageContent, Placeholder
from cms.signals import post_placeholder_operation
from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.db.models import Q, QuerySet
from django.db.models.signals import post_delete, post_save
from djangocms_alias.models import Alias, AliasContent
from djangocms_versioning.models import Version

from aitools import ToolContext
from aitools.builtin.similarity.following import follow_edits
from aitools.builtin.similarity.sources import Entry, Source, Watch, app_sources, plain_text
from aitools.cms.content.documents import Document, current
from aitools.cms.content.lookup import visible_chunks, visible_pages


class DocumentSource(Source):
    content_model: Any
    owner: str
    """The name of the content's foreign key to its page or alias."""
    kind: str

    def read(self, keys: Collection[str]) -> Iterator[Entry]:
        for content in self._owned_by(current(self.content_model), keys):
            document = Document(content)
            headings = dict.fromkeys(getattr(content, name) or "" for name in self.fields)
            # `search_fields` is how a plugin tells the CMS's search engines where its text is.
            bodies = [
                plain_text(getattr(plugin, name, None) or "")
                for plugin in document.plugins.values()
                for name in getattr(plugin, "search_fields", ())
            ]
            yield Entry(
                key=str(document.owner.pk),
                language=document.language,
                title=document.title,
                text="\n".join([*headings, *bodies]),
            )

    def watches(self) -> Iterator[Watch]:
        for signal in (post_save, post_delete):
            yield signal, self.content_model, self._content_marks
            for model in apps.get_models():
                if issubclass(model, CMSPlugin):
                    yield signal, model, _plugin_marks
        yield post_save, Version, _version_marks
        # Moving a plugin saves nothing.
        yield post_placeholder_operation, None, _operation_marks

    def _content_marks(self, instance: Any, **kwargs: Any) -> list[int]:
        return [getattr(instance, f"{self.owner}_id")]

    def resolve(self, marks: Collection[str]) -> set[str]:
        def ids(prefix: str) -> list[str]:
            return [mark.removeprefix(prefix) for mark in marks if mark.startswith(prefix)]

        content_type = ContentType.objects.get_for_model(self.content_model)
        placeholders = Placeholder.objects.filter(pk__in=ids("slot:"), content_type=content_type)
        versions = Version.objects.filter(pk__in=ids("version:"), content_type=content_type)
        contents = self.content_model.admin_manager.filter(
            Q(pk__in=placeholders.values("object_id")) | Q(pk__in=versions.values("object_id"))
        )
        owners = contents.values_list(self.owner, flat=True)
        return {*filter(str.isdigit, marks), *map(str, owners)}

    def present(
        self, queryset: QuerySet, keys: Collection[str], context: ToolContext
    ) -> dict[tuple[str, str], Any]:
        return {
            (str(getattr(content, f"{self.owner}_id")), content.language): content
            for content in self._owned_by(queryset, keys)
        }

    def describe(self, row: Any, context: ToolContext) -> dict[str, Any]:
        document = Document(row)
        return {
            "title": document.title,
            "target": document.target,
            "url": document.url,
            "details": {
                "type": self.kind,
                "id": document.owner.pk,
                "language": document.language,
                "state": document.state,
            },
        }

    def _owned_by(self, contents: QuerySet, keys: Collection[str]) -> QuerySet:
        return contents.filter(**{f"{self.owner}__in": keys})


def _plugin_marks(instance: CMSPlugin, **kwargs: Any) -> list[str]:
    return [f"slot:{instance.placeholder_id}"] if instance.placeholder_id else []


def _version_marks(instance: Version, **kwargs: Any) -> list[str]:
    return [f"version:{instance.pk}"]


def _operation_marks(**arguments: Any) -> list[str]:
    return [f"slot:{each.pk}" for each in arguments.values() if isinstance(each, Placeholder)]


class PageSource(DocumentSource):
    name = "pages"
    model = Page
    content_model = PageContent
    owner = "page"
    kind = "resource"
    fields = ["title", "page_title", "meta_description"]

    def visible(self, context: ToolContext) -> QuerySet:
        return visible_pages(context)


class ChunkSource(DocumentSource):
    name = "chunks"
    model = Alias
    content_model = AliasContent
    owner = "alias"
    kind = "chunk"
    fields = ["name"]

    def visible(self, context: ToolContext) -> QuerySet:
        return visible_chunks(context)


def add_search_sources() -> None:
    app_sources[:] = [PageSource(), ChunkSource()]
    follow_edits()
