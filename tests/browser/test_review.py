"""The approval card, and what follows a write."""

import pytest
from guardian.shortcuts import assign_perm
from playwright.sync_api import expect

from aitools import Change, Tool
from aitools.models import Agent, Call, ToolRecord
from aitools.runs.lifecycle import start_calls
from aitools.testing import calls, registered, say
from tests.sign_tools import READ, OrderPaint, paint, signs
from tests.testapp.models import Brand, Product


@pytest.fixture(autouse=True)
def logged_in(log_in, painter):
    log_in(painter)
    Brand.objects.create(name="Closed at 5")


def test_approve_one_reload_and_reject_the_other_with_a_reason(widget, page, model):
    model.script(calls(paint("9", "8"), paint("5", "6")), say("Understood."))
    widget.open().ask("Longer hours", "waiting")
    widget.button("Approve").first.click()
    expect(widget.card.locator(".call")).to_have_count(1)
    page.reload()
    widget.card.get_by_text("Reject with a reason").click()
    widget.card.get_by_label("Reason").fill("We close at five")
    page.keyboard.press("Enter")
    widget.shows("Understood.")
    assert signs() == ["Open at 8 on Monday", "Closed at 5"]
    assert "We close at five" in model.requests[-1]["messages"][-1]["content"]
    expect(widget.box).to_be_focused()


def test_a_batch_of_200_with_one_unticked_and_its_undo(widget, page, model):
    Brand.objects.bulk_create(Brand(name=f"Call 555 for room {n}") for n in range(200))
    before = signs()
    model.script(calls(paint("555 ", "777 ")), say("Done."))
    widget.open().ask("New number", "waiting")
    expect(widget.card.get_by_text("Review 200 changes")).to_be_in_viewport()
    expect(widget.button("Approve all")).to_be_in_viewport()
    widget.card.get_by_label("Select all").uncheck()
    expect(widget.button("Approve selected")).to_be_disabled()
    widget.card.get_by_label("Select all").check()
    widget.card.get_by_role("checkbox").nth(1).uncheck()
    page.reload()
    expect(widget.card.get_by_role("checkbox").nth(1)).not_to_be_checked()
    expect(widget.card.locator("#tally")).to_have_text("199 / 200")
    widget.button("Approve selected").dblclick()
    widget.shows("and 194 more")
    assert [text for text in signs() if "555" in text] == ["Call 555 for room 1"]
    widget.button("Undo").click()
    widget.shows("Undone")
    assert signs() == before


def test_a_correction_is_validated_and_previewed_again(widget, model):
    model.script(calls(paint("9", "8")), say("Done."))
    widget.open().ask("Earlier", "waiting")
    widget.card.get_by_text("Edit", exact=True).click()
    widget.card.get_by_label("Replace").fill("far too long for such a sign")
    widget.button("Preview again").click()
    expect(widget.card.get_by_role("alert")).to_contain_text("20")
    widget.card.get_by_label("Replace").fill("7")
    widget.button("Preview again").click()
    expect(widget.card.locator("ins")).to_have_text("7")
    widget.button("Approve").click()
    widget.shows("Done.")
    assert signs()[0] == "Open at 7 on Monday"


def test_an_edit_that_was_not_previewed_holds_up_the_approval(widget, model):
    model.script(calls(paint("9", "8")), say("Done."))
    widget.open().ask("Earlier", "waiting")
    widget.card.get_by_text("Edit", exact=True).click()
    widget.card.get_by_label("Replace").fill("7")
    widget.card.get_by_text("Edit", exact=True).click()
    widget.button("Approve").click()
    widget.shows("Preview your edit before you approve")
    assert Call.objects.get().status == Call.Status.WAITING
    widget.button("Discard").click()
    widget.button("Approve").click()
    widget.shows("Done.")
    assert signs()[0] == "Open at 8 on Monday"


def test_a_typed_reason_goes_with_the_cards_own_reject_button(widget, model):
    model.script(calls(paint("9", "8")), say("Understood."))
    widget.open().ask("Earlier", "waiting")
    widget.card.get_by_text("Reject with a reason").click()
    widget.card.get_by_label("Reason").fill("Nine is right")
    widget.button("Reject").last.click()
    widget.shows("Understood.")
    assert "Nine is right" in model.requests[-1]["messages"][-1]["content"]


def test_a_tool_without_a_preview_shows_fields_and_its_line_expands(widget, model):
    model.script(calls(("order_paint", {"colour_name": "teal", "express": True})), say("Done."))
    with registered(OrderPaint):
        widget.open().ask("Order", "waiting")
        for label, value in (("Colour name", "teal"), ("Express", "Yes")):
            expect(widget.card.locator(f"dt:text-is('{label}') + dd")).to_have_text(value)
        widget.button("Approve").click()
        widget.shows("Done.")
    widget.turns.locator("summary", has_text="Used “Order paint”").click()
    expect(widget.turns.locator("pre")).to_contain_text('"ordered"')


