from collections.abc import Callable
from dataclasses import dataclass

from aitools.providers.messages import Reply, Request


@dataclass(frozen=True, kw_only=True)
class Provider:
    """One entry of AITOOLS["PROVIDERS"]."""

    alias: str
    model: str = ""
    max_tools: int = 128
    context_tokens: int = 128_000
    takes_images: bool = False
    searches_tools: bool = False

    def problem(self, model: str = "") -> str:
        """Why it cannot answer now, as far as is known without a request; else empty."""
        raise NotImplementedError

    def stream(self, request: Request, on_text: Callable[[str], None], deadline: float) -> Reply:
        """Take one step. `deadline` is on the monotonic clock, and `on_text` may raise to stop."""
        raise NotImplementedError


def get_provider(alias: str = "") -> Provider:
    """The provider of that alias, or "default". Raises ProviderError if settings have none."""
    raise NotImplementedError
