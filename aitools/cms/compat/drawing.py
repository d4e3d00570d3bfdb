"""Renders a version as the CMS's preview does, but without the toolbar and the caches."""

import copy
import logging
from collections.abc import Callable
from typing import Any

from cms.appresolver import applications_page_check
from cms.models import CMSPlugin, Placeholder
from cms.plugin_rendering import ContentRenderer
from django.apps import apps
from django.contrib.auth.models import AnonymousUser
from django.core.cache import cache
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _
from django.utils.translation import override
from menus.menu_pool import menu_pool
from menus.models import CacheKey

logger = logging.getLogger("aitools")

Decorate = Callable[[CMSPlugin, str], str]
Exchange = Callable[[Placeholder], Placeholder]


class _Renderer(ContentRenderer):
    def __init__(self, request: Any, decorate: Decorate, exchange: Exchange, failure: str) -> None:
        super().__init__(request)
        self.decorate, self.exchange, self.failure = decorate, exchange, failure

    def placeholder_cache_is_enabled(self) -> bool:
        return False

    def render_placeholder(self, placeholder: Placeholder, *args: Any, **kwargs: Any) -> str:
        return super().render_placeholder(self.exchange(placeholder), *args, **kwargs)

    def render_plugin(self, instance: CMSPlugin, *args: Any, **kwargs: Any) -> str:
        try:
            html = super().render_plugin(instance, *args, **kwargs)
        except Exception:
            # The CMS would leave the whole placeholder empty, and say nothing.
            logger.warning("A %s does not render", instance.plugin_type, exc_info=True)
            html = format_html("<p data-aitools-failed>{}</p>", self.failure)
        return mark_safe(self.decorate(instance, html))


def render_version(
    content: Any, language: str, address: str, request: Any, decorate: Decorate, exchange: Exchange
) -> str:
    """`decorate` may alter each plugin's HTML, and `exchange` put one placeholder for another."""
    # A content keeps what it has rendered.
    content = type(content).admin_manager.get(pk=content.pk)
    request = _preview_request(request, content, language)
    request.path = request.path_info = address or "/"
    failure = _("This block does not render.")
    with override(language):
        request.current_page = getattr(content, "page", None) or applications_page_check(request)
        request.toolbar.content_renderer = _Renderer(request, decorate, exchange, failure)
        views = apps.get_app_config("cms").cms_extension.toolbar_enabled_models  # type: ignore[attr-defined]
        response = views[type(content)](request, content)
        if hasattr(response, "render"):
            response.render()
    return response.content.decode(response.charset)


def keep_menu(request: Any, language: str) -> Callable[[], None]:
    """Reads the user's cached menu, and returns a function that puts it in the cache of that time.

    A write may drop all menus, and building one takes most of a second on a large site.
    """
    menu = menu_pool.get_renderer(_preview_request(request, None, language))
    nodes = cache.get(menu.cache_key) if menu.is_cached else None

    def restore() -> None:
        if nodes:
            cache.set(menu.cache_key, nodes)
            CacheKey.objects.create(key=menu.cache_key, language=language, site=menu.site.pk)

    return restore


def _preview_request(request: Any, content: Any, language: str) -> Any:
    # This module reads the CMS's configuration, which is not there yet when our app starts.
    from cms.toolbar.toolbar import CMSToolbar

    user, request = request.user, copy.copy(request)
    request.LANGUAGE_CODE, request.current_page = language, None
    # A visitor's toolbar draws nothing, but templates and menus ask it what is being shown.
    request.user = AnonymousUser()
    request.toolbar = toolbar = CMSToolbar(request)
    request.user = user
    toolbar.preview_mode_active, toolbar.request_language, toolbar.obj = True, language, content
    return request
