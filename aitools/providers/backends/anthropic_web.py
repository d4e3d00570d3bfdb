"""Anthropic's own web search and web fetch: their definitions, results and citations."""

from collections.abc import Collection

from aitools.providers.backends.reading import Json
from aitools.providers.messages import ProviderTool, ProviderToolUse, Source

# Later versions filter results with code that runs at the service, which staff have not allowed.
_VERSIONS = {"web_search": "web_search_20250305", "web_fetch": "web_fetch_20250910"}
RESULTS = {f"{kind}_tool_result": kind for kind in _VERSIONS}
# Every later step sends the fetched text again.
MAX_PAGE_TOKENS = 20_000


def definition(tool: ProviderTool) -> Json:
    sent: Json = {"type": _VERSIONS[tool.kind], "name": tool.kind, "max_uses": tool.max_uses}
    if tool.allowed_domains:
        sent["allowed_domains"] = list(tool.allowed_domains)
    if tool.kind == "web_fetch":
        sent["max_content_tokens"] = MAX_PAGE_TOKENS
    return sent


def is_use(block: Json) -> bool:
    return block.get("type") == "server_tool_use" and block["name"] in _VERSIONS


def ended_use(result: Json, arguments: Json) -> ProviderToolUse:
    content, error = result["content"], ""
    if isinstance(content, list):
        pages = [Source(url=page["url"], title=page.get("title") or "") for page in content]
    elif content["type"] == "web_fetch_result":
        pages = [Source(url=content["url"], title=content["content"].get("title") or "")]
    else:
        pages, error = [], content["error_code"]
    return ProviderToolUse(
        id=result["tool_use_id"],
        kind=RESULTS[result["type"]],
        arguments=arguments,
        pages=pages,
        error=error,
    )


def cited_in(citations: list[Json]) -> list[Source]:
    return [Source(url=c["url"], title=c.get("title") or "") for c in citations if c.get("url")]


def paired(steps: list[list[Json]], offered: Collection[str]) -> list[list[Json]]:
    """The blocks of each message, without the service's uses and results that lack the other.

    A use that was asked for along with one of our calls is put off, and its result begins the
    next step. So only the last step may hold an open one, and only of a tool that is still sent.
    """
    blocks = [block for step in steps for block in step]
    used = {block["id"] for block in blocks if block["type"] == "server_tool_use"}
    whole = used & {block["tool_use_id"] for block in blocks if "tool_use_id" in block}
    for block in steps[-1] if steps else ():
        if block["type"] == "server_tool_use" and block["name"] in offered:
            whole.add(block["id"])

    def is_kept(block: Json) -> bool:
        id = block["id"] if block["type"] == "server_tool_use" else block.get("tool_use_id")
        return id is None or id in whole

    return [list(filter(is_kept, step)) for step in steps]
