from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from aitools.providers.messages import ProviderTool, Reply, Request

if TYPE_CHECKING:
    from aitools.providers.provider import Provider

OnText = Callable[[str], None]


class Backend:
    """Speaks one API. A provider's "API" setting names a subclass, which needs only `stream`."""

    has_tool_search = False
    """Whether `stream` sends `request.deferred_tools` for the service itself to search."""
    tool_kinds: tuple[str, ...] = ()
    """The kinds of `request.provider_tools` that `stream` can send."""

    def __init__(self, provider: "Provider") -> None:
        self.provider = provider

    def check(self) -> list[str]:
        """The mistakes in the provider's settings that only this backend can know of."""
        return []

    def tool_refusal(self, tool: ProviderTool, tools: Sequence[ProviderTool]) -> str:
        """Why the service cannot run this one of these tools as it is set up; else empty."""
        return ""

    def stream(self, request: Request, on_text: OnText, deadline: float) -> Reply:
        """Send one request and return the finished reply, or raise ProviderError.

        Give `on_text` each piece of text as it arrives, and "" now and then while none does.
        It raises when the user has stopped the answer. `deadline` is on the monotonic clock.
        """
        raise NotImplementedError
