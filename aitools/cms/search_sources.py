"""All content for the similarity search: in each language the draft, else the live text."""

from collections.abc import Collection, Iterator
from typing import Any

from cms.models import CMSPlugin, Placeholder
from cms.signals import post_placeholder_operation
from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.db.models import Q, QuerySet
from django.db.models.signals import post_delete, post_save
from djangocms_versioning.models import Version

from aitools import ToolContext
from aitools.builtin.similarity.following import follow_edits
from aitools.builtin.similarity.sources import Entry, Source, Watch, app_sources, plain_text
from aitools.cms.content.documents import Document
from aitools.cms.content.kinds import ContentKind
from aitools.cms.content.registry import DEFAULT_KIND, get_kinds


class DocumentSource(Source):
    def __init__(self, kind: ContentKind) -> None:
        self.kind, self.name, self.fields = kind, f"{kind.name}s", kind.fields

    @property
    def model(self) -> Any:  # type: ignore[override]
        # Versioning knows it only once all apps are ready.
        return self.kind.owner_model

    def visible(self, context: ToolContext) -> QuerySet:
        return self.kind.visible(context)

    def read(self, keys: Collection[str]) -> Iterator[Entry]:
        for document in Document.read_all(self._owned_by(self.kind.current(), keys)):
            units = document.texts()
            texts = (plain_text(u.value) if u.format == "html" else u.value for u in units)
            yield Entry(
                key=str(document.owner.pk),
                language=document.language,
                title=document.title,
                text="\n".join(dict.fromkeys([document.title, *texts])),
            )

    def watches(self) -> Iterator[Watch]:
        for signal in (post_save, post_delete):
            yield signal, self.kind.model, self._content_marks
            for model in apps.get_models():
                if issubclass(model, CMSPlugin):
                    yield signal, model, _plugin_marks
        yield post_save, Version, _version_marks
        # Moving a plugin saves nothing.
        yield post_placeholder_operation, None, _operation_marks

    def _content_marks(self, instance: Any, **kwargs: Any) -> list[int]:
        return [getattr(instance, f"{self.kind.owner_field}_id")]

    def resolve(self, marks: Collection[str]) -> set[str]:
        def ids(prefix: str) -> list[str]:
            return [mark.removeprefix(prefix) for mark in marks if mark.startswith(prefix)]

        content_type = ContentType.objects.get_for_model(self.kind.model)
        placeholders = Placeholder.objects.filter(pk__in=ids("slot:"), content_type=content_type)
        versions = Version.objects.filter(pk__in=ids("version:"), content_type=content_type)
        contents = self.kind.model.admin_manager.filter(
            Q(pk__in=placeholders.values("object_id")) | Q(pk__in=versions.values("object_id"))
        )
        owners = contents.values_list(self.kind.owner_field, flat=True)
        return {*filter(str.isdigit, marks), *map(str, owners)}

    def present(
        self, queryset: QuerySet, keys: Collection[str], context: ToolContext
    ) -> dict[tuple[str, str], Any]:
        return {
            (str(getattr(content, f"{self.kind.owner_field}_id")), content.language): content
            for content in self._owned_by(queryset, keys)
        }

    def describe(self, row: Any, context: ToolContext) -> dict[str, Any]:
        document = Document(row)
        return {
            "title": document.title,
            "target": document.target,
            "url": document.url,
            "details": {
                "type": "resource" if self.kind.name == DEFAULT_KIND else self.kind.name,
                "kind": self.kind.name,
                "id": document.owner.pk,
                "resource": document.reference,
                "language": document.language,
                "state": document.state,
            },
        }

    def _owned_by(self, contents: QuerySet, keys: Collection[str]) -> QuerySet:
        return contents.filter(**{f"{self.kind.owner_field}__in": keys})


def _plugin_marks(instance: CMSPlugin, **kwargs: Any) -> list[str]:
    return [f"slot:{instance.placeholder_id}"] if instance.placeholder_id else []


def _version_marks(instance: Version, **kwargs: Any) -> list[str]:
    return [f"version:{instance.pk}"]


def _operation_marks(**arguments: Any) -> list[str]:
    return [f"slot:{each.pk}" for each in arguments.values() if isinstance(each, Placeholder)]


def add_search_sources() -> None:
    app_sources[:] = map(DocumentSource, get_kinds().values())
    follow_edits()
