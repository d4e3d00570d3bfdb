"""Times the review of a translation of landing pages of 30 components, as the set grows.

Twenty items are planned. The others are copies of their rows, which the pages list and count.
"""

import statistics
import time
from typing import Any

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from benchmarks.change_sets.scripted import scripted_site

PLANNED, SIZES, REPEATS = 20, (20, 1000, 5000), 3


def measure(user: Any) -> None:
    from aitools.cms.api import start_change_set
    from aitools.cms.change_sets.models import ChangeItem
    from benchmarks import component_site

    component_site.grow(100, user)
    pages = [f"Page {number + 1}" for number in range(PLANNED)]
    change_set = start_change_set(user=user, task="translate", language="de", resources=pages)
    client = Client()
    client.force_login(user)
    row = {**change_set.items.values().latest("pk"), "id": None}
    publish = reverse("admin:aitools_cms_changeset_publish", args=[change_set.pk])
    for size in SIZES:
        missing = range(change_set.items.count(), size)
        ChangeItem.objects.bulk_create(ChangeItem(**row | {"owner_id": 10**6 + n}) for n in missing)
        print(f"{size} items")
        print("  An item:", _cost(client, change_set.get_absolute_url()))
        print("  Ten that would go live:", _cost(client, publish))


def _cost(client: Client, url: str) -> str:
    times = []
    for __ in range(REPEATS):
        began = time.process_time()
        with CaptureQueriesContext(connection) as queries:
            response = client.get(url)
        times.append(time.process_time() - began)
        if response.status_code != 200:
            raise RuntimeError(f"The admin answered with {response.status_code}.")
    took, size = statistics.median(times) * 1000, len(response.content) / 1000
    return f"{took:.0f} ms of CPU time, {len(queries)} queries, {size:.0f} kB"


if __name__ == "__main__":
    with scripted_site(RUNNER="inline") as (_, editor):
        measure(editor)
