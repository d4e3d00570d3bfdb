"""The task for Celery beat. Workers need this module in the app's `include`."""

from celery import shared_task

from aitools.cms.change_sets.schedule import publish_due


@shared_task(name="aitools.publish_due", ignore_result=True)
def publish_due_task() -> None:
    publish_due()
