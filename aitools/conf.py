"""The AITOOLS setting over its defaults. `make docs` puts the docstrings in the reference."""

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
class General:
    PROVIDERS: dict[str, dict[str, Any]] = field(default_factory=_provider_from_environment)
    """Model servers by alias. See [providers](providers.md)."""
    CURRENCY: str = "USD"
    """The currency of [prices](providers.md#prices) and of quotas. It is only a label."""
    ENABLED: bool = True
    """Whether tools, `complete` and field help work. Plain chat works either way."""
    DISABLED_TOOLS: list[str] = field(default_factory=list)
    """Names of records or classes that are off, whatever the database says."""
    RUNNER: str = "thread"
    """Or `"inline"`, `"celery"`, `"tasks"`, or a dotted path. See [deployment](deployment.md)."""
    REQUEST_HOOK: str = ""
    """Dotted path of a `function(request)` that adds your own attributes, such as a tenant, to the
    request that tools get."""
    STORED_TEMPLATES: bool = True
    """Whether `aitools.cms` keeps [page templates](templates.md) in the database. It is read once,
    at the start."""
    KEEP_CONVERSATIONS: int | None = 90
    """Days after its last message that `aitools_prune` deletes a conversation, unless it is pinned.
    `None` keeps them."""
    KEEP_LOG: int | None = None
    """Days after which `aitools_prune` deletes calls, usage and finished change sets, but for the
    calls of conversations that still exist. A deleted call cannot be undone."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Sizes are characters and times are seconds."""

    MAX_MESSAGE_SIZE: int = 32_000
    """A user's message. A longer one is refused."""
    MESSAGES_PER_MINUTE: int = 20
    """Messages of one user. A further one is refused, with the time to wait."""
    MAX_RUNS_PER_USER: int = 3
    """One user's chats at work at once. A further message is refused."""
    MAX_RUNS_PER_PROCESS: int = 16
    """Threads of the default runner. Past it a message is refused, and an approval waits its
    turn."""
    MAX_STEPS: int = 16
    """Requests to the model for one message, across approvals. An agent can have its own. The last
    request offers no tools, so that the model words an answer."""
    RUN_TIMEOUT: float = 900
    """Work on one message, without the wait for approval. Past it the run fails."""
    MAX_STREAM_SIZE: int = 2_000_000
    """One answer of the model. Past it the run fails."""
    MAX_CALLS_PER_STEP: int = 200
    """Calls in one answer. Past it the run fails, and none of them runs."""
    MAX_ARGUMENTS_SIZE: int = 500_000
    """A call's arguments. Past it the model gets an error."""
    MAX_NESTING: int = 32
    """The depth of a call's arguments. Past it the model gets an error."""
    MAX_AGENT_DEPTH: int = 2
    """Levels of [sub-agents](sub-agents.md). Past it the model gets an error."""
    MAX_RESULT_SIZE: int = 20_000
    """A call's result. A longer one is cut, and says so."""
    TOOL_TIMEOUT: float = 30
    """An `async` tool, and the network calls of built-in tools. Past it the model gets an error."""
    CHANGE_SET_REQUESTS: int = 8
    """Requests to the model that one [change set](change-sets.md) makes at once."""
    MAX_CHANGE_SET_SIZE: int = 5000
    """Items of a change set. A larger one is refused, with the way to split it."""
    MAX_CHANGE_SETS_PER_USER: int = 3
    """One user's change sets at work at once. A further one is refused."""
    MAX_PUBLISHED_ON_SQLITE: int = 50
    """Items of a change set that go live at once on SQLite. More are refused."""
    HEARTBEAT_TIMEOUT: float = 30
    """Silence of a run's worker. Past it the run is recovered."""


@dataclass(frozen=True, kw_only=True)
class Reach:
    """What a record's config may name, so that editing a record gains nobody any power."""

    SECRETS: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Keys for [HTTP tools](web.md): `{name: {"VALUE": …, "HOSTS": […]}}`."""
    PRIVATE_HOSTS: list[str] = field(default_factory=list)
    """Hosts that the [web tools](web.md) may reach although their address is private."""
    GEOCODING_URL: str = "https://geocoding-api.open-meteo.com/v1/search"
    """Where [`get_weather`](web.md) looks up a place."""
    WEATHER_URL: str = "https://api.open-meteo.com/v1/forecast"
    """Where it gets the forecast."""
    FILE_ROOTS: dict[str, dict[str, str]] = field(default_factory=dict)
    """Folders for the [file tools](files.md): `{name: {"STORAGE": alias, "ROOT": folder}}`."""
    FILE_EXTENSIONS: list[str] = field(default_factory=lambda: ["csv", "json", "md", "txt"])
    """The types of file that they may write, move or delete."""
    MCP_SERVERS: dict[str, dict[str, Any]] = field(default_factory=dict)
    """[MCP servers](mcp.md) by name, each with `URL` and `HEADERS`, or `COMMAND` and `ENV`."""
    SERVE_MCP: bool = False
    """Whether outside [MCP clients](mcp.md) may call an agent's tools with a token."""
    EMBEDDINGS: dict[str, Any] = field(default_factory=dict)
    """`MODEL`, `PROVIDER`, `FILE` and `SOURCES` of the [similarity search](similarity.md)."""


@dataclass(frozen=True, kw_only=True)
class Settings(General, Limits, Reach):
    pass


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
