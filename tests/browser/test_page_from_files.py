"""A Word file and two photos become a page like Kitchens."""

import json
from pathlib import Path

from cms.models import PageContent
from django.contrib.auth import get_user_model
from filer.models import Image
from playwright.sync_api import expect

from aitools.testing import calls, say
from tests.attachments.samples import brochure, photo
from tests.browser.widget import Viewer

LOADED = "images => images.map(image => image.complete && image.naturalWidth > 0)"


def copy_kitchens(request):
    """As a model would: it takes the blocks' addresses from what it has read."""
    [kitchens] = json.loads(request["messages"][-1]["content"])["results"]
    blocks = {}
    for block in kitchens["blocks"]:
        blocks.setdefault(block["type"], []).append(block["block"])
    texts, images = blocks["TextPlugin"], blocks["ImagePlugin"]
    changes = {
        blocks["HeadingPlugin"][0]: {"heading": "Bathrooms"},
        texts[0]: "<p>Bathrooms in solid wood.</p>",
        texts[1]: {"attachment": "bathrooms.docx"},
        images[0]: {"picture": "basin.jpg"},
        images[1]: {"picture": {"attachment": "tub.jpg", "alt_text": "A tub of oak"}},
        blocks["AccordionPlugin"][0]: "",
    }
    item = {"title": "Bathrooms", "copy_of": "Kitchens", "changes": changes}
    return calls(("create_resource", {"resources": [item]}))


def test_a_page_like_kitchens(
    transactional_db, example_site, log_in, widget, page, model, settings
):
    def stored():
        files = set(Path(settings.MEDIA_ROOT).rglob("*.jpg"))
        return PageContent.admin_manager.count(), Image.objects.count(), files

    log_in(get_user_model().objects.get(username="editor"))
    model.script(calls(("get_resource_detail", {"resources": ["Kitchens"]})), copy_kitchens)
    model.script(say("The draft is ready."))
    files = {
        "bathrooms.docx": ("application/octet-stream", brochure()),
        "basin.jpg": ("image/jpeg", photo("teal", (900, 700))),
        "tub.jpg": ("image/jpeg", photo("peru", (900, 700))),
    }
    widget.open("/en/about-us/").panel.locator("#picker").set_input_files(
        [{"name": name, "mimeType": kind, "buffer": data} for name, (kind, data) in files.items()]
    )
    widget.shows("tub.jpg")
    before = stored()
    widget.ask("Make a page like Kitchens from this.", "waiting")
    expect(widget.card).to_have_count(1)
    expect(widget.card).to_contain_text("Copy of: Kitchens")
    # The two that are attached, and the two that the copy keeps.
    expect(widget.card.locator("img")).to_have_count(4)

    viewer = Viewer(widget)
    expect(viewer.shown.locator("h1").first).to_have_text("Bathrooms")
    expect(viewer.shown.locator("main table")).to_contain_text("900 €")
    expect(viewer.frame.get_by_role("button", name="Next change")).to_be_enabled()
    expect(viewer.frame.get_by_role("option")).to_have_count(1)
    photos = viewer.shown.locator("main img[src^='data:']")
    assert photos.evaluate_all(LOADED) == [True, True]
    assert stored() == before
    viewer.frame.get_by_role("button", name="Close").click()

    # The open page is loaded again, which would cancel a click on a link.
    with page.expect_event("load"):
        widget.button("Approve all").click()
    widget.shows("The draft is ready.")
    assert len(model.requests) == 3
    widget.receipt.get_by_role("link", name="Open draft").click()
    expect(page.locator("main h1").first).to_have_text("Bathrooms")
    expect(page.locator("main").get_by_role("listitem").filter(has_text="Tiles")).to_be_visible()
    expect(page.locator("main").get_by_alt_text("A tub of oak")).to_be_visible()

    widget.button("Undo").click()
    expect(page).to_have_url("/en/admin/")
    assert stored() == before
