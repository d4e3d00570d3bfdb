"""System checks of the installation, the settings and the registered tools.

`make docs` puts the ids in the docstring of each check in docs/reference/settings.md.
"""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, get_origin, get_type_hints

from django.apps import apps
from django.conf import settings
from django.contrib.admin.apps import SimpleAdminConfig
from django.contrib.auth import get_backends
from django.core import checks
from django.urls import NoReverseMatch, URLResolver, get_resolver, reverse
from django.utils.module_loading import import_string
from guardian.backends import ObjectPermissionBackend

from aitools.conf import SETTING_NAMES, Settings, get_settings
from aitools.oauth.settings import OAUTH2_PROVIDER, UP_TO_THE_SITE
from aitools.providers import Provider
from aitools.runs.runners import get_runner
from aitools.tools.registry import get_registry

Messages = list[checks.CheckMessage]


@checks.register("aitools")
def check_installation(**kwargs: Any) -> Messages:
    """
    aitools.E001: The admin, `guardian` or `import_export` is not in `INSTALLED_APPS`.
    aitools.E002: guardian's backend is not in `AUTHENTICATION_BACKENDS`.
    aitools.W006: `aitools` comes after the admin in `INSTALLED_APPS`, so the widget is missing.
    """
    messages: Messages = [
        checks.Error(
            f"aitools needs the app {name}.", hint="Add it to INSTALLED_APPS.", id="aitools.E001"
        )
        for name in ("django.contrib.admin", "guardian", "import_export")
        if not apps.is_installed(name)
    ]
    if not any(isinstance(backend, ObjectPermissionBackend) for backend in get_backends()):
        hint = 'Add "guardian.backends.ObjectPermissionBackend" to AUTHENTICATION_BACKENDS.'
        text = "Grants of single agents and tools have no effect."
        messages.append(checks.Error(text, hint=hint, id="aitools.E002"))
    configs = list(apps.get_app_configs())
    earlier = configs[: configs.index(apps.get_app_config("aitools"))]
    if any(isinstance(config, SimpleAdminConfig) for config in earlier):
        text = "The admin's own base template wins over ours, so the assistant does not appear."
        hint = 'Put "aitools" before the admin in INSTALLED_APPS.'
        messages.append(checks.Warning(text, hint=hint, id="aitools.W006"))
    return messages


@checks.register("aitools")
def check_settings(**kwargs: Any) -> Messages:
    """
    aitools.E003: A setting has the wrong type, is not above 0, or names what cannot be imported.
    aitools.W007: `AITOOLS` has an unknown key.
    aitools.W008: A provider's settings are wrong.
    """
    given = getattr(settings, "AITOOLS", {})
    messages: Messages = []
    for name in sorted(given.keys() - SETTING_NAMES):
        near = get_close_matches(name.upper(), SETTING_NAMES, n=1)
        hint = f"Did you mean {near[0]}?" if near else "Remove it."
        text = f"AITOOLS has no setting {name}, so it has no effect."
        messages.append(checks.Warning(text, hint=hint, id="aitools.W007"))
    if mistakes := list(_wrong_values(given)) or list(_failed_imports()):
        hint = "Correct it in the AITOOLS setting."
        return [*messages, *(checks.Error(m, hint=hint, id="aitools.E003") for m in mistakes)]
    for alias, values in get_settings().PROVIDERS.items():
        hint = f'Correct AITOOLS["PROVIDERS"]["{alias}"].'
        is_dict = isinstance(values, dict)
        found = Provider.from_settings(alias, values).check() if is_dict else ["It is no dict."]
        messages += [
            checks.Warning(f"Provider {alias}: {mistake}", hint=hint, id="aitools.W008")
            for mistake in found
        ]
    return messages


@checks.register("aitools")
def check_tools(**kwargs: Any) -> Messages:
    """
    aitools.W001: An `ai_tools.py` or a receiver of `register_tools` raised.
    aitools.W002: Two tool classes have one name. The first is used.
    aitools.W003: Something was registered that is not a valid tool class.
    aitools.W004: A tool's `parameters` or `config_schema` is not a valid schema.
    aitools.W005: A write tool names no permission, so only superusers get it.
    """
    registry = get_registry()
    messages: Messages = [
        checks.Warning(problem.message, hint=problem.hint, id=f"aitools.{problem.id}")
        for problem in registry.problems
    ]
    for tool_class in registry.classes.values():
        # One with an __init__ may set its permissions from a record's config.
        guards = any(tool_class.defines(method) for method in ("has_permission", "__init__"))
        if not (guards or tool_class.read_only or tool_class.permissions):
            text = f"{tool_class.name} writes and names no permission: only superusers get it."
            hint = "Set permissions, define has_permission, or set read_only = True."
            messages.append(checks.Warning(text, hint=hint, id="aitools.W005"))
    return messages


def _wrong_values(given: dict[str, Any]) -> Iterator[str]:
    for name, hint in get_type_hints(Settings).items():
        if name not in given:
            continue
        value, kind = given[name], get_origin(hint) if get_origin(hint) in (dict, list) else hint
        accepted = {float: int | float, list: list | tuple | set}.get(kind, kind)
        if not isinstance(value, accepted):
            yield f"{name} must be of type {getattr(kind, '__name__', kind)}."
        elif kind in (int, float) and value <= 0:
            yield f"{name} must be above 0."


def _failed_imports() -> Iterator[str]:
    try:
        get_runner()
    except ImportError as error:
        yield f"RUNNER cannot be imported: {error}"
    try:
        if hook := get_settings().REQUEST_HOOK:
            import_string(hook)
    except ImportError as error:
        yield f"REQUEST_HOOK cannot be imported: {error}"


@checks.register("aitools", checks.Tags.urls)
def check_mcp_sign_in(**kwargs: Any) -> Messages:
    """
    aitools.E040: MCP sign-in is in the URLs, but `OAUTH2_PROVIDER` lacks a value that it needs.
    aitools.E041: MCP sign-in is in the URLs, and so are django-oauth-toolkit's own views.
    """
    if not apps.is_installed("oauth2_provider") or not _has_route("aitools_mcp"):
        return []
    given = getattr(settings, "OAUTH2_PROVIDER", {})
    messages: Messages = [
        checks.Error(
            f'MCP sign-in needs OAUTH2_PROVIDER["{name}"] to be {value!r}.',
            hint="Import OAUTH2_PROVIDER from aitools.oauth.settings in your settings.",
            id="aitools.E040",
        )
        for name, value in OAUTH2_PROVIDER.items()
        if name not in UP_TO_THE_SITE and given.get(name) != value
    ]
    if _toolkit_mounts(get_resolver()) > 1:
        text = "Anyone may register an MCP client, and could use it with the other OAuth views."
        hint = "Remove oauth2_provider.urls or aitools.oauth.urls. MCP tokens need neither."
        messages.append(checks.Error(text, hint=hint, id="aitools.E041"))
    return messages


def _has_route(name: str) -> bool:
    try:
        return bool(reverse(name))
    except NoReverseMatch:
        return False


def _toolkit_mounts(resolver: URLResolver) -> int:
    below = (each for each in resolver.url_patterns if isinstance(each, URLResolver))
    return (resolver.app_name == "oauth2_provider") + sum(map(_toolkit_mounts, below))
