"""Which models and fields staff can pick."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from django import forms
from django.contrib.admin import ModelAdmin
from django.contrib.auth import get_user_model
from django.db import models
from django.urls import URLResolver, get_resolver

from aitools.toolkit import is_secret

# Our own records hold chats, tokens, the log and the limits on the assistant itself. django CMS has
# tools that know its drafts and page rights. The others hold rights, sessions or credentials.
CLOSED_APPS = frozenset(
    {
        *("aitools", "aitools_cms"),
        *("cms", "djangocms_alias", "djangocms_versioning"),
        *("admin", "contenttypes", "guardian", "sessions"),
        *("authtoken", "knox", "mfa", "oauth2_provider", "socialaccount", "token_blacklist"),
        *("otp_hotp", "otp_static", "otp_totp"),
        *("django_celery_beat", "django_celery_results", "django_tasks_database"),
    }
)
_CLOSED_MODEL = re.compile(r"^auth\.group$|(permission|token|apikey|credential)$")


def admins_by_model() -> dict[str, list[ModelAdmin]]:
    """The ModelAdmins of each model that can be picked, by its "app.model"."""
    return _pickable_behind(get_resolver())


def admins_of(model: type[models.Model]) -> list[ModelAdmin]:
    """The ModelAdmins of any model, in the order of the site's URLs."""
    return _admins_behind(get_resolver()).get(model._meta.label_lower, [])


@lru_cache(maxsize=1)
def _pickable_behind(resolver: URLResolver) -> dict[str, list[ModelAdmin]]:
    found = _admins_behind(resolver).items()
    return {label: admins for label, admins in found if not _is_closed(admins[0].model)}


@lru_cache(maxsize=1)
def _admins_behind(resolver: URLResolver) -> dict[str, list[ModelAdmin]]:
    # From the URLs, not from the registries: an admin site that nobody can open gives no rights.
    found: dict[str, list[ModelAdmin]] = {}
    for admin in dict.fromkeys(_walk(resolver)):
        found.setdefault(admin.opts.label_lower, []).append(admin)
    return found


def _walk(resolver: URLResolver) -> Iterator[ModelAdmin]:
    for pattern in resolver.url_patterns:
        if isinstance(pattern, URLResolver):
            yield from _walk(pattern)
        elif admin := getattr(pattern.callback, "model_admin", None):
            yield admin


def _is_closed(model: Any) -> bool:
    # With its ancestors, because a proxy or a child in another app shows the same rows.
    family = [model, *model._meta.all_parents]
    return is_secret(model._meta.pk) or any(
        member._meta.app_label in CLOSED_APPS or _CLOSED_MODEL.search(member._meta.label_lower)
        for member in family
    )


def is_account(model: type[models.Model]) -> bool:
    """Accounts are only read: changing an e-mail address is enough to take one over."""
    return issubclass(model, get_user_model()._meta.concrete_model or get_user_model())


def pickable_fields(label: str) -> dict[str, Any]:
    """The model's fields by name, without those that hold a secret or lead to a closed model."""
    admins = admins_by_model().get(label)
    if not admins:
        return {}
    opts = admins[0].opts
    return {
        field.name: field
        for field in [*opts.concrete_fields, *opts.many_to_many]
        # Every row is given with its id anyway.
        if not (field.auto_created or field.name == "id" or isinstance(field, models.BinaryField))
        and not (field.related_model and _is_closed(field.related_model))
        and not (is_secret(field) or any(_is_masked(admin, field) for admin in admins))
    }


def _is_masked(admin: Any, field: Any) -> bool:
    """Whether the admin's form treats it as a password, whatever its name."""
    options = getattr(admin.form, "Meta", None)
    widgets = [
        getattr(admin.form.declared_fields.get(field.name), "widget", None),
        getattr(options, "widgets", {}).get(field.name),
        admin.formfield_overrides.get(type(field), {}).get("widget"),
    ]
    return any(
        issubclass(widget if isinstance(widget, type) else type(widget), forms.PasswordInput)
        for widget in widgets
    )
