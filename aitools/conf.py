"""The AITOOLS setting over its defaults."""

import os
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

from django.conf import settings
from django.core.signals import setting_changed
from django.dispatch import receiver


def _provider_from_environment() -> dict[str, dict[str, Any]]:
    names = ("API_KEY", "BASE_URL", "MODEL")
    return {"default": {name: os.environ.get(f"OPENAI_{name}", "") for name in names}}


@dataclass(frozen=True, kw_only=True)
class Settings:
    PROVIDERS: dict[str, dict[str, Any]] = field(default_factory=_provider_from_environment)
    ENABLED: bool = True
    DISABLED_TOOLS: list[str] = field(default_factory=list)
    RUNNER: str = "thread"
    # Dotted path of a function(request) that adds the host's own attributes to a tool's request.
    REQUEST_HOOK: str = ""

    # Limits. Sizes are characters and times are seconds.
    MAX_STEPS: int = 16
    MAX_CALLS_PER_STEP: int = 200
    MAX_AGENT_DEPTH: int = 2
    MAX_MESSAGE_SIZE: int = 32_000
    MAX_ARGUMENTS_SIZE: int = 500_000
    MAX_RESULT_SIZE: int = 20_000
    MAX_STREAM_SIZE: int = 2_000_000
    MAX_NESTING: int = 32
    MAX_RUNS_PER_USER: int = 3
    MAX_RUNS_PER_PROCESS: int = 16
    MESSAGES_PER_MINUTE: int = 20
    RUN_TIMEOUT: float = 900
    TOOL_TIMEOUT: float = 30
    HEARTBEAT_TIMEOUT: float = 30

    # Days that aitools_prune keeps; None keeps for ever.
    KEEP_CONVERSATIONS: int | None = 90
    KEEP_LOG: int | None = None

    # What a record's config may name, so that editing a record gains nobody any power.
    # {name: {"VALUE": str, "HOSTS": [host, ...]}}
    SECRETS: dict[str, dict[str, Any]] = field(default_factory=dict)
    # {name: {"STORAGE": alias in STORAGES, "ROOT": folder}}
    FILE_ROOTS: dict[str, dict[str, str]] = field(default_factory=dict)
    FILE_EXTENSIONS: list[str] = field(default_factory=lambda: ["csv", "json", "md", "txt"])
    # Hosts that the web tools may reach although their address is private.
    PRIVATE_HOSTS: list[str] = field(default_factory=list)
    # {name: {"URL": ..., "HEADERS": {...}}} or {name: {"COMMAND": [...], "ENV": {...}}}
    MCP_SERVERS: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Whether outside MCP clients may call an agent's tools with a token.
    SERVE_MCP: bool = False
    # For similarity search: {"MODEL": name, "PROVIDER": alias, "FILE": weights, "SOURCES":
    # {"app.Model": [field, ...]}}. Without PROVIDER, MODEL is an ONNX model that runs locally.
    EMBEDDINGS: dict[str, Any] = field(default_factory=dict)
    GEOCODING_URL: str = "https://geocoding-api.open-meteo.com/v1/search"
    WEATHER_URL: str = "https://api.open-meteo.com/v1/forecast"


SETTING_NAMES = frozenset(setting.name for setting in fields(Settings))


@cache
def get_settings() -> Settings:
    given = getattr(settings, "AITOOLS", {})
    # A system check reports the names that are left out here.
    values = {name: value for name, value in given.items() if name in SETTING_NAMES}
    # The environment holds kill switches: it switches off, never on.
    if os.environ.get("AITOOLS_ENABLED", "").strip().lower() not in ("", "1", "true", "yes", "on"):
        values["ENABLED"] = False
    killed = os.environ.get("AITOOLS_DISABLED_TOOLS", "").replace(",", " ").split()
    values["DISABLED_TOOLS"] = [*values.get("DISABLED_TOOLS", ()), *killed]
    return Settings(**values)


@receiver(setting_changed)
def _reset(setting: str, **kwargs: Any) -> None:
    if setting == "AITOOLS":
        get_settings.cache_clear()
