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
    secrets = [provider.get("API_KEY") for provider in config.PROVIDERS.values()]
    secrets += [secret.get("VALUE") for secret in config.SECRETS.values()]
    for server in config.MCP_SERVERS.values():
        secrets += [value.removeprefix("Bearer ") for value in server.get("HEADERS", {}).values()]
        secrets += server.get("ENV", {}).values()
    for secret in (str(value or "").strip() for value in secrets):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[secret]").replace(json.dumps(secret)[1:-1], "[secret]")
    return text
