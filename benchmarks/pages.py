"""Searching and editing as a site grows, with page permissions on.

A search, with its checks and its log row, is timed against a hand-written ORM query that must
return the same rows and links. An edit is timed against itself at the smaller size.
TEST_DATABASE_URL chooses the database. Times are CPU time, the database's included, so PostgreSQL
must run on the same Linux machine.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import count
from operator import or_
from pathlib import Path
from statistics import median
from time import process_time
from typing import Any

from django.db import connection
from django.db.models import Exists, OuterRef, Q, Subquery
from django.db.models.functions import Left
from django.test.utils import CaptureQueriesContext, override_settings

from benchmarks.environment import django_site

ROWS = 20
INDEX = "CREATE INDEX cms_placeholder_source ON cms_placeholder (content_type_id, object_id)"
Rows = list[tuple[Any, ...]]


def call(tool: str, user: Any, **arguments: Any) -> Any:
    from aitools.api import call_tool

    made = call_tool(tool, arguments, user=user)
    if made.status != "succeeded":
        raise SystemExit(f"{tool} failed: {made.result}")
    return made.result


def search_by_tool(word: str, user: Any) -> Rows:
    rows = call("get_resources", user, query=word)["results"]
    return [(row["id"], row["title"], row["state"], row["url"], row["edit_url"]) for row in rows]


def search_by_hand(word: str, user: Any, elsewhere: Q | None = None) -> Rows:
    """What a developer who knows this site's kinds of grants and versions would write."""
    from cms.models import PageContent, PagePermission, PageUrl
    from cms.toolbar.utils import get_object_edit_url, get_object_preview_url
    from django.contrib.contenttypes.models import ContentType
    from djangocms_text.models import Text
    from djangocms_versioning.models import Version

    grants = PagePermission.objects.values_list("page__path", flat=True)
    hidden = set(grants.filter(can_view=True)) - set(
        grants.filter(Q(user=user) | Q(group__user=user))
    )
    kind = ContentType.objects.get_for_model(PageContent)
    versions = Version.objects.filter(content_type=kind, object_id=OuterRef("pk"))
    contents = PageContent.admin_manager.annotate(state=Subquery(versions.values("state")))
    contents = contents.filter(language="en", state__in=["draft", "published"])
    found = contents.filter(~Exists(contents.filter(page=OuterRef("page"), pk__gt=OuterRef("pk"))))
    texts = Text.objects.filter(body__icontains=word, placeholder__content_type=kind)
    fields = ("title", "page_title", "menu_title", "meta_description")
    if word:
        in_fields = reduce(or_, (Q(**{f"{field}__icontains": word}) for field in fields))
        in_texts = Q(pk__in=texts.values("placeholder__object_id"))
        found = found.filter(in_fields | in_texts | (elsewhere or Q()))
    urls = PageUrl.objects.filter(page=OuterRef("page"), language="en")
    found = found.annotate(path=Subquery(urls.values("path")), section=Left("page__path", 4))
    found = found.filter(page__site=1).exclude(section__in=hidden).order_by("page__path")
    rows = []
    for each in list(found[: ROWS + 1])[:ROWS]:
        link = get_object_edit_url if each.state == "draft" else get_object_preview_url
        url = PageUrl(path=each.path).get_absolute_url("en")
        rows.append((each.page_id, each.title, each.state, url, link(each, "en")))
    return rows


def cpu_clock() -> Callable[[], float]:
    if connection.vendor == "sqlite":
        return process_time
    with connection.cursor() as cursor:
        # So that one process does all the work.
        cursor.execute("SET max_parallel_workers_per_gather = 0")
    server = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")
    return lambda: process_time() + int(server.read_text().split()[0]) / 1e9


def milliseconds(rounds: int, *jobs: Callable[[], Any]) -> list[float]:
    """The median of each job. They take turns, so that other load falls on all alike."""
    clock = cpu_clock()
    times: list[list[float]] = [[] for __ in jobs]
    for __ in range(rounds):
        for job, taken in zip(jobs, times, strict=True):
            start = clock()
            job()
            taken.append((clock() - start) * 1000)
    return [median(taken) for taken in times]


def queries(job: Callable[[], Any]) -> int:
    with CaptureQueriesContext(connection) as captured:
        job()
    return len(captured)


def report_search(label: str, word: str, user: Any, rounds: int) -> None:
    by_tool, by_hand = partial(search_by_tool, word, user), partial(search_by_hand, word, user)
    if not (rows := by_tool()) or rows != by_hand():
        raise SystemExit(f"The two searches for “{word}” differ, or found nothing.")
    tool, hand = milliseconds(rounds, by_tool, by_hand)
    print(
        f"  search, {label:<12}{tool:8.1f} ms {queries(by_tool):4} queries   "
        f"{tool / hand:.2f} × by hand ({hand:.1f} ms, {len(rows)} rows)"
    )


def edit(by: str, numbers: Iterator[int], ids: list[int], user: Any) -> None:
    """Each time another live page, so that each edit makes a draft."""
    number = next(numbers)
    path = f"/page-{number // 100 * 100}/page-{number}/"
    resource = {"id": ids[number], "path": path, "title": f"Page {number}"}[by]
    call("edit_resource", user, resource=resource, find="0100", replace="0199")


def yardstick(user: Any) -> None:
    """Work that does not grow with the site. The machine's speed drifts between the sizes."""
    for __ in range(100):
        user.refresh_from_db()


def report_edits(numbers: Iterator[int], user: Any, rounds: int, first: dict[str, float]) -> None:
    from cms.models import Page

    ids = list(Page.objects.order_by("path").values_list("pk", flat=True))
    edits = {by: partial(edit, by, numbers, ids, user) for by in ("id", "path", "title")}
    unit, *times = milliseconds(rounds, partial(yardstick, user), *edits.values())
    for (by, job), taken in zip(edits.items(), times, strict=True):
        growth = taken / unit / first.setdefault(by, taken / unit)
        print(
            f"  edit, by {by:<11}{taken:8.1f} ms {queries(job):4} queries   "
            f"{growth:.2f} × the smaller site"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="500 and 1,000 pages")
    parser.add_argument("--index", action="store_true", help="add the index that the CMS lacks")
    options = parser.parse_args()
    sizes, rounds = ([500, 1000], 3) if options.quick else ([5000, 50_000], 11)
    with django_site(), override_settings(CMS_PERMISSION=True):
        from benchmarks.page_tree import COMMON_WORD, RARE_WORD, grow, make_editor

        if options.index:
            connection.cursor().execute(INDEX)
        editor = make_editor()
        # Pages without an embedded link, so that all edits are alike.
        numbers = (number for number in count() if number % 25)
        first: dict[str, float] = {}
        for size in sizes:
            grow(size, editor)
            print(f"{size:,} pages on {connection.vendor}")
            report_edits(numbers, editor, rounds, first)
            searches = {"no words": "", "common word": COMMON_WORD, "rare word": RARE_WORD}
            for label, word in searches.items():
                report_search(label, word, editor, rounds)


if __name__ == "__main__":
    main()
