"""The checks of a document's fields, languages and states."""

from collections.abc import Iterator

from cms.utils.i18n import get_default_language_for_site, get_language_list
from django.contrib.contenttypes.models import ContentType
from django.db.models import Exists, OuterRef, Q, Subquery
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from djangocms_versioning.constants import DRAFT, PUBLISHED, UNPUBLISHED
from djangocms_versioning.models import Version

from aitools.cms.audits.findings import BATCH, Finding, Scope
from aitools.cms.content.documents import Document, language_name
from aitools.cms.translation_memory.memory import stale_translations


def undescribed(scope: Scope) -> Iterator[Finding]:
    is_blank = Q(meta_description=None) | Q(meta_description__regex=r"^\s*$")
    for kind, contents in scope.contents():
        if "meta_description" in kind.fields:
            for content in contents.filter(is_blank).iterator(BATCH):
                document = Document(content)
                yield Finding(document, document.language, _("No description for search engines."))


def untranslated(scope: Scope) -> Iterator[Finding]:
    """The source is in the site's main language, or else in the first that there is."""
    site_id = scope.context.site_id
    main = get_default_language_for_site(site_id)
    for kind, contents in scope.in_any_language():
        if not kind.has_languages:
            continue
        siblings = kind.versions().filter(**{kind.owner_field: OuterRef(kind.owner_field)})
        in_use = siblings.filter(state__in=(DRAFT, PUBLISHED))
        better = in_use.filter(Q(language=main) | Q(language__lt=OuterRef("language")))
        sources = contents.filter(Q(language=main) | ~Exists(better))
        for language in [scope.language] if scope.language else get_language_list(site_id):
            # A translation that someone has unpublished is not missing.
            made = siblings.filter(language=language, state__in=(DRAFT, PUBLISHED, UNPUBLISHED))
            problem = _("Not translated into %s.") % language_name(language)
            for content in sources.filter(~Exists(made)).iterator(BATCH):
                details = {"source_language": content.language}
                yield Finding(Document(content), language, problem, details)


def stale(scope: Scope) -> Iterator[Finding]:
    """Only a translation that the assistant has made remembers its source."""
    for kind, contents in scope.in_any_language():
        for source, language in stale_translations(kind, contents, scope.language):
            problem = _("Changed since it was translated into %s.") % language_name(language)
            yield Finding(source, language, problem, {"source_language": source.language})


def drafts(scope: Scope) -> Iterator[Finding]:
    for kind, contents in scope.contents():
        content_type = ContentType.objects.get_for_model(kind.model)
        version = Version.objects.filter(content_type=content_type, object_id=OuterRef("pk"))
        same = {name: OuterRef(name) for name in (kind.owner_field, "language")}
        waiting = contents.filter(state=DRAFT).annotate(
            draft_modified=Subquery(version.values("modified")),
            has_live=Exists(kind.versions().filter(**same, state=PUBLISHED)),
        )
        for content in waiting.iterator(BATCH):
            modified = content.draft_modified
            day = timezone.localdate(modified) if timezone.is_aware(modified) else modified.date()
            if content.has_live:
                problem = _("Visitors do not see the changes of %s yet.") % date_format(day)
            else:
                problem = _("Not published. Last changed on %s.") % date_format(day)
            details = {"modified": day.isoformat()}
            yield Finding(Document(content), content.language, problem, details)
