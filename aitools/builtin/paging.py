"""Cuts a long answer into results that the core leaves whole."""

import json
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from aitools.conf import get_settings

OFFSET = {"type": "integer", "minimum": 0, "description": "next_offset of the previous result"}


def page(name: str, items: Sequence[Any], arguments: dict[str, Any], most: int) -> dict[str, Any]:
    """Up to `most` items of a list or characters of a text, from the `offset` argument on."""
    start = int(arguments.get("offset", 0))
    rest = items[start : start + most]
    # A tenth is left for the result's other keys.
    room = get_settings().MAX_RESULT_SIZE * 0.9

    def size(count: int) -> int:
        return len(json.dumps(rest[:count], ensure_ascii=False))

    count = max(1, bisect_right(range(1, len(rest) + 1), room, key=size))
    more = {"next_offset": start + count} if start + count < len(items) else {}
    return {name: rest[:count], **more}
