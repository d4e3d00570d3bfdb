"""A provider's own search in the widget."""

from playwright.sync_api import expect

from aitools.testing.scripted_server import fetched, say, searched
from tests.builtin.enabling import enable

PAGES = {
    "https://wood.example/oak": "Caring for oiled oak",
    "https://finishes.example/oil": "<img src=x> Oils & waxes",
}


def test_uses_and_sources_are_listed(widget, model, configure, log_in, painter):
    configure(PROVIDERS={"default": model.provider_settings("anthropic", WEB_TOOLS=True)})
    enable("provider_web_search", "provider_web_fetch", is_default=True)
    answer = fetched("https://wood.example/oak", "", say("Oil it twice a year."))
    model.script(searched("oiled oak care", PAGES, answer), say("From memory: wax."))
    log_in(painter)
    widget.open().ask("How do I care for oak?")
    lines = widget.panel.locator(".turn > .tool summary, .turn > .prose")
    expect(lines).to_contain_text(["oiled oak care", "wood.example/oak", "twice a year"])
    links = widget.panel.locator(".sources a")
    expect(links).to_have_text(list(PAGES.values()))
    expect(links.last).to_have_attribute("href", "https://finishes.example/oil")

    configure(PROVIDERS={"default": model.provider_settings()})
    widget.ask("And walnut?")
    widget.shows("“provider_web_search” is not available")
