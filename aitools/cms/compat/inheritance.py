"""The CMS looks up an inherited template with one query for each page."""

from collections.abc import Iterable

from cms.constants import TEMPLATE_INHERITANCE_MAGIC as INHERIT
from cms.models import Page, PageContent


def preload_templates(contents: Iterable[PageContent]) -> None:
    """Fills the cache of `get_template` in one query. An apphook may bring its own template."""
    heirs = [
        each
        for each in contents
        if each.template == INHERIT and each.pk and not each.page.application_urls
    ]
    if len(heirs) < 2:
        return
    above = {path for each in heirs for path in _ancestors(each.page.path)}
    owners = PageContent.objects.filter(page__path__in=above).exclude(template=INHERIT)
    rows = owners.values_list("page__path", "language", "template")
    templates = {(path, language): template for path, language, template in rows}
    # Asked once, because the choices include the stored templates, which are a query.
    default = next((path for path, __ in heirs[0].template_choices), "")
    for each in heirs:
        places = ((path, each.language) for path in _ancestors(each.page.path))
        each._template_cache = next((templates[p] for p in places if p in templates), default)


def _ancestors(path: str) -> list[str]:
    """The nearest first."""
    return [path[:end] for end in range(len(path) - Page.steplen, 0, -Page.steplen)]
