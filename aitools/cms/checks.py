from contextlib import suppress
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core import checks
from django.db import DatabaseError

from aitools.conf import get_settings

REQUIRED_APPS = ("cms", "djangocms_versioning", "djangocms_alias", "djangocms_text")


def missing_apps() -> list[str]:
    return [name for name in REQUIRED_APPS if not apps.is_installed(name)]


@checks.register("aitools")
def check_required_apps(**kwargs: Any) -> list[checks.CheckMessage]:
    """aitools_cms.E001: django CMS, or its versioning, alias or text app, is missing."""
    hint = "Install django-aitools[cms], and add the app to INSTALLED_APPS."
    return [
        checks.Error(f"aitools.cms needs the app {name}.", hint=hint, id="aitools_cms.E001")
        for name in missing_apps()
    ]


@checks.register("aitools")
def check_versioning_is_on(**kwargs: Any) -> list[checks.CheckMessage]:
    """aitools_cms.E002: Versioning is off for pages or aliases, so nothing would be a draft."""
    return [
        checks.Error(
            f"{name} is False, so every edit by the assistant would be live at once.",
            hint="Remove the setting: the content tools work on drafts.",
            id="aitools_cms.E002",
        )
        for name in ("VERSIONING_CMS_MODELS_ENABLED", "VERSIONING_ALIAS_MODELS_ENABLED")
        if not getattr(settings, name, True)
    ]


@checks.register("aitools", checks.Tags.caches)
def check_cache_is_shared(**kwargs: Any) -> list[checks.CheckMessage]:
    """aitools_cms.W001: `DEBUG` is off and each process has its own cache."""
    is_local = settings.CACHES["default"]["BACKEND"].endswith(".LocMemCache")
    is_used = any(getattr(settings, f"CMS_{name}_CACHE", True) for name in ("PAGE", "PLACEHOLDER"))
    if settings.DEBUG or not (is_local and is_used):
        return []
    warning = checks.Warning(
        "Each process has its own cache, so after a change the others go on serving old pages.",
        hint="Use a shared backend for CACHES['default'], such as Redis or the database.",
        id="aitools_cms.W001",
    )
    return [warning]


@checks.register("aitools", checks.Tags.database)
def check_no_page_needs_stored_templates(**kwargs: Any) -> list[checks.CheckMessage]:
    """aitools_cms.W002: `STORED_TEMPLATES` is off, but a live page uses one."""
    if not kwargs.get("databases") or get_settings().STORED_TEMPLATES or missing_apps():
        return []
    stored = apps.get_model("aitools_cms", "StoredTemplate").objects.values("path")
    pages = apps.get_model("cms", "PageContent").objects.filter(template__in=stored)
    # Before the first migration there are no tables.
    with suppress(DatabaseError):
        if pages.exists():
            text = "STORED_TEMPLATES is False, but live pages use stored templates and so fail."
            hint = "Set it to True until those pages have other templates."
            return [checks.Warning(text, hint=hint, id="aitools_cms.W002")]
    return []
