"""A write and an undo that take their time, and an undo that has to be published."""

import threading

from django.db import connection
from playwright.sync_api import expect

from aitools import Change, Tool
from aitools.calls import parts
from aitools.testing import calls, registered, say
from tests.sign_tools import signs
from tests.testapp.models import Brand

PUBLISH = {"tool": "paint_sign", "arguments": {"find": "9", "replace": "8"}}


class RepaintAll(Tool):
    """It halts after its tenth sign until it is let go on."""

    name = "repaint_all"
    permissions = ["testapp.change_brand"]
    writes_in_parts = True
    go_on = threading.Semaphore(0)

    def preview(self, arguments, context):
        brands = Brand.objects.filter(name__startswith="Room").order_by("pk")
        return [
            Change(label=b.name, target=b, before=b.name, after=f"Big {b.name}", live=False)
            for b in brands
        ]

    def run(self, arguments, context):
        self.write(self.preview(arguments, context), context)

    def undo(self, changes, context):
        fields = ({"before": c.after, "after": c.before, "target": c.target} for c in changes)
        self.write([Change(label="Room", publish=PUBLISH, **each) for each in fields], context)
        return "Visitors still see the change."

    def write(self, changes, context):
        for done, change in enumerate(changes, 1):
            Brand.objects.filter(name=change.before).update(name=change.after)
            context.record(change)
            if done == 10:
                context.checkpoint(done, len(changes))
                assert self.go_on.acquire(timeout=60)


def test_progress_then_the_undos_note_and_its_publish_button(
    widget, model, log_in, painter, monkeypatch
):
    def halts_and_goes_on(doing):
        # Only on SQLite is a call written in parts.
        widget.shows("10 of 30" if connection.vendor == "sqlite" else doing)
        RepaintAll.go_on.release()

    monkeypatch.setattr(parts, "PART_SECONDS", 0)
    log_in(painter)
    Brand.objects.bulk_create(Brand(name=f"Room {number}") for number in range(30))
    before = signs()
    model.script(calls(("repaint_all", {})), say("Done."))
    with registered(RepaintAll):
        widget.open().ask("Repaint", "waiting")
        widget.button("Approve all").click()
        halts_and_goes_on("Working…")
        widget.button("Undo").click()
        halts_and_goes_on("Undoing…")
        widget.shows("Visitors still see the change.")
    assert signs() == before
    widget.button("Publish").click()
    expect(widget.card.locator("ins").first).to_have_text("8")
