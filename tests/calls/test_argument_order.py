"""A card is made from the model's arguments, and checked against the stored ones."""

from aitools import Change, Tool
from aitools.api import ask, decide
from aitools.testing import calls, registered, say


class ListOpeningHours(Tool):
    name = "list_opening_hours"
    permissions = ["testapp.change_brand"]
    parameters = {"type": "object", "properties": {"days": {"type": "object"}}}

    def preview(self, arguments, context):
        return [Change(label=day, after=hour) for day, hour in arguments["days"].items()]

    def run(self, arguments, context):
        return list(arguments["days"])


def test_a_card_that_follows_the_order_of_the_keys_is_no_conflict(painter, model):
    days = {"Wednesday": "9", "Monday": "8", "Mönch": "11", "Friday": "10"}
    model.script(calls(("list_opening_hours", {"days": days})), say("Done."))
    with registered(ListOpeningHours):
        run = ask("List them.", user=painter)
        shown = [change.label for change in run.calls.get().get_preview()]
        decide(run, user=painter, approve=True)
    call = run.calls.get()
    assert (call.status, call.result) == ("succeeded", shown)
