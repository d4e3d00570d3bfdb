"""“Show on the page” against the CMS's own preview of the same page, for the same editor.

Both are whole requests through the middleware, on the example site, with the editor's menu cached.
A look is the viewer and its first frame. TEST_DATABASE_URL chooses the database.
"""

import argparse
from functools import partial
from typing import Any

from django.test import Client

from benchmarks.example_site import example_settings
from benchmarks.pages import milliseconds, queries

EDITS = {
    "About us": {"find": "12 people", "replace": "15 people"},
    "Landing": {"find": "Eight weeks", "replace": "Six weeks"},
}


def fetch(client: Client, expected: str, *addresses: str) -> None:
    pages = [client.get(address).content.decode() for address in addresses]
    if expected not in pages[-1]:
        raise SystemExit(f"{addresses[-1]} does not show “{expected}”.")


def report(title: str, state: str, editor: Any, server: Any, rounds: int) -> None:
    from cms.toolbar.utils import get_object_preview_url

    from aitools import api
    from aitools.chat.review import token_of
    from aitools.cms.api import find_document
    from aitools.models import Agent
    from aitools.testing import calls, make_context, say

    edit, client = EDITS[title], Client()
    client.force_login(editor)
    server.script(calls(("edit_resource", {"resource": title, **edit})), say("Done."))
    run = api.ask("Please.", user=editor, agent=Agent.objects.get(name="Editor"))
    call = run.calls.get(tool_class="edit_resource")
    viewer = f"/en/admin/aitools-chat/turns/{run.pk}/preview/?calls={token_of(call)}"
    content = find_document(title, make_context(editor)).content
    own = partial(fetch, client, edit["find"], get_object_preview_url(content, "en"))
    ours = partial(fetch, client, edit["replace"], viewer, f"{viewer}&side=after")
    milliseconds(1, own, ours)
    cms, look = milliseconds(rounds, own, ours)
    print(
        f"  {title:<9}{state:<10}{look:7.1f} ms {queries(ours):4} queries   "
        f"{look / cms:.2f} × the CMS's preview ({cms:.1f} ms, {queries(own)} queries)"
    )
    api.decide(run, user=editor, approve=False)


def compare(size: int, server: Any, rounds: int) -> None:
    from django.contrib.auth import get_user_model

    from aitools.api import call_tool
    from benchmarks.page_tree import grow
    from demo.content import load_site
    from tests.cms.components import landing
    from tests.cms.site import Builder

    editor = get_user_model().objects.create_superuser("author")
    grow(size, editor)
    load_site()
    landing(Builder(editor), "Landing", template="base.html")
    print(f"The example site and {size:,} more pages")
    for title in EDITS:
        report(title, "published", editor, server, rounds)
        call_tool("edit_resource", {"resource": title, "meta_description": "New"}, user=editor)
        report(title, "draft", editor, server, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="no added pages, and five rounds")
    size, rounds = (0, 5) if parser.parse_args().quick else (1000, 21)
    with example_settings() as server:
        compare(size, server, rounds)


if __name__ == "__main__":
    main()
