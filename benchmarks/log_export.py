"""Exports the log through the admin at one and at ten times a size, in each format.

Time is this process's CPU time. Memory is the peak of what Python allocates, in a second export,
because tracing slows it down.
"""

import argparse
import json
import time
import tracemalloc
from typing import Any

from benchmarks.environment import django_site

FORMATS = ("csv", "xlsx", "json")
MAX_MEMORY_RATIO, MAX_TIME_RATIO = 2, 15


def grow_to(size: int) -> None:
    from aitools.models import Call

    def call(number: int) -> Call:
        text = f"Our {number} people build furniture by hand. " * 8
        change = {"label": f"Page {number}", "before": text, "after": text.upper()}
        return Call(
            user_name=f"user{number % 50}",
            tool_name="edit_resource",
            status="succeeded",
            arguments={"resource": f"Page {number}", "find": text},
            result_json=json.dumps({"text": text}),
            preview=[change],
            changes=[change],
        )

    for start in range(Call.objects.count(), size, 1000):
        Call.objects.bulk_create(map(call, range(start, min(start + 1000, size))))


def download(client: Any, file_format: str) -> int:
    from django.urls import reverse

    choice = {"format": FORMATS.index(file_format)}
    response = client.post(reverse("admin:aitools_call_export"), choice)
    return sum(map(len, response.streaming_content))


def measure(client: Any, file_format: str) -> tuple[float, float, float]:
    """Seconds, and megabytes of memory and of the file."""
    started = time.process_time()
    size = download(client, file_format)
    seconds = time.process_time() - started
    tracemalloc.start()
    download(client, file_format)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6, size / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000, help="The smaller size.")
    small = parser.parse_args().calls
    with django_site():
        from django.contrib.auth import get_user_model
        from django.test import Client

        client = Client(headers={"host": "localhost"})
        client.force_login(get_user_model().objects.create_superuser("root"))
        for file_format in FORMATS:
            download(client, file_format)  # Loads the libraries.
        results = {}
        for size in (small, 10 * small):
            grow_to(size)
            for file_format in FORMATS:
                results[file_format, size] = seconds, memory, file = measure(client, file_format)
                print(
                    f"{file_format:4} {size:7,} calls: {seconds:5.1f} s, "
                    f"{memory:5.1f} MB of memory, a file of {file:.1f} MB"
                )
    within_limits = True
    for file_format in FORMATS:
        pairs = zip(results[file_format, 10 * small], results[file_format, small], strict=True)
        time_ratio, memory_ratio, _file_ratio = (more / less for more, less in pairs)
        print(
            f"{file_format:4} x10: {time_ratio:.1f} times the time, {memory_ratio:.2f} the memory"
        )
        within_limits &= time_ratio <= MAX_TIME_RATIO and memory_ratio <= MAX_MEMORY_RATIO
    raise SystemExit(not within_limits)


if __name__ == "__main__":
    main()
