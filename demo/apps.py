from importlib import import_module

from django.apps import AppConfig
from django.conf import settings


class DemoConfig(AppConfig):
    name = "demo"
    verbose_name = "Example site"

    def ready(self) -> None:
        # The web process must know the broker too. Celery is installed only where it is used.
        if getattr(settings, "CELERY_BROKER_URL", ""):
            import_module("demo.celery")
