"""Where images are used."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from cms.models import Placeholder
from django.contrib.contenttypes.models import ContentType
from django.db.models import Q
from djangocms_versioning.constants import PUBLISHED
from filer.models import ClipboardItem, File

from aitools import ToolContext
from aitools.cms.content import searching
from aitools.cms.content.documents import Document
from aitools.cms.content.kinds import ContentKind
from aitools.cms.content.references import references_to
from aitools.cms.content.registry import get_kinds
from aitools.cms.media_library import image_model, is_file_model

Use = tuple[int, ContentKind, Any]
"""An image's id, and a content of any version that shows it."""


def places_of(images: Sequence[Any], context: ToolContext) -> dict[int, list[dict[str, Any]]]:
    """By image, the current and the live contents that show it, if the user may see them."""
    by_kind = defaultdict(list)
    for pk, kind, content in _uses(images):
        by_kind[kind].append((pk, content))
    places = defaultdict(list)
    for kind, uses in by_kind.items():
        owners = {getattr(content, f"{kind.owner_field}_id") for __, content in uses}
        visible = kind.visible(context).filter(**{f"{kind.owner_field}__in": owners})
        current = dict(visible.values_list("pk", kind.owner_field))
        seen = set(current.values())
        for pk, content in uses:
            is_shown = content.pk in current or content.state == PUBLISHED
            if is_shown and getattr(content, f"{kind.owner_field}_id") in seen:
                places[pk].append(Document(content).summary())
    return places


def live_owners(images: Sequence[Any]) -> list[Any]:
    live = (use for use in _uses(images) if use[2].state == PUBLISHED)
    return list({getattr(content, kind.owner_field) for __, kind, content in live})


def is_needed(image: Any) -> bool:
    """Whether any version or other row points to it, or a text spells its address."""
    if any(_uses([image])):
        return True
    for relation in image._meta.get_fields(include_hidden=True):
        model = relation.related_model
        is_pointer = relation.auto_created and not relation.concrete
        is_filers_own = is_file_model(model) or model is ClipboardItem
        if not is_pointer or is_filers_own:
            continue
        if model._base_manager.filter(**{relation.field.name: image.pk}).exists():
            return True

    def spells_it(column: str) -> Q:
        return Q(**{f"{column}__icontains": image.file.name})

    kinds = get_kinds().values()
    return any(searching.stored_where(kind, kind.versions(), spells_it).exists() for kind in kinds)


def _uses(images: Sequence[Any]) -> Iterator[Use]:
    wanted, by_placeholder = {image.pk for image in images}, defaultdict(set)
    for model in File, image_model():
        for pk, placeholder, __ in references_to(model):
            if pk in wanted:
                by_placeholder[placeholder].add(pk)
    for kind in get_kinds().values():
        shown: dict[int, set[int]] = defaultdict(set)
        holders = Placeholder.objects.filter(
            pk__in=by_placeholder, content_type=ContentType.objects.get_for_model(kind.model)
        )
        for placeholder, content_id in holders.values_list("pk", "object_id"):
            shown[content_id] |= by_placeholder[placeholder]
        for lookup in _picture_fields(kind):
            rows = kind.versions().filter(**{f"{lookup}__in": wanted})
            for content_id, pk in rows.values_list("pk", lookup):
                shown[content_id].add(pk)
        contents = kind.versions().filter(pk__in=shown).select_related(kind.owner_field)
        for content in contents.order_by("pk"):
            yield from ((pk, kind, content) for pk in shown[content.pk])


def _picture_fields(kind: ContentKind) -> Iterator[str]:
    """Such as a post's own picture."""
    for prefix, model in ("", kind.model), (f"{kind.owner_field}__", kind.owner_model):
        yield from (prefix + f.name for f in model._meta.fields if is_file_model(f.related_model))
