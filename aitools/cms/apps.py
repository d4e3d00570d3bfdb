from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from aitools.cms import checks
from aitools.conf import get_settings


class AIToolsCMSConfig(AppConfig):
    name = "aitools.cms"
    label = "aitools_cms"
    verbose_name = _("AI assistant: django CMS")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        # With an app missing these imports would fail before the system check could say why.
        if not checks.missing_apps():
            import_module("aitools.cms.editing.caches")
            import_module("aitools.cms.editing.by_hand")
            import_module("aitools.cms.editing.redirects")
            import_module("aitools.cms.location")
            import_module("aitools.cms.change_sets.long_writes")
            import_module("aitools.cms.change_sets.planning")
            import_module("aitools.cms.change_sets.schedule")
            import_module("aitools.cms.field_help")
            if get_settings().STORED_TEMPLATES:
                import_module("aitools.cms.stored_templates.setup").install()
            import_module("aitools.cms.compat.version_list").add_column()
            import_module("aitools.cms.search_sources").add_search_sources()
