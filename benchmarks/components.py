"""Reading and searching a site whose pages have 30 components each, with page permissions on.

A search, with its checks and its log row, is timed against a hand-written ORM query that must
return the same pages. TEST_DATABASE_URL chooses the database.
"""

import argparse
from functools import partial, reduce
from operator import or_
from typing import Any

from django.db.models import Q
from django.test.utils import override_settings

from benchmarks.environment import django_site
from benchmarks.pages import milliseconds, queries, search_by_hand, search_by_tool


def in_components(word: str) -> Q:
    """For a developer who knows the four keys that hold this site's words."""
    from cms.models import PageContent
    from django.contrib.contenttypes.models import ContentType
    from djangocms_frontend.models import FrontendUIItem

    keys = ("heading", "name", "accordion_item_header", "badge_text")
    items = FrontendUIItem.objects.filter(
        reduce(or_, (Q(**{f"config__{key}__icontains": word}) for key in keys)),
        placeholder__content_type=ContentType.objects.get_for_model(PageContent),
    )
    return Q(pk__in=items.values("placeholder__object_id"))


def report_search(label: str, word: str, user: Any, rounds: int) -> None:
    by_tool = partial(search_by_tool, word, user)
    by_hand = partial(search_by_hand, word, user, in_components(word))
    if not (rows := by_tool()) or rows != by_hand():
        raise SystemExit(f"The two searches for “{word}” differ, or found nothing.")
    tool, hand = milliseconds(rounds, by_tool, by_hand)
    print(f"  {label:<22}{tool:7.0f} ms {queries(by_tool):3} queries  {tool / hand:.2f} × by hand")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=5000, help="it also runs at a tenth of that")
    size = parser.parse_args().pages
    with django_site(), override_settings(CMS_PERMISSION=True):
        from aitools.api import call_tool
        from benchmarks import component_site, page_tree
        from tests.cms.components import landing
        from tests.cms.site import Builder

        editor = page_tree.make_editor()
        for pages in (size // 10, size):
            component_site.grow(pages, editor)
            print(f"{pages:,} pages")
            report_search("word in every button", "quote", editor, rounds=5)
            report_search("word in a fifth", page_tree.COMMON_WORD, editor, rounds=5)
            report_search("rare word", page_tree.RARE_WORD, editor, rounds=5)
        landing(Builder(editor))
        read = call_tool("get_resource_detail", {"resources": ["Kitchens"]}, user=editor)
        print(f"Reading a landing page: {len(read.result_json):,} characters")


if __name__ == "__main__":
    main()
