"""Tools that reach the web. They import `fetching` late, because httpx2 is slow to load."""

from typing import Any

from django.dispatch import receiver

from aitools import Tool, register_tools
from aitools.builtin.web.http_request import HttpRequest
from aitools.builtin.web.read_url import ReadUrl


@receiver(register_tools)
def web_tools(sender: Any, **kwargs: Any) -> list[type[Tool]]:
    return [ReadUrl, HttpRequest]
