"""Translates landing pages of 30 components on the thread runner, with a model that takes its time.

It compares the time with what the model alone needs, and meanwhile opens the admin's list of users.
The scripted model runs in this process too. TEST_DATABASE_URL chooses the database.
"""

import argparse
import math
import statistics
import time
from typing import Any

import psutil
from django.test import Client

from benchmarks.change_sets.scripted import scripted_site

AT_ONCE, ALLOWED_RATIO = 8, 1.25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1000, help="A multiple of 100.")
    parser.add_argument("--seconds", type=float, default=1, help="For each request.")
    options = parser.parse_args()
    with scripted_site(RUNNER="thread", CHANGE_SET_REQUESTS=AT_ONCE) as (model, user):
        raise SystemExit(not measure(model, user, options.documents, options.seconds))


def measure(model: Any, user: Any, documents: int, seconds: float) -> bool:
    from aitools import api
    from aitools.cms.api import start_change_set
    from aitools.cms.change_sets.progress import progress
    from aitools.models import Run
    from aitools.testing import say
    from benchmarks import component_site
    from tests.cms.change_sets.answers import answering

    component_site.grow(documents, user)
    admin = Client()
    admin.force_login(user)
    # The first request imports the provider's client, as a server has long done.
    model.script(say("Hello."))
    api.complete("Hello.", user=user)
    model.respond_with(answering(delay=seconds))
    idle = [_open(admin) for _ in range(10)][1:]

    began, busy, memory = time.monotonic(), [], []
    change_set = start_change_set(user=user, task="translate", language="de", parent="/")
    while Run.objects.filter(source=Run.BACKGROUND).exists():
        busy.append(_open(admin))
        model.requests.clear()
        memory.append(psutil.Process().memory_info().rss / 2**20)
        time.sleep(0.5)
    took = time.monotonic() - began

    needed, ready = math.ceil(documents / AT_ONCE) * seconds, progress(change_set)["ready"]
    requests = Run.objects.filter(user=user).count() - 1
    print(f"{ready} of {documents} items are ready, after {requests} requests")
    print(f"Time: {took:.1f} s, which is {took / needed:.2f} times the model's {needed:.0f} s")
    quarters = (memory[(len(memory) - 1) * part // 4] for part in range(1, 5))
    print("Memory after each quarter:", ", ".join(f"{each:.0f} MB" for each in quarters))
    for name, times in (("idle", idle), ("meanwhile", busy)):
        print(f"Admin, {name}: median {statistics.median(times):.0f} ms, most {max(times):.0f} ms")
    return ready == documents and took <= ALLOWED_RATIO * needed


def _open(admin: Client) -> float:
    began = time.monotonic()
    if (status := admin.get("/en/admin/auth/user/").status_code) != 200:
        raise RuntimeError(f"The admin answered with {status}.")
    return (time.monotonic() - began) * 1000


if __name__ == "__main__":
    main()
