"""The checks by name."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext_lazy as _

from aitools import ToolError
from aitools.cms.audits import alt_texts, links, versions
from aitools.cms.audits.findings import Finding, Scope


@dataclass(frozen=True)
class Check:
    name: str
    label: Any
    findings: Callable[[Scope], Iterator[Finding]]
    """In a stable order. They are read in batches, and none is kept."""
    task: str = ""
    """That of the change set which solves them, if a model can."""

    def count(self, scope: Scope) -> int:
        return self.page(scope, 0, 0)[0]

    def page(self, scope: Scope, offset: int, size: int) -> tuple[int, list[Finding]]:
        """How many findings there are, and some of them."""
        count, kept = 0, []
        for count, finding in enumerate(self.findings(scope), 1):
            if offset < count <= offset + size:
                kept.append(finding)
        return count, kept


CHECKS = {
    check.name: check
    for check in (
        Check("broken_links", _("Broken links"), links.broken),
        Check("missing_descriptions", _("Missing descriptions"), versions.undescribed, "describe"),
        Check("missing_alt_texts", _("Missing alt texts"), alt_texts.missing, "alt_text"),
        Check(
            "missing_translations", _("Missing translations"), versions.untranslated, "translate"
        ),
        Check("stale_translations", _("Stale translations"), versions.stale, "translate"),
        Check("pending_drafts", _("Drafts that wait"), versions.drafts),
    )
}


def get_check(name: str) -> Check:
    if name not in CHECKS:
        raise ToolError(str(_("There is no such check.")), checks=list(CHECKS))
    return CHECKS[name]
