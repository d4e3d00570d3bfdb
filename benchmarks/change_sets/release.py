"""Times applying, publishing and undoing the translation of landing pages of 30 components.

Publishing is one transaction, so on SQLite its time is how long other writers wait.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db import connection

from benchmarks.change_sets.scripted import scripted_site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, help="At most 96. By default, SQLite's limit.")
    documents = parser.parse_args().documents
    with scripted_site(RUNNER="inline") as (_, user):
        from aitools.conf import get_settings

        measure(user, documents or get_settings().MAX_PUBLISHED_ON_SQLITE)


def measure(user: Any, documents: int) -> None:
    from aitools.cms.api import apply_change_set, start_change_set, undo_change_set
    from benchmarks import component_site

    component_site.grow(100, user)
    # Every 25th page has a link plugin that its own form would refuse.
    pages = [f"Page {number}" for number in range(100) if number % 25][:documents]
    pk = start_change_set(user=user, task="translate", language="de", resources=pages).pk
    _time("Apply", partial(apply_change_set, pk, user=user), documents)
    _time("Publish", partial(apply_change_set, pk, user=user, publish=True), documents)
    _time("Undo", partial(undo_change_set, pk, user=user), documents)


def _time(name: str, step: Callable[[], Any], documents: int) -> None:
    queries = 0

    def count(execute: Callable[..., Any], *arguments: Any) -> Any:
        nonlocal queries
        queries += 1
        return execute(*arguments)

    began = time.process_time()
    with connection.execute_wrapper(count):
        step()
    took = time.process_time() - began
    each = f"{took / documents * 1000:.0f} ms and {queries // documents} queries for each"
    print(f"{name}: {took:.1f} s of this process's CPU time for {documents} documents, {each}")


if __name__ == "__main__":
    main()
