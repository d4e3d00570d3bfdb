"""python -m benchmarks.editorial_tasks {tuning,held_out} [NUMBER ...]

It uses the example site's model: the OPENAI_ variables, or else the local one, which it starts
unless `make demo` is running. The site's own database is not touched.
"""

import argparse
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import django
from django.conf import settings
from django.core.management import call_command

from benchmarks.editorial_tasks.tasks import HALVES, read_tasks


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("tasks", choices=HALVES)
    parser.add_argument("numbers", nargs="*", type=int, help="Only these tasks, counted from 1.")
    options = parser.parse_args()
    with TemporaryDirectory() as folder, ExitStack() as stack:
        build_site(Path(folder))
        if settings.LOCAL_MODEL:
            wait_for_model(stack)
        run_tasks(options.tasks, options.numbers)


def build_site(folder: Path) -> None:
    # In the environment, so that the model's process warms up from this database too.
    os.environ["DATABASE_URL"] = f"sqlite:///{folder}/site.sqlite3"
    os.environ["DJANGO_SETTINGS_MODULE"] = "demo.settings"
    os.environ.pop("REDIS_URL", None)
    settings.CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
    settings.MEDIA_ROOT = folder / "media"
    django.setup()
    call_command("demo", no_serve=True)


def wait_for_model(stack: ExitStack) -> None:
    from demo.local_model import launch, state, weights

    if state.status() == state.NOT_RUNNING:
        if not weights.cached_file().exists():
            sys.exit("Run “make demo” once first: it downloads the model.")
        stack.enter_context(launch.running_model())
    while (status := state.status()).startswith(state.STARTING):
        time.sleep(1)
    if status:
        sys.exit(status)


def run_tasks(name: str, numbers: list[int]) -> None:
    from benchmarks.editorial_tasks import report
    from benchmarks.editorial_tasks.attempts import attempt, database_restored

    tasks = dict(enumerate(read_tasks(name), 1))
    if unknown := set(numbers) - tasks.keys():
        sys.exit(f"There is no task {min(unknown)}. The last is {len(tasks)}.")
    attempts = []
    for number in numbers or tasks:
        with database_restored():
            attempts.append(attempt(tasks[number]))
        print(report.describe(number, attempts[-1]), flush=True)
    print(f"\n{report.summarize(attempts)}")


if __name__ == "__main__":
    main()
