"""Makes untrusted text fit to store and to show."""

import json
import re
from typing import Any

from aitools.conf import get_settings

# PostgreSQL refuses NUL, and no encoder takes a lone surrogate.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# Shorter values, such as the dummy key of a local server, would match ordinary words.
_SHORTEST_SECRET = 8


def storable(value: Any) -> Any:
    """The JSON value, with U+FFFD for each character that a database would refuse."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item) for item in value]
    return value


def redact(text: str) -> str:
    """The text without the keys and secrets in settings, which a server may have echoed."""
    config = get_settings()
    secrets = [_as_dict(provider).get("API_KEY") for provider in config.PROVIDERS.values()]
    secrets += [_as_dict(secret).get("VALUE") for secret in config.SECRETS.values()]
    for server in map(_as_dict, config.MCP_SERVERS.values()):
        headers = _as_dict(server.get("HEADERS")).values()
        secrets += [str(value or "").removeprefix("Bearer ") for value in headers]
        secrets += _as_dict(server.get("ENV")).values()
    for secret in (str(value or "").strip() for value in secrets):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[secret]").replace(json.dumps(secret)[1:-1], "[secret]")
    return text


def _as_dict(entry: Any) -> dict[str, Any]:
    """A system check names a malformed entry. It must not stop what has nothing to do with it."""
    return entry if isinstance(entry, dict) else {}
