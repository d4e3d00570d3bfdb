from typing import Any

from django import template

from aitools.field_help.views import render_buttons

register = template.Library()


@register.simple_tag(takes_context=True)
def aitools_field_help(context: Any) -> str:
    """The buttons beside the fields of an admin form, and their script."""
    request = context.get("request")
    return render_buttons(request, context.flatten()) if request and "adminform" in context else ""
