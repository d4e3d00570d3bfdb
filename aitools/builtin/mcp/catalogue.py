"""Remembers what each server offers, so that a slow or dead one holds nobody up.

Only a process's first question waits, and briefly. After that the last answer is given at once
and renewed in the background.
"""

import logging
import math
import threading
import time
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from django.core.signals import setting_changed
from django.dispatch import receiver

from aitools import ToolError
from aitools.builtin.mcp.connection import RemoteTool, list_tools
from aitools.conf import get_settings

FIRST_WAIT = 3
FRESH_FOR = 300
RETRY_AFTER = 30

logger = logging.getLogger("aitools")


class Listing:
    def __init__(self, name: str) -> None:
        import_module("mcp")  # Before the clock starts: the wait is meant for the server.
        self.name = name
        self.server = get_settings().MCP_SERVERS[name]
        self.tools: dict[str, RemoteTool] | None = None
        """None until the server has answered once."""
        self.problem = ""
        self._tried = threading.Event()
        self._wait_until = time.monotonic() + FIRST_WAIT
        self._due = -math.inf

    def renew_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self._due = math.inf
            threading.Thread(target=self._renew, name="aitools-mcp", daemon=True).start()

    def wait(self) -> None:
        self._tried.wait(max(0, self._wait_until - time.monotonic()))

    def wait_in_full(self) -> None:
        """For a command, which would end before a slow server's answer. It has a time limit."""
        self._tried.wait()

    def _renew(self) -> None:
        pause = RETRY_AFTER
        try:
            self.tools, self.problem, pause = list_tools(self.server), "", FRESH_FOR
        except ToolError as error:
            self.problem = str(error)
            logger.warning("Could not list the tools of the MCP server %s: %s", self.name, error)
        finally:
            self._due = time.monotonic() + pause
            self._tried.set()


_listings: dict[str, Listing] = {}
_lock = threading.Lock()


def get_listings(names: Iterable[str]) -> list[Listing]:
    """The servers are asked side by side, so several dead ones cost no more than one."""
    listings = []
    with _lock:
        for name in names:
            if name not in _listings:
                _listings[name] = Listing(name)
            _listings[name].renew_if_due()
            listings.append(_listings[name])
    for listing in listings:
        listing.wait()
    return listings


def wait_for_servers(names: Iterable[str]) -> None:
    """Until each has answered or failed. Without the SDK there is nothing to wait for."""
    if find_spec("mcp"):
        for listing in get_listings(name for name in names if name in get_settings().MCP_SERVERS):
            listing.wait_in_full()


@receiver(setting_changed)
def _forget(setting: str, **kwargs: Any) -> None:
    if setting == "AITOOLS":
        _listings.clear()
