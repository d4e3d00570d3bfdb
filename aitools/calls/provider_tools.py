"""Which of the tools that run at a provider can be sent to it, and why the others cannot."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from aitools.calls.access import Offer
from aitools.providers import Provider, ProviderTool


@dataclass(frozen=True)
class Selection:
    sent: dict[str, Offer] = field(default_factory=dict)
    """By the kind of tool."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The reason, by the record's name."""

    @property
    def tools(self) -> list[ProviderTool]:
        return [_as_sent(offer) for offer in self.sent.values()]

    @property
    def notices(self) -> list[str]:
        message = _("The tool “%(tool)s” is not available. %(reason)s")
        return [message % {"tool": name, "reason": why} for name, why in self.left_out.items()]


def select(offers: Sequence[Offer], provider: Provider) -> Selection:
    selection = Selection()
    # The provider's tool takes its kind for a name, which none of our functions may then have.
    holders = {offer.record.name: offer for offer in offers if not offer.tool.runs_at_provider}
    for offer in offers:
        if not (kind := offer.tool.runs_at_provider):
            continue
        if reason := _conflict(offer, holders.get(kind)):
            selection.left_out[offer.record.name] = reason
        else:
            selection.sent[kind] = holders[kind] = offer
    tools = selection.tools
    for tool in tools:
        if reason := provider.tool_refusal(tool, tools):
            selection.left_out[selection.sent.pop(tool.kind).record.name] = reason
    return selection


def _conflict(offer: Offer, rival: Offer | None) -> str:
    if offer.always_ask or offer.rules or offer.tool.defines("needs_approval"):
        return _("It runs at the provider, where nobody can be asked and no argument rule holds.")
    if rival:
        return _("A provider takes one tool of its kind, and that is “%s”.") % rival.record.name
    return ""


def _as_sent(offer: Offer) -> ProviderTool:
    config = offer.tool.config
    options = {name: config[name] for name in ("allowed_domains", "max_uses") if name in config}
    return ProviderTool(kind=offer.tool.runs_at_provider, **options)
