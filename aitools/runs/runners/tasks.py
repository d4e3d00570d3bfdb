"""The runner for Django's tasks framework, which Django 5.2 gets from django-tasks."""

from importlib import import_module

import django

from aitools.runs.execution import execute_run

tasks = import_module("django.tasks" if django.VERSION >= (6, 0) else "django_tasks")


@tasks.task
def run_task(run_id: int) -> None:
    execute_run(run_id)


def enqueue(run_id: int) -> None:
    run_task.enqueue(run_id)
