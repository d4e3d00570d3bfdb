"""What a ModelAdmin needs for pages of its own beside the list and the form."""

from collections.abc import Callable, Iterator
from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import quote, unquote
from django.core.exceptions import PermissionDenied
from django.db import models
from django.http import Http404, HttpRequest
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse

from aitools.admin.schema_forms.fields import TextField, text_area

Link = tuple[Any, str]
TEXT_AREAS: Any = {models.TextField: {"form_class": TextField, "widget": text_area(2)}}


class PagesMixin(admin.ModelAdmin):
    change_form_template = "admin/aitools/change_form.html"

    class Media:
        css = {"all": ["aitools/admin/admin.css"]}
        js = ["aitools/admin/forms.js"]

    def route(self, pattern: str, view: Callable[..., Any], name: str) -> URLPattern:
        return path(pattern, self.admin_site.admin_view(view), name=self._url_name(name))

    def page_url(self, name: str, obj: Any = None) -> str:
        arguments = [] if obj is None else [quote(obj.pk)]
        return reverse(f"{self.admin_site.name}:{self._url_name(name)}", args=arguments)

    def _url_name(self, name: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{name}"

    def get_object_links(self, request: HttpRequest, obj: Any) -> Iterator[Link]:
        """(label, url) of each button beside "History"."""
        yield from ()

    def get_visible_object(self, request: HttpRequest, object_id: str) -> Any:
        obj = self.get_object(request, unquote(object_id))
        if not self.has_view_or_change_permission(request, obj):
            raise PermissionDenied
        if obj is None:
            raise Http404
        return obj

    def render_page(
        self, request: HttpRequest, template: str, title: Any, obj: Any = None, **context: Any
    ) -> TemplateResponse:
        """Render a template that extends admin/aitools/page.html."""
        request.current_app = self.admin_site.name
        defaults = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "media": self.media,
            "title": title,
            "subtitle": obj and str(obj),
            # The last breadcrumb.
            "original": obj or title,
            "object": obj,
            "has_view_permission": self.has_view_or_change_permission(request),
        }
        return TemplateResponse(request, f"admin/aitools/{template}", defaults | context)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if obj := context["original"]:
            context["object_links"] = list(self.get_object_links(request, obj))
        return super().render_change_form(request, context, *args, **kwargs)
