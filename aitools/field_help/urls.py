from django.contrib.admin import AdminSite
from django.urls import URLPattern, path


def field_help_urls(site: AdminSite) -> list[URLPattern]:
    # Late, to keep the views out of the start of every management command.
    from aitools.chat.views.endpoint import endpoint
    from aitools.field_help.views import suggest

    return [path("aitools-field-help/", endpoint(site, "POST", suggest), name="aitools_field_help")]
