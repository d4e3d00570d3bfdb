from contextlib import suppress
from importlib import import_module
from typing import Any

from django.apps import AppConfig
from django.apps import apps as global_apps
from django.apps.registry import Apps
from django.db import router
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class AIToolsConfig(AppConfig):
    name = "aitools"
    verbose_name = _("AI assistant")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from aitools.chat.urls import hang_on_admin_sites
        from aitools.field_help.urls import field_help_urls

        hang_on_admin_sites(field_help_urls)
        post_migrate.connect(_sync_after_migrate, sender=self)
        import_module("aitools.checks")
        import_module("aitools.builtin.checks")
        import_module("aitools.builtin.sub_agent")
        import_module("aitools.builtin.similarity.following").follow_edits()


def _sync_after_migrate(using: str, apps: Apps = global_apps, **kwargs: Any) -> None:
    from aitools.calls.sync import sync_records
    from aitools.field_help.ready import add_ready_records

    # The tables are missing after a partial migrate, and in a database that a router keeps us from.
    with suppress(LookupError):
        if router.allow_migrate_model(using, apps.get_model("aitools", "SyncMark")):
            sync_records(using)
        if router.allow_migrate_model(using, apps.get_model("aitools", "HelpedField")):
            add_ready_records(using)
