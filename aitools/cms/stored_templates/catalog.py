"""The page templates that a user may know of, from files and stored alike."""

from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from django.utils.translation import gettext as _

from aitools import ToolError
from aitools.cms.compat.templates import file_templates
from aitools.cms.models import StoredTemplate
from aitools.cms.stored_templates.references import compiled
from aitools.cms.template_rights import may_read_files, permitted_templates

SUGGESTIONS = 10


@dataclass(frozen=True)
class Entry:
    name: str
    path: str
    stored: StoredTemplate | None
    readable: bool

    @property
    def source(self) -> str:
        """Empty unless the user may read it."""
        if not self.readable:
            return ""
        if self.stored:
            return self.stored.content
        template = compiled(self.path)
        return template.source if template else ""

    def is_called(self, name: str) -> bool:
        if self.stored and self.path == StoredTemplate.path_for(name):
            return True
        return name.strip().casefold() in (self.name.casefold(), self.path.casefold())


def chooses_templates(user: Any) -> bool:
    """The CMS's menus name every page template to whoever may change pages."""
    return user.has_perm("cms.change_page")


def catalog(user: Any) -> list[Entry]:
    reads_files = may_read_files(user)
    readable = set(permitted_templates(user, "view", "change").values_list("pk", flat=True))
    entries = [Entry(name, path, None, reads_files) for path, name in file_templates().items()]
    for row in StoredTemplate.objects.all():
        entries.append(Entry(row.name, row.path, row, row.pk in readable))
    return [entry for entry in entries if entry.readable or chooses_templates(user)]


def find_stored(name: str, user: Any) -> StoredTemplate:
    entries = catalog(user)
    # A renamed template keeps its path, which a name may also spell. The name wins.
    matches = [entry for entry in entries if entry.is_called(name)]
    matches.sort(key=lambda entry: name.casefold() not in (entry.name.casefold(), entry.path))
    if not matches:
        known = [entry.name for entry in entries if entry.stored]
        nearest = get_close_matches(name[:100], known, SUGGESTIONS, cutoff=0)
        raise ToolError(_("There is no stored template “%s”.") % name[:100], templates=nearest)
    if matches[0].stored is None:
        message = _(
            "%(path)s is a file, and files are never written. Extend it instead: create a "
            "template that starts with %(tag)s and overrides its blocks."
        )
        path = matches[0].path
        raise ToolError(message % {"path": path, "tag": f'{{% extends "{path}" %}}'})
    return matches[0].stored
