"""The HTML of text plugins, in a form that is the same in every copy of a version.

A stored body names its embedded plugins by id, and a new draft renumbers those. Models, cards and
the log get the portable form, which counts them instead: <cms-plugin type="LinkPlugin" id="1">.
"""

import re
from collections import Counter
from html.parser import HTMLParser

from cms.models import CMSPlugin
from django.utils.translation import gettext as _
from djangocms_text.html import clean_html
from djangocms_text.models import AbstractText
from djangocms_text.utils import OBJ_ADMIN_RE, plugin_to_tag

from aitools import ToolError

TEXT_PLUGIN = "TextPlugin"


def is_text(plugin: CMSPlugin) -> bool:
    return isinstance(plugin, AbstractText)


def read_body(plugin: AbstractText) -> str:
    """The portable form. Like a draft copy, it drops the tags of plugins that are not children."""
    body = clean_html(plugin.body)
    if "<cms-plugin" not in body:
        return body
    tags = {child.pk: _tag(number, child) for number, child in _children(plugin).items()}
    return OBJ_ADMIN_RE.sub(lambda tag: tags.get(int(tag["pk"]), ""), body)


def write_body(plugin: AbstractText, body: str) -> None:
    """Save a portable body."""
    children = _children(plugin)
    stored = {int(tag["pk"]): tag[0] for tag in OBJ_ADMIN_RE.finditer(plugin.body)}

    def restore(tag: re.Match[str]) -> str:
        child = children[int(tag["pk"])]
        return stored.get(child.pk) or plugin_to_tag(child)

    plugin.body = OBJ_ADMIN_RE.sub(restore, body)
    # The editor's own copy of the text, which would now be stale.
    plugin.json = None
    plugin.save()


def clean_body(body: str, before: str = "") -> str:
    """The portable body as it would be stored in place of `before`, whose plugins it must keep."""
    body = clean_html(body)
    kept = [(tag["pk"], tag[0]) for tag in OBJ_ADMIN_RE.finditer(before)]
    # Counted first, because the CMS's pattern is slow on many tags that have no id.
    if body.count("<cms-plugin") == len(kept):
        given = Counter(tag["pk"] for tag in OBJ_ADMIN_RE.finditer(body))
        if given == Counter(number for number, __ in kept):
            tags = dict(kept)
            return OBJ_ADMIN_RE.sub(lambda tag: tags[tag["pk"]], body)
    if not kept:
        raise ToolError(_("Leave out <cms-plugin> tags: this text has no embedded plugins."))
    message = _("Keep each of the text's embedded plugins once, and add no other.")
    raise ToolError(message, keep=[tag for __, tag in kept])


def sanitiser_note(given: str, stored: str) -> str:
    """Tells of the tags and attributes that the CMS does not allow; else empty."""
    lost = ", ".join(sorted(_Vocabulary(given).names - _Vocabulary(stored).names)[:10])
    return _("The CMS does not allow this markup, and removes it: %s.") % lost if lost else ""


class _Vocabulary(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.names: set[str] = set()
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag != "cms-plugin":
            self.names.update([f"<{tag[:30]}>"], (name[:30] for name, __ in attrs))


def _children(plugin: AbstractText) -> dict[int, CMSPlugin]:
    return dict(enumerate(CMSPlugin.objects.filter(parent=plugin.pk).order_by("position"), 1))


def _tag(number: int, child: CMSPlugin) -> str:
    return f'<cms-plugin type="{child.plugin_type}" id="{number}"></cms-plugin>'
