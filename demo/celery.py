"""The worker of the example site, used when REDIS_URL is set: `celery -A demo.celery worker`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "demo.settings")

app = Celery("demo", include=["aitools.runs.runners.celery", "aitools.cms.change_sets.celery"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.beat_schedule = {"publish": {"task": "aitools.publish_due", "schedule": 60}}
