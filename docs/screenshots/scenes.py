"""The steps of docs/tutorials/editors-first-week.md, and the pictures that are taken on the way."""

from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, Page, expect

from aitools.testing import ScriptedServer, calls, say
from tests.browser.widget import Viewer, Widget
from tests.cms.change_sets.answers import answering

IMAGES = Path(__file__).parents[1] / "images"
GERMAN = {
    "Pricing": "Preise",
    "Guide prices in oak, with VAT. Your quote is fixed before we start.": (
        "Richtpreise in Eiche, mit Mehrwertsteuer. Ihr Angebot steht fest, bevor wir beginnen."
    ),
    "What it costs": "Was es kostet",
    "Dining table": "Esstisch",
    "from €2,400": "ab 2.400 €",
    "Chair": "Stuhl",
    "from €390": "ab 390 €",
    "Shelving, per metre": "Regale, je Meter",
    "from €650": "ab 650 €",
    "Weekend course": "Wochenendkurs",
    "We ask for a deposit of 30% with your order.": "Mit der Bestellung zahlen Sie 30 % an.",
}


def shoot(part: Page | Locator, name: str) -> None:
    """A palette of 256 colours makes the file a third of the size."""
    page = part if isinstance(part, Page) else part.page
    page.mouse.move(0, 0)
    picture = Image.open(BytesIO(part.screenshot(animations="disabled"))).convert("RGB")
    picture = picture.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    picture.save(IMAGES / f"{name}.png", optimize=True)
    print(f"{name}.png")


def change_a_sentence(page: Page, model: ScriptedServer) -> None:
    edit = {"resource": "About us", "find": "12 people", "replace": "15 people"}
    model.script(calls(("edit_resource", edit)), say("The draft now says 15 people."))
    widget = Widget(page).open("/en/about-us/")
    widget.ask("We are 15 people now.", "waiting")
    shoot(page, "card")
    with page.expect_navigation():
        widget.button("Approve").click()
    expect(widget.button("Publish")).to_be_visible()
    expect(page.locator("main")).to_contain_text("15 people")
    shoot(page, "receipt")


def write_a_description(page: Page, model: ScriptedServer) -> None:
    """Goes on in the draft that the scene before has opened."""
    model.script(say("Meet the 15 people who build our furniture from local timber, since 1998."))
    Widget(page).button("Close the assistant").click()
    page.locator(".cms-toolbar").get_by_role("link", name="Page", exact=True).click()
    page.get_by_role("link", name="Page settings").click()
    dialog = page.frame_locator(".cms-modal-frame iframe")
    dialog.get_by_role("button", name="Writing help: Description").click()
    dialog.get_by_role("button", name="Write the description from the page").click()
    expect(dialog.get_by_role("button", name="Put it in the field")).to_be_visible()
    dialog.locator(".field-meta_description").first.evaluate("row => row.scrollIntoView()")
    shoot(page.locator(".cms-modal"), "field-help")


def relabel_a_button(page: Page, model: ScriptedServer) -> None:
    edit = {"resource": "Kitchens", "find": "Book a planning visit", "replace": "Plan my kitchen"}
    model.script(calls(("edit_resource", edit)))
    widget = new_conversation(page, "/en/services/kitchens/")
    widget.ask("On the Kitchens page, the first button should say Plan my kitchen.", "waiting")
    viewer = Viewer(widget)
    expect(viewer.marked).to_contain_text("Plan my kitchen")
    expect(viewer.frame.get_by_role("button", name="Next change")).to_be_enabled()
    shoot(page, "show-on-the-page")


def replace_everywhere(page: Page, model: ScriptedServer) -> None:
    model.script(calls(("replace_text", {"find": "030 23125 100", "replace": "030 23125 200"})))
    widget = new_conversation(page, "/en/contact/")
    widget.ask(
        "Our phone number changed from 030 23125 100 to 030 23125 200. Fix it everywhere.",
        "waiting",
    )
    widget.card.evaluate("card => card.scrollIntoView()")
    shoot(page, "replace")


def translate_what_is_missing(page: Page, model: ScriptedServer) -> None:
    """Only the page in the picture gets German words."""
    model.respond_with(answering(lambda text: GERMAN.get(text, text)))
    Widget(page).button("Close the assistant").click()
    page.goto("/en/admin/aitools_cms/sitehealth/?check=missing_translations")
    expect(page.get_by_text("…", exact=True)).to_have_count(0)
    shoot(page, "site-health")
    page.get_by_role("button", name="Fix these with a change set").click()
    expect(page.get_by_role("link", name="Publish…")).to_be_visible()
    page.get_by_role("link", name="Pricing").first.click()
    expect(page.locator("#review-item")).to_contain_text("Was es kostet")
    shoot(page, "review")


def new_conversation(page: Page, path: str) -> Widget:
    widget = Widget(page).open(path)
    widget.button("New conversation").click()
    expect(widget.turns).to_have_count(0)
    return widget


SCENES = [
    change_a_sentence,
    write_a_description,
    relabel_a_button,
    replace_everywhere,
    translate_what_is_missing,
]
