"""Each audit on a site of landing pages, and on one ten times as large.

python -m benchmarks.audits --pages 500
"""

import argparse
import time
import tracemalloc
from typing import Any

from benchmarks.environment import django_site


def measure(check: Any, scope: Any) -> tuple[int, float, int, float]:
    """Findings, seconds, queries and the peak in MB, which is taken in a run of its own."""
    from django.db import connection

    queries = 0

    def count(execute: Any, *arguments: Any) -> Any:
        nonlocal queries
        queries += 1
        return execute(*arguments)

    start = time.perf_counter()
    with connection.execute_wrapper(count):
        findings = check.count(scope)
    seconds = time.perf_counter() - start
    tracemalloc.start()
    check.count(scope)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return findings, seconds, queries, peak


def remember_sources() -> None:
    """Each page stands in as its own stale translation, so that the check has to read them all."""
    from cms.models import PageContent
    from djangocms_versioning.models import Version

    from aitools.cms.translation_memory.models import TranslationSource

    TranslationSource.objects.all().delete()
    same = {"kind": "page", "language": "en", "source_language": "en"}
    version = Version.objects.filter(state="published").earliest("pk")
    pages = PageContent.admin_manager.order_by().values_list("page", flat=True).distinct()
    rows = (TranslationSource(version=version, owner_id=page, **same) for page in pages)
    TranslationSource.objects.bulk_create(rows, batch_size=500)


def main(pages: int, factor: int) -> None:
    from aitools import ToolContext
    from aitools.cms.audits.checks import CHECKS
    from aitools.cms.audits.findings import Scope
    from benchmarks import component_site, page_tree

    editor = page_tree.make_editor()
    editor.is_superuser = True
    scope = Scope(ToolContext(user=editor))
    first: dict[str, float] = {}
    print("| Check | Pages | Findings | Seconds | Queries | Peak MB | Time against the first |")
    print("|---|---|---|---|---|---|---|")
    for size in (pages, pages * factor):
        component_site.grow(size, editor)
        remember_sources()
        for name, check in CHECKS.items():
            next(check.findings(scope), None)
            findings, seconds, queries, peak = measure(check, scope)
            ratio = seconds / first.setdefault(name, seconds)
            figures = f"{findings} | {seconds:.2f} | {queries} | {peak:.1f} | {ratio:.1f}"
            print(f"| `{name}` | {size} | {figures} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=500, help="In whole hundreds.")
    parser.add_argument("--factor", type=int, default=10)
    options = parser.parse_args()
    with django_site():
        main(options.pages, options.factor)