def test_the_form_behind_is_refreshed_unless_it_was_typed_in(widget, page, model):
    model.script(calls(paint("9", "8")), say("One."), calls(paint("8", "7")), say("Two."))
    brand = Brand.objects.earliest("pk")
    widget.open(f"/en/admin/testapp/brand/{brand.pk}/change/").ask("Earlier", "waiting")
    widget.button("Approve").click()
    expect(page.locator("#id_name")).to_have_value("Open at 8 on Monday")
    widget.shows("One.")

    page.locator("#id_name").fill("Half typed")
    widget.ask("Earlier still", "waiting")
    widget.button("Approve").click()
    widget.shows("This page is out of date")
    expect(page.locator("#id_name")).to_have_value("Half typed")
    widget.button("Reload").click()
    expect(page.locator("#id_name")).to_have_value("Open at 7 on Monday")


@pytest.mark.parametrize(
    "change",
    [
        "form.brand.selectedIndex = 1",
        "form.appendChild(Object.assign(document.createElement('a'), {href: '#'})).click()",
    ],
)
def test_a_choice_made_through_a_picker_is_not_lost(widget, page, model, log_in, superuser, change):
    product = Product.objects.create(name="Stool", slug="stool", price=1)
    log_in(superuser)
    model.script(calls(("rename", {})), say("Done."))

    class Rename(Tool):
        name = "rename"

        def run(self, arguments, context):
            context.record(Change(label="Stool", target=product, before="a", after="b"))

    with registered(Rename, skip_approval=True):
        widget.open(f"/en/admin/testapp/product/{product.pk}/change/")
        page.locator("#product_form").evaluate(f"form => {{ {change} }}")
        widget.send("Rename it")
        widget.shows("This page is out of date")


def test_a_sub_agents_calls_are_nested_and_its_write_waits(widget, model, painter):
    assign_perm("aitools.use_agent", painter, Agent.objects.create(name="Signwriter"))
    ToolRecord.objects.create(
        name="ask_signwriter",
        tool_class="ask_agent",
        config={"agent": "Signwriter"},
        enabled=True,
        is_default=True,
    )
    Brand.objects.filter(name="Closed at 5").delete()
    task = calls(("ask_signwriter", {"task": "Open earlier."}))
    model.script(task, calls(READ, paint("9", "8")), say("Painted."), say("All done."))
    widget.open().panel.get_by_label("Agent").select_option(label="No agent")
    widget.ask("Earlier", "waiting")
    expect(widget.card).to_contain_text("Signwriter")
    widget.button("Approve").click()
    widget.shows("All done.")
    nested = widget.turns.locator(".nested > *")
    expect(nested).to_contain_text(["Read sign", "Paint sign", "Painted."])
    expect(widget.receipt).to_contain_text("Sign")


def test_by_keyboard_alone(widget, page, model):
    def reach(name):
        for _ in range(15):
            page.keyboard.press("Shift+Tab")
            if widget.panel.locator(
                f":focus:text-is('{name}'), :focus > :text-is('{name}')"
            ).count():
                return page.keyboard.press("Enter")
        return pytest.fail(f"Shift+Tab does not reach {name}.")

    model.script(calls(paint("9", "8")), say("Done."))
    announcer = widget.open().panel.locator("#announcer")
    page.keyboard.type("Earlier\n")
    expect(announcer).to_contain_text("Review this change")
    reach("Approve")
    expect(announcer).to_contain_text("Done. What was changed Sign")
    expect(widget.box).to_be_focused()
    reach("Undo")
    expect(announcer).to_have_text("Undone")
    expect(widget.box).to_be_focused()


def test_a_call_from_an_outside_client_waits_in_the_widget(widget, painter):
    widget.open()
    start_calls([paint("9", "8")], user=painter, source=Call.Source.MCP)
    widget.button("Review").click()
    widget.shows("connected with your access token")
    widget.button("Approve").click()
    expect(widget.receipt).to_be_visible()
    assert signs()[0] == "Open at 8 on Monday"


def test_after_an_outside_clients_call_a_new_conversation_has_its_agent_again(widget, painter):
    assign_perm("aitools.use_agent", painter, agent := Agent.objects.create(name="Signwriter"))
    widget.open()
    start_calls([paint("9", "8")], user=painter, source=Call.Source.MCP)
    widget.button("Review").click()
    expect(widget.panel.get_by_label("Agent")).to_have_value("")
    widget.button("New conversation").click()
    expect(widget.panel.get_by_label("Agent")).to_have_value(str(agent.pk))
