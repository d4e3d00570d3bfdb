"""The pages that a template renders, and what a change of it means for them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from cms.cache import invalidate_cms_page_cache
from cms.cache.placeholder import clear_placeholder_cache
from cms.constants import TEMPLATE_INHERITANCE_MAGIC
from cms.models import Page, PageContent, Placeholder
from django.contrib.contenttypes.models import ContentType
from django.db.models import ProtectedError, Q, QuerySet
from django.utils.translation import gettext as _
from djangocms_versioning.constants import PUBLISHED

from aitools.cms.compat.templates import file_templates, slots_of
from aitools.cms.models import StoredTemplate
from aitools.cms.stored_templates.references import built_on


@dataclass(frozen=True)
class Use:
    """A page content, and the template that renders it once inheritance is resolved."""

    content_id: int
    template: str
    language: str
    site_id: int
    published: bool
    depth: int


def affected_templates(paths: Iterable[str]) -> set[str]:
    """The page templates whose output depends on these, themselves included."""
    paths = set(paths)
    stored = StoredTemplate.objects.values_list("path", flat=True)
    return built_on(paths, [*paths, *file_templates(), *stored])


def uses_of(templates: set[str]) -> list[Use]:
    default = next(iter(file_templates()), "")
    if default not in templates and not _contents().filter(template__in=templates).exists():
        return []
    columns = ("pk", "template", "language", "page__site_id", "page__path", "versions__state")
    rows = _contents().order_by("page__path", "pk").values_list(*columns)
    # Only a published content hands its template down.
    handed_down: dict[tuple[str, str], str] = {}
    uses = []
    for pk, template, language, site_id, path, state in rows:
        if template == TEMPLATE_INHERITANCE_MAGIC:
            above = ((language, path[:end]) for end in range(len(path), 0, -Page.steplen)[1:])
            template = next((handed_down[key] for key in above if key in handed_down), default)
        elif state == PUBLISHED:
            handed_down[language, path] = template
        if template in templates:
            depth = len(path) // Page.steplen
            uses.append(Use(pk, template, language, site_id, state == PUBLISHED, depth))
    return uses


def add_missing_slots(paths: Iterable[str]) -> None:
    """The CMS itself makes the placeholder of a new slot only when the structure board opens."""
    uses = uses_of(affected_templates(paths))
    slots = {template: slots_of(template) for template in {use.template for use in uses}}
    names = {name for found in slots.values() for name in found}
    existing = set(_placeholders().filter(slot__in=names).values_list("object_id", "slot"))
    content_type = ContentType.objects.get_for_model(PageContent)
    Placeholder.objects.bulk_create(
        Placeholder(slot=slot, content_type=content_type, object_id=use.content_id)
        for use in uses
        for slot in slots[use.template]
        if (use.content_id, slot) not in existing
    )


def clear_template_caches(paths: Iterable[str]) -> None:
    """Placeholders too, because their plugins render with the template's variables."""
    live = {use.content_id: use for use in uses_of(affected_templates(paths)) if use.published}
    if live:
        for pk, content_id in _placeholders().values_list("pk", "object_id"):
            if use := live.get(content_id):
                clear_placeholder_cache(Placeholder(pk=pk), use.language, use.site_id)
    invalidate_cms_page_cache()


def reasons_to_keep(template: StoredTemplate) -> list[str]:
    """Why it cannot be deleted. No page is named: the reader may not be allowed to see it."""
    others = sorted(affected_templates([template.path]) - {template.path})
    reasons = [_("The template %s is built on it.") % path for path in others]
    if _contents().filter(template=template.path).exists():
        reasons.append(_("Pages use it. Give them another template first."))
    return reasons


def protect(instance: StoredTemplate, **kwargs: Any) -> None:
    """A receiver of pre_delete."""
    if reasons := reasons_to_keep(instance):
        raise ProtectedError(" ".join(reasons), {instance})
    # Superseded versions do not hold a template back, but must still render if they return.
    superseded = PageContent.admin_manager.filter(template=instance.path)
    superseded.update(template=PageContent.TEMPLATE_DEFAULT)


def _contents() -> QuerySet:
    """What visitors see and what editors work on."""
    latest = PageContent.admin_manager.latest_content().values("pk")
    return PageContent.admin_manager.filter(Q(versions__state=PUBLISHED) | Q(pk__in=latest))


def _placeholders() -> QuerySet:
    return Placeholder.objects.filter(content_type=ContentType.objects.get_for_model(PageContent))
