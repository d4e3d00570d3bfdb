from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from django.template import Origin, TemplateDoesNotExist
from django.template.loaders import base

from aitools.cms.models import STORED_PREFIX, StoredTemplate

_proposed: ContextVar[Mapping[str, str]] = ContextVar("proposed")


@contextmanager
def proposed(sources: Mapping[str, str]) -> Iterator[None]:
    """Within the block, and for this thread alone, these paths load as if they had been saved."""
    token = _proposed.set(sources)
    try:
        yield
    finally:
        _proposed.reset(token)


class Loader(base.Loader):
    """Keeps nothing, so that every process sees an edit on its next request."""

    def get_template_sources(self, template_name: str) -> Iterator[Origin]:
        if str(template_name).startswith(STORED_PREFIX):
            yield Origin(name=str(template_name), template_name=template_name, loader=self)

    def get_contents(self, origin: Origin) -> str:
        source = _proposed.get({}).get(origin.name)
        if source is None:
            rows = StoredTemplate.objects.filter(path=origin.name)
            source = rows.values_list("content", flat=True).first()
        if source is None:
            raise TemplateDoesNotExist(origin.name)
        return source
