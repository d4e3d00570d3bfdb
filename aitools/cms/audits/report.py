"""The findings as plain text, for a terminal or a mail."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.urls import reverse
from django.utils.translation import gettext as _

from aitools.cms.audits.checks import Check
from aitools.cms.audits.findings import Scope
from aitools.cms.full_urls import full_url


@dataclass(frozen=True)
class Report:
    count: int
    subject: str
    text: str


def write_report(checks: Iterable[Check], scope: Scope, rows: int) -> Report:
    """With the first `rows` findings of each check."""
    site, total, lines = scope.context.site, 0, []
    for check in checks:
        count, findings = check.page(scope, 0, rows)
        total += count
        lines.append(f"{check.label}: {count}")
        for finding in findings:
            lines.append(" ".join(f"- {finding.document.label}: {finding.problem}".split()))
            lines.append(f"  {full_url(finding.edit_url, site)}")
        if count > len(findings):
            lines.append(_("… and %d more") % (count - len(findings)))
        lines.append("")
    lines.append(full_url(reverse("admin:aitools_cms_sitehealth_changelist"), site))
    subject = _("Site health of %(site)s: %(count)d to look at")
    name = " ".join(site.name.split())
    return Report(total, subject % {"site": name, "count": total}, "\n".join(lines))
