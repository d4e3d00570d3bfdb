"""The widget as a user works it."""

from playwright.sync_api import expect


class Widget:
    def __init__(self, page):
        self.page = page
        self.panel = page.locator("aitools-chat dialog")
        self.box = self.panel.locator("#text")
        self.card = self.panel.locator(".review")
        self.receipt = self.panel.locator(".receipt")
        self.turns = self.panel.locator(".turn")

    def open(self, path="/en/admin/"):
        self.page.goto(path)
        self.page.locator("aitools-chat").wait_for(state="attached")
        if not self.page.evaluate("Object.values(localStorage).includes('true')"):
            self.page.keyboard.press("Control+j")
        expect(self.panel.locator("#thread > *").first).to_be_visible()
        return self

    def button(self, name):
        return self.panel.get_by_role("button", name=name, exact=True)

    def send(self, text):
        self.box.fill(text)
        self.box.press("Enter")

    def ask(self, text, status="completed"):
        count = self.turns.count()
        self.send(text)
        expect(self.turns.nth(count)).to_have_attribute("data-status", status)

    def shows(self, text):
        expect(self.panel.get_by_text(text).locator("visible=true").first).to_be_visible()


class Viewer:
    """Opens “Show on the page” from the card."""

    def __init__(self, widget):
        widget.button("Show on the page").click()
        self.frame = widget.page.frame_locator("body > dialog > iframe")
        self.shown = self.frame.frame_locator("iframe:not([inert])")
        self.marked = self.shown.locator("[data-aitools-changed]")

    def choose(self, name):
        self.frame.get_by_role("radio", name=name).check()

    def width(self):
        return self.shown.owner.evaluate("frame => frame.contentWindow.innerWidth")
