"""The example site's settings with DEBUG off, and over them the JSON in CLUSTER_SETTINGS."""

import json
import os

import django

from demo import settings as demo

_given = json.loads(os.environ["CLUSTER_SETTINGS"])
_tasks_apps = (
    ["django_tasks_db"] if django.VERSION >= (6, 0) else ["django_tasks", "django_tasks_db"]
)

globals().update({name: value for name, value in vars(demo).items() if name.isupper()})
DEBUG = False
INSTALLED_APPS = [*demo.INSTALLED_APPS, *_tasks_apps, "tests.cluster"]
TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend"}}
# On a busy machine Celery would kill each new pool process for starting too slowly.
CELERY_WORKER_PROC_ALIVE_TIMEOUT = 120
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
AITOOLS = {**demo.AITOOLS, **_given.pop("AITOOLS", {})}
DATABASES = {"default": {**demo.DATABASES["default"], **_given.pop("DATABASE", {})}}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
}
globals().update(_given)
