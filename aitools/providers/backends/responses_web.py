"""OpenAI's own web search. There is no tool for fetching, but the search also opens pages."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from aitools.providers.backends.reading import Json
from aitools.providers.messages import ProviderTool, ProviderToolUse, Source

_OPENS_A_PAGE = ("open_page", "find_in_page", "find")


def refusal(tool: ProviderTool, tools: Sequence[ProviderTool]) -> str:
    searches = (other for other in tools if other.kind == "web_search")
    if any(set(search.allowed_domains) == set(tool.allowed_domains) for search in searches):
        return ""
    return _(
        "This provider opens pages only as part of its web search. Give the agent that tool "
        "too, with the same allowed domains."
    )


def definitions(tools: Sequence[ProviderTool]) -> list[Json]:
    sent: list[Json] = []
    for search in (tool for tool in tools if tool.kind == "web_search"):
        # With no location at all, the results would be those for the United States.
        sent.append({"type": "web_search", "user_location": {"type": "approximate"}})
        if search.allowed_domains:
            sent[-1]["filters"] = {"allowed_domains": list(search.allowed_domains)}
    return sent


def use_of(item: Json, tools: Sequence[ProviderTool], *, has_ended: bool) -> ProviderToolUse:
    action = item.get("action") or {}
    if opens := action.get("type") in _OPENS_A_PAGE:
        arguments = {name: action[name] for name in ("url", "pattern") if action.get(name)}
        pages = [action]
    else:
        arguments = {"query": "\n".join(action.get("queries") or [action.get("query") or ""])}
        # A feed of the service's own, such as the weather, has no address.
        pages = action.get("sources") or []
    fetches = opens and any(tool.kind == "web_fetch" for tool in tools)
    # Azure leaves a finished search at "searching".
    error = item["status"] if item.get("status") in ("failed", "incomplete") else ""
    return ProviderToolUse(
        id=item["id"],
        kind="web_fetch" if fetches else "web_search",
        arguments=arguments,
        has_ended=has_ended,
        pages=[Source(url=page["url"]) for page in pages if page.get("url") and not error],
        error=error,
    )


def cited_in(message: Json) -> list[Source]:
    notes = (note for part in message["content"] for note in part.get("annotations") or ())
    return [Source(url=n["url"], title=n.get("title") or "") for n in notes if n.get("url")]


def replayable(item: Json) -> Json:
    """What it found is in the log. Some sources have a form that the API does not take back."""
    action = {k: v for k, v in (item.get("action") or {}).items() if v is not None}
    action.pop("sources", None)
    return {**item, "action": action}
