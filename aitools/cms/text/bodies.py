"""The HTML of text plugins, in a form that is the same in every copy of a version.

A stored body names its embedded plugins by id, and a new draft renumbers those. Models, cards and
the log get the portable form, which counts them instead: <cms-plugin type="LinkPlugin" id="1">.
"""

import re
from collections import Counter
from collections.abc import Sequence
from html.parser import HTMLParser

from cms.models import CMSPlugin
from django.utils.translation import gettext as _
from djangocms_text.html import clean_html
from djangocms_text.models import AbstractText
from djangocms_text.utils import OBJ_ADMIN_RE, plugin_to_tag

from aitools import ToolError
from aitools.cms.text.markup import has_same_markup

TEXT_PLUGIN = "TextPlugin"


def is_text(plugin: CMSPlugin) -> bool:
    return isinstance(plugin, AbstractText)


def read_body(plugin: AbstractText, children: Sequence[CMSPlugin]) -> str:
    """The portable form. Like a draft copy, it drops the tags of plugins that are not children."""
    body = plugin.body if has_forbidden_markup(plugin.body) else clean_html(plugin.body)
    if "<cms-plugin" not in body:
        return body
    tags = {
        child.pk: f'<cms-plugin type="{child.plugin_type}" id="{number}"></cms-plugin>'
        for number, child in enumerate(children, 1)
    }
    return OBJ_ADMIN_RE.sub(lambda tag: tags.get(int(tag["pk"]), ""), body)


def write_body(plugin: AbstractText, children: Sequence[CMSPlugin], body: str) -> None:
    """Save a portable body that `clean_body` or `read_body` has returned."""
    stored = {int(tag["pk"]): tag[0] for tag in OBJ_ADMIN_RE.finditer(plugin.body)}

    def restore(tag: re.Match[str]) -> str:
        child = children[int(tag["pk"]) - 1]
        return stored.get(child.pk) or plugin_to_tag(child)

    plugin.body = body = OBJ_ADMIN_RE.sub(restore, body)
    # The editor's own copy of the text, which would now be stale.
    plugin.json = None
    plugin.save()
    if plugin.body != body and has_forbidden_markup(body):
        # Saving has stripped what was there before the sanitiser forbade it.
        type(plugin)._base_manager.filter(pk=plugin.pk).update(body=body)


def clean_body(body: str, before: str = "") -> str:
    """The portable body as it would be stored in place of `before`, whose plugins it must keep.

    Where only words change, markup that the sanitiser has come to forbid stays.
    """
    if has_forbidden_markup(before) and has_same_markup(before, body):
        return body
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


def has_forbidden_markup(body: str) -> bool:
    return bool(_lost(body, clean_html(body)))


def sanitiser_note(given: str, stored: str) -> str:
    """Tells of the tags and attributes that the CMS does not allow; else empty."""
    lost = ", ".join(sorted(_lost(given, stored))[:10])
    return _("The CMS does not allow this markup, and removes it: %s.") % lost if lost else ""


def forbidden_note(old: str, new: str) -> str:
    """As `sanitiser_note`, for the forbidden markup of an old text that a new one has lost."""
    return sanitiser_note(old, clean_html(old) + new)


def _lost(given: str, stored: str) -> set[str]:
    return set() if given == stored else _Vocabulary(given).names - _Vocabulary(stored).names


class _Vocabulary(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.names: set[str] = set()
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag != "cms-plugin":
            self.names.update([f"<{tag[:30]}>"], (name[:30] for name, __ in attrs))
