"""Settings and applications for the servers that benchmarks/widget.py starts."""

import json
import os
from typing import Any

from tests.settings import *  # noqa: F403

_given = json.loads(os.environ["WIDGET_BENCHMARK"])
DATABASES = {"default": _given["database"]}
AITOOLS = {"PROVIDERS": {"default": _given["provider"]}, "MESSAGES_PER_MINUTE": 10_000}


def wsgi() -> Any:
    from django.contrib.staticfiles.handlers import StaticFilesHandler
    from django.core.wsgi import get_wsgi_application

    return StaticFilesHandler(get_wsgi_application())


def asgi() -> Any:
    from django.contrib.staticfiles.handlers import ASGIStaticFilesHandler
    from django.core.asgi import get_asgi_application

    return ASGIStaticFilesHandler(get_asgi_application())
