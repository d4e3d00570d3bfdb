from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class AIToolsCMSConfig(AppConfig):
    name = "aitools.cms"
    label = "aitools_cms"
    verbose_name = _("AI assistant: django CMS")
    default_auto_field = "django.db.models.BigAutoField"
