from django import template
from django.template import Context
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from aitools.chat.launcher import launcher_script
from aitools.chat.review import tick_of
from aitools.diff import Piece

register = template.Library()
register.simple_tag(tick_of)

_MARKUP = {
    "same": "{text}",
    "added": '<ins data-name="{name}">{text}</ins>',
    "removed": '<del data-name="{name}">{text}</del>',
    "folded": '<details><summary aria-label="{name}">…</summary><span>{text}</span></details>',
}
_PARAGRAPH_BREAK = '<span class="break">\n</span>'


@register.simple_tag(takes_context=True)
def aitools_launcher(context: Context) -> object:
    """The assistant's script, for those who may chat."""
    request = context.get("request")
    return (request and launcher_script(request)) or ""


@register.simple_tag
def icon(name: str) -> str:
    return format_html('<svg class="i-{0}" aria-hidden="true"><use href="#icon-{0}"/></svg>', name)


@register.simple_tag
def named(label: str) -> str:
    """The name and the tooltip of a control that shows no text."""
    return format_html('aria-label="{0}" title="{0}"', label)


@register.simple_tag
def marked(pieces: list[Piece], format: str = "text") -> str:
    """The text of a diff. Most screen readers pass over <ins> and <del>, so each is named."""
    names = {"added": _("Added:"), "removed": _("Removed:"), "folded": _("Show unchanged text")}
    html = "".join(
        format_html(_MARKUP[p.kind], text=p.text, name=names.get(p.kind)) for p in pieces
    )
    # In the readable text of HTML each line is a paragraph.
    return mark_safe(html.replace("\n", _PARAGRAPH_BREAK) if format == "html" else html)
