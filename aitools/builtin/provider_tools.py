"""Web search and web fetch that the model's provider runs itself."""

import re
from typing import Any

from django.core.exceptions import ValidationError
from django.dispatch import receiver
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from aitools import Tool, ToolContext, ToolError, register_tools

# The most that OpenAI takes.
MAX_DOMAINS = 100
_DOMAIN = re.compile(r"([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z][a-z0-9-]{1,62}")


def _options(what_can_leave: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "description": what_can_leave,
        "properties": {
            "allowed_domains": {
                "type": "array",
                "items": {"type": "string", "maxLength": 253},
                "maxItems": MAX_DOMAINS,
                "default": [],
                "title": _("Allowed domains"),
                "description": _(
                    "Such as example.com, which covers its subdomains. With none, the whole web "
                    "is allowed. The provider enforces this list."
                ),
            },
            "max_uses": {
                "type": "integer",
                "minimum": 1,
                "maximum": 50,
                "default": 5,
                "title": _("Uses in one step"),
            },
        },
    }


class _AtProvider(Tool):
    read_only = True
    needs_model = True

    def clean_config(self) -> None:
        for domain in self.config["allowed_domains"]:
            if not _DOMAIN.fullmatch(domain):
                message = gettext(
                    "“%s” is not a domain. Write it in lower-case ASCII, such as example.com, "
                    "without https://, a path or a wildcard."
                )
                raise ValidationError({"allowed_domains": message % domain})

    def run(self, arguments: dict[str, Any], context: ToolContext) -> Any:
        raise ToolError(gettext("Only the model's provider can run this tool, during a chat."))


class ProviderWebSearch(_AtProvider):
    name = "provider_web_search"
    runs_at_provider = "web_search"
    description = _("Lets the model search the web at OpenAI or Anthropic, without asking first.")
    prompt = "Search the web for what the site does not say. Never put private data in a query."
    parameters = {"type": "object", "properties": {"query": {"type": "string"}}}
    config_schema = _options(
        _(
            "This tool runs at the provider, so nobody can be asked first. The model writes the "
            "queries, and may put into them anything from the chat, such as drafts, attached "
            "files and other tools' results. They go to the provider's search service. On OpenAI "
            "the search also opens pages, whose owners see the whole address."
        )
    )
    activity_label = _("Searching the web…")
    done_label = _("Searched the web")


class ProviderWebFetch(_AtProvider):
    name = "provider_web_fetch"
    runs_at_provider = "web_fetch"
    description = _("Lets the model read web pages at OpenAI or Anthropic, without asking first.")
    prompt = "Open a web page to read it whole. Never put private data in an address."
    parameters = {"type": "object", "properties": {"url": {"type": "string"}}}
    config_schema = _options(
        _(
            "This tool runs at the provider, so nobody can be asked first. The owner of a page "
            "sees its whole address, which can carry out anything from the chat, such as drafts, "
            "attached files and other tools' results. A page can try to talk the model into "
            "that, so allow only domains that you trust."
        )
    )
    activity_label = _("Reading the web page…")
    done_label = _("Read the web page")


@receiver(register_tools)
def provider_tools(sender: Any, **kwargs: Any) -> list[type[Tool]]:
    return [ProviderWebSearch, ProviderWebFetch]
