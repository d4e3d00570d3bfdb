"""The runner for Celery. Workers need this module in the app's `include`."""

from celery import shared_task

from aitools.runs.execution import execute_run


@shared_task(name="aitools.execute_run", ignore_result=True)
def run_task(run_id: int) -> None:
    execute_run(run_id)


def enqueue(run_id: int) -> None:
    run_task.delay(run_id)
