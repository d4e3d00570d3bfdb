"""Times the log and the usage page at 10,000 calls, and again when the log has grown to 1,000,000.

The log grows as a site's does, by getting longer: 1,000 calls and 250 runs a day. A week of usage
therefore sums the same rows at both sizes. A request's time is this process's CPU time, plus what
it waited for PostgreSQL. The best of several counts, as other work disturbs that least.
"""

import argparse
import random
import time
from datetime import timedelta
from typing import Any

from benchmarks.environment import django_site

CALLS_A_DAY, CALLS_A_RUN = 1000, 4
BATCH = 10_000
LIMIT = 3


def fill_first_batch() -> None:
    from django.utils import timezone

    from aitools.models import Call, Run

    chance, now = random.Random(1), timezone.now()
    calls, runs = [], []
    for number in reversed(range(BATCH)):
        shared = {
            "created_at": now - timedelta(days=number / CALLS_A_DAY),
            "user_name": f"user{chance.randrange(50)}",
            "agent_name": f"agent{chance.randrange(5)}",
            "duration_ms": chance.randrange(3000),
        }
        status = chance.choices(["succeeded", "failed", "rejected"], [90, 7, 3])[0]
        change = {"label": f"Page {number}", "before": "12 people " * 8, "after": "15 people " * 8}
        tool = f"tool{chance.randrange(30)}"
        is_write = chance.random() < 0.2
        calls.append(
            Call(**shared, tool_name=tool, status=status, is_write=is_write, changes=[change])
        )
        if number % CALLS_A_RUN == 0:
            runs.append(Run(**shared, status="completed", input_tokens=chance.randrange(9000)))
    Call.objects.bulk_create(calls, batch_size=500)
    Run.objects.bulk_create(runs, batch_size=500)


def grow_to(size: int) -> None:
    """Copy the first batch further and further into the past, inside the database."""
    from django.db import connection
    from django.db.models import F

    from aitools.models import Call, Run

    for model, rows in ((Call, BATCH), (Run, BATCH // CALLS_A_RUN)):
        columns = [
            f.attname for f in model._meta.concrete_fields if f.name not in ("id", "created_at")
        ]
        names = ", ".join(map(connection.ops.quote_name, [*columns, "created_at"]))
        for batch in range(1, size // BATCH):
            earlier = F("created_at") - timedelta(days=batch * BATCH / CALLS_A_DAY)
            source = model._default_manager.order_by("pk").annotate(earlier=earlier)
            select, params = source.values(*columns, "earlier")[:rows].query.sql_with_params()
            with connection.cursor() as cursor:
                cursor.execute(f"INSERT INTO {model._meta.db_table} ({names}) {select}", params)
    assert Call.objects.count() == size


def pages() -> dict[str, str]:
    from django.urls import reverse
    from django.utils import timezone

    log = reverse("admin:aitools_call_changelist")
    day = timezone.localdate() - timedelta(days=5)
    return {
        "first page": log,
        "by user": f"{log}?user_name=user7",
        "by tool": f"{log}?tool_name=tool7",
        "by agent": f"{log}?agent_name=agent3",
        "by outcome": f"{log}?status__exact=rejected",
        "by an outcome that never occurs": f"{log}?status__exact=conflict",
        "writes only": f"{log}?kind=writes",
        "by date": f"{log}?since={day}&until={day}",
        "by user and agent": f"{log}?user_name=user7&agent_name=agent3",
        "by user, tool and outcome": f"{log}?user_name=user7&tool_name=tool7&status__exact=failed",
        "by a pair that never occurs": f"{log}?user_name=user7&status__exact=conflict",
        "a week of usage": reverse("admin:aitools_run_changelist"),
    }


def seconds_to_get(client: Any, address: str) -> float:
    from django.db import connection

    waits = []

    def timed(execute: Any, *arguments: Any) -> Any:
        wall, cpu = time.perf_counter(), time.process_time()
        result = execute(*arguments)
        waits.append(time.perf_counter() - wall - (time.process_time() - cpu))
        return result

    started = time.process_time()
    with connection.execute_wrapper(timed):
        assert client.get(address).status_code == 200
    # SQLite works inside this process.
    return time.process_time() - started + (0 if connection.vendor == "sqlite" else sum(waits))


def measure(client: Any, repeats: int) -> dict[str, float]:
    from django.db import connection

    if connection.vendor == "postgresql":
        # As autovacuum would have by then. Nothing does it for SQLite.
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")
    times: dict[str, list[float]] = {name: [] for name in pages()}
    for _ in range(repeats):
        for name, address in pages().items():
            times[name].append(seconds_to_get(client, address) * 1000)
    return {name: min(values) for name, values in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="grow to 50,000 calls only")
    size, repeats = (50_000, 3) if parser.parse_args().quick else (1_000_000, 9)
    with django_site():
        from django.contrib.auth import get_user_model
        from django.db import connection
        from django.test import Client

        client = Client()
        client.force_login(get_user_model().objects.create_superuser("administrator"))
        fill_first_batch()
        small = measure(client, repeats)
        grow_to(size)
        large = measure(client, repeats)
        print(f"{connection.vendor:34}{BATCH:>11,}{size:>11,}   ratio (goal: at most {LIMIT})")
    for name, before in small.items():
        print(f"{name:34}{before:8.1f} ms{large[name]:8.1f} ms{large[name] / before:8.2f}")


if __name__ == "__main__":
    main()
