"""What a reply costs, from a provider's "PRICES" setting."""

from decimal import Decimal
from typing import Any

from aitools.providers.messages import Reply

_REQUIRED = ("INPUT", "OUTPUT")
_NAMES = (*_REQUIRED, "CACHED_INPUT", "CACHE_WRITE", "WEB_SEARCH")
_MILLION = 1_000_000
_THOUSAND = 1000


def price_mistakes(prices: dict[str, Any]) -> list[str]:
    mistakes = []
    for model, price in prices.items():
        if not (isinstance(price, dict) and {*_REQUIRED} <= price.keys() <= {*_NAMES}):
            mistakes.append(
                f"PRICES[{model!r}] must be a dictionary with INPUT and OUTPUT, and may have "
                "CACHED_INPUT, CACHE_WRITE and WEB_SEARCH."
            )
        elif not all(map(_is_amount, price.values())):
            mistakes.append(f"Each price in PRICES[{model!r}] must be a number, 0 or more.")
    return mistakes


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float, Decimal) and Decimal(value).is_finite() and value >= 0


def cost_of(reply: Reply, price: dict[str, Any]) -> Decimal:
    """Tokens are priced by the million, and searches by the thousand, as services list them."""
    rate = {name: Decimal(str(value)) for name, value in price.items()}
    uncached = max(0, reply.input_tokens - reply.cached_tokens - reply.cache_write_tokens)
    tokens = (
        uncached * rate["INPUT"]
        + reply.cached_tokens * rate.get("CACHED_INPUT", rate["INPUT"])
        + reply.cache_write_tokens * rate.get("CACHE_WRITE", rate["INPUT"])
        + reply.output_tokens * rate["OUTPUT"]
    )
    return tokens / _MILLION + reply.web_searches * rate.get("WEB_SEARCH", Decimal()) / _THOUSAND
