"""A runner that delivers every task twice: together, or the copy up to two seconds late."""

import random

from aitools.runs.runners.celery import run_task


def enqueue(run_id: int) -> None:
    run_task.delay(run_id)
    run_task.apply_async([run_id], countdown=random.choice([0, random.uniform(0, 2)]))
