from typing import Any

from django.utils.translation import gettext_lazy

from aitools import ToolContext
from aitools.cms import limits
from aitools.cms.audits.checks import CHECKS, get_check
from aitools.cms.audits.findings import Finding, Scope
from aitools.cms.tool_base import EXCLUDE_OPTION, NAME, STRING, ReadTool, schema


class AuditSite(ReadTool):
    name = "audit_site"
    description = gettext_lazy(
        "Finds broken links, missing descriptions, alt texts and translations, and waiting drafts."
    )
    prompt = (
        "Find what is broken or missing on the site. Without check, it runs all checks. parent "
        "limits it to a page and those below it."
    )
    parameters = schema(
        check={"type": "string", "enum": list(CHECKS)},
        parent=NAME,
        language=STRING,
        offset=limits.OFFSET,
    )
    config_schema = EXCLUDE_OPTION
    activity_label = gettext_lazy("Checking the site…")
    done_label = gettext_lazy("Checked the site")

    def run(self, arguments: dict[str, Any], context: ToolContext) -> dict[str, Any]:
        scope = Scope.from_arguments(arguments, context, self.config["exclude"])
        name, offset = arguments.get("check"), int(arguments.get("offset", 0))
        counts: dict[str, int] = {}
        found: list[tuple[str, Finding]] = []
        for check in [get_check(name)] if name else CHECKS.values():
            start, room = max(0, offset - sum(counts.values())), limits.PAGE_SIZE - len(found)
            counts[check.name], findings = check.page(scope, start, room)
            found += [(check.name, finding) for finding in findings]
        results = [{"check": check, **finding.as_result()} for check, finding in found]
        while len(results) > 1 and limits.size_of(results) > limits.result_budget():
            results.pop()
        for __, finding in found[: len(results)]:
            context.record_read(finding.document.target)
        count, end = sum(counts.values()), offset + len(results)
        more = {"more": True, "next_offset": end} if end < count else {}
        return {"count": count, **({} if name else {"counts": counts}), "results": results, **more}
