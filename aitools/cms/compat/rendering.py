"""Renders placeholders so that errors show. The CMS serves an empty one with status 200."""

from collections.abc import Iterable
from typing import Any

from cms.models import CMSPlugin, Placeholder
from cms.plugin_rendering import ContentRenderer
from django.template import Engine, RequestContext, Template


class _Renderer(ContentRenderer):
    """Templates render a plugin's children through the toolbar's renderer, and so through this."""

    def __init__(self, request: Any) -> None:
        super().__init__(request)
        self.errors: dict[int, Exception] = {}

    def render_plugin(self, instance: CMSPlugin, *args: Any, **kwargs: Any) -> str:
        try:
            return super().render_plugin(instance, *args, **kwargs)
        except Exception as error:
            self.errors[instance.pk] = error
            return ""


def render_errors(
    content: Any, placeholders: Iterable[Placeholder], language: str, request: Any
) -> dict[int, Exception]:
    """By the id of the plugin that raised each. No cache is read or written."""
    # This module reads the CMS's configuration, which is not there yet when our app starts.
    from cms.toolbar.toolbar import CMSToolbar

    # The CMS's middleware gives a visitor one too, and templates ask it what is being shown.
    request.toolbar = CMSToolbar(request)
    request.toolbar.set_object(content)
    renderer = request.toolbar.content_renderer = _Renderer(request)
    renderer.placeholder_cache_is_enabled = lambda: False
    context = RequestContext(request)
    with context.bind_template(Template("", engine=Engine.get_default())):
        for placeholder in placeholders:
            renderer.render_placeholder(placeholder, context, language)
    return renderer.errors
