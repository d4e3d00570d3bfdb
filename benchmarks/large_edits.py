"""Large replacements, undos and rewrites, each at one and at ten times the size.

A replacement is timed, without a card, against the CMS making the same drafts and saving the same
texts by itself. Then an approved one runs while a visitor reads and another editor writes.
"""

import argparse
import json
import random
import threading
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db import connection, transaction

from benchmarks.environment import django_site
from benchmarks.pages import call, milliseconds

NUMBERS = {"find": "555-0100", "replace": "555-0199"}


def rolled_back(job: Callable[[], Any]) -> None:
    with transaction.atomic():
        job()
        transaction.set_rollback(True)


def replace_by_hand(pages: int, user: Any) -> None:
    from djangocms_text.models import Text
    from djangocms_versioning.models import Version

    for version in Version.objects.filter(state="published")[:pages]:
        draft = version.copy(user).content
        for text in Text.objects.filter(placeholder__in=draft.placeholders.all()):
            text.body = text.body.replace(*NUMBERS.values())
            text.save()


def report_replacement(pages: int, user: Any) -> None:
    by_tool = partial(rolled_back, partial(call, "replace_text", user, **NUMBERS))
    by_hand = partial(rolled_back, partial(replace_by_hand, pages, user))
    tool, hand = milliseconds(1, by_tool, by_hand)
    print(
        f"Replace on {pages:4} pages: {tool / 1000:5.1f} s, {tool / hand:.2f} × the CMS by itself"
    )


def report_bystanders(user: Any) -> None:
    from django.test import Client

    from aitools.calls import path
    from aitools.calls.approval import Decision, decide_calls
    from aitools.calls.caller import Caller

    waits, done = [], threading.Event()

    def stand_by() -> None:
        while not done.wait(0.2):
            start = time.monotonic()
            status = Client().get("/en/page-0/").status_code
            user.save(update_fields=["last_login"])
            waits.append((time.monotonic() - start, status))
        connection.close()

    caller = Caller(user=user, chosen=["replace_text"])
    card = path.propose(caller.new_call("replace_text"), json.dumps(NUMBERS), caller)
    [approved] = decide_calls([Decision(card.pk, approve=True)], user)
    (bystander := threading.Thread(target=stand_by)).start()
    made = path.perform(approved, caller)
    done.set()
    bystander.join()
    failed = sum(status != 200 for __, status in waits)
    print(
        f"Approved, it {made.status} in {made.duration_ms / 1000:.0f} s. Of {len(waits)} visits "
        f"with a write, {failed} failed, and the slowest took {max(waits)[0]:.1f} s."
    )


def report_undo(blocks: int, user: Any) -> None:
    from aitools.api import call_tool, undo
    from tests.cms.site import Builder

    Builder(user).page(f"Blocks {blocks}", *["<p>A cat.</p>"] * blocks)
    arguments = {"find": "cat", "replace": "dog", "parent": f"Blocks {blocks}"}
    made = call_tool("replace_text", arguments, user=user)
    start = time.process_time()
    status = undo(made, user=user).status
    each = (time.process_time() - start) * 1000 / blocks
    print(f"Undo on {blocks:4} blocks {status}: {each:.1f} ms each")


def report_rewrite(words: int) -> None:
    from aitools.cms.text.matching import Terms, find_text

    draw = random.Random(words)
    old, new = (" ".join(f"w{int(draw.paretovariate(0.3))}" for __ in range(words)) for __ in "ab")
    start = time.process_time()
    find_text(f"<p>{old}</p>", Terms(old, new))
    print(f"Rewrite {words:5} words: {(time.process_time() - start) * 1000:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=500, help="a multiple of 100")
    pages = parser.parse_args().pages
    warnings.simplefilter("ignore")
    with django_site():
        from benchmarks import page_tree

        user = page_tree.make_editor()
        page_tree.SECTION_SIZE = pages // 10
        for size in (pages // 10, pages):
            page_tree.grow(size, user)
            report_replacement(size, user)
        report_bystanders(user)
        for blocks in (30, 300):
            report_undo(blocks, user)
        for words in (50, 499, 520, 5000):
            report_rewrite(words)


if __name__ == "__main__":
    main()
