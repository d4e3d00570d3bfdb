"""What the person has ticked, typed, attached or approved outlasts redraws, reloads and outages."""

import pytest
from playwright.sync_api import expect

from aitools.models import Call, Conversation, Run
from aitools.testing import calls, say
from tests.browser.widget import Widget
from tests.sign_tools import paint, signs
from tests.testapp.models import Brand

TWO_WRITES = calls(paint("9", "8"), paint("5", "6"))


@pytest.fixture(autouse=True)
def logged_in(log_in, painter):
    log_in(painter)
    Brand.objects.create(name="Closed at 5")


def test_an_unticked_change_stays_out_after_a_correction(widget, model):
    model.script(calls(paint(" at ", " by ")), say("Done."))
    widget.open().ask("Reword", "waiting")
    widget.card.get_by_label("Sign 2").uncheck()
    widget.card.get_by_text("Edit", exact=True).click()
    widget.card.get_by_label("Replace").fill(" from ")
    widget.button("Preview again").click()
    expect(widget.card.locator("ins").first).to_have_text("from")
    widget.button("Approve selected").click()
    widget.shows("Done.")
    assert signs() == ["Open from 9 on Monday", "Closed at 5"]


def test_a_correction_outlasts_escape_another_approval_and_a_reload(widget, page, model):
    model.script(TWO_WRITES, say("Done."))
    widget.open().ask("Longer hours", "waiting")
    widget.card.get_by_text("Edit", exact=True).last.click()
    field = widget.card.get_by_label("Replace")
    field.fill("7")
    field.press("Escape")
    expect(field).to_be_hidden()
    widget.button("Approve").first.click()
    expect(widget.card.locator(".call")).to_have_count(1)
    expect(field).to_have_value("7")
    page.reload()
    expect(field).to_have_value("7")
    widget.button("Approve").click()
    widget.shows("Preview your edit")
    widget.button("Preview again").click()
    expect(widget.card.locator("ins")).to_have_text("7")
    widget.button("Approve").click()
    widget.shows("Done.")
    assert signs() == ["Open at 8 on Monday", "Closed at 7"]


def test_a_message_asks_before_it_drops_an_approved_write(widget, model):
    model.script(TWO_WRITES, say("As you wish."))
    widget.open().ask("Longer hours", "waiting")
    widget.button("Approve").last.click()
    expect(widget.card.locator(".call")).to_have_count(1)
    widget.send("Never mind")
    widget.shows("A change that you approved waits")
    assert Call.objects.get(position=1).status == "approved"
    widget.button("Send, and drop both").click()
    widget.shows("As you wish.")
    assert signs() == ["Open at 9 on Monday", "Closed at 5"]


def test_a_message_and_an_approval_go_out_when_the_connection_is_back(widget, context, model):
    model.script(calls(paint("9", "8")), say("Done."))
    widget.open()
    for act in (lambda: widget.send("Earlier"), lambda: widget.button("Approve").click()):
        context.set_offline(True)
        act()
        widget.shows("No connection to the server")
        context.set_offline(False)
        expect(widget.panel.locator("#notice-offline")).to_be_hidden()
        expect(widget.card.or_(widget.receipt)).to_be_visible()
    widget.shows("Done.")
    assert signs()[0] == "Open at 8 on Monday"


def lose(route):
    route.fetch()
    route.abort()


def test_a_lost_response_repeats_nothing(widget, page, model):
    model.script(calls(paint("9", "99")), say("Done."))
    page.route("**/send/", lose, times=1)
    page.route("**/decide/", lose, times=1)
    widget.open().ask("Later", "waiting")
    widget.button("Approve").click()
    widget.shows("Done.")
    expect(widget.panel.locator(".notice:visible")).to_have_count(0)
    assert (Conversation.objects.count(), Run.objects.count()) == (1, 1)


def test_a_lost_approval_is_not_repeated_when_another_redraw_overtakes(widget, page, model):
    model.script(calls(paint("9", "99")), say("Done."))
    widget.open().ask("Later", "waiting")
    held, posts, redraws = [], [], "**/conversation/?*"
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    page.route("**/decide/", lose, times=1)
    page.route(redraws, lambda route: held.append(route) if len(held) < 2 else route.continue_())
    with page.expect_request(redraws):
        widget.button("Approve").click()
    with page.expect_request(redraws):
        page.evaluate("dispatchEvent(new Event('focus'))")
    for index in (0, 1):
        # Time for the panel to act on the first answer alone.
        page.wait_for_timeout(500)
        held[index].continue_()
    widget.shows("Done.")
    assert len(posts) == 1


def test_the_file_and_the_selection_outlast_a_reload_and_come_back_to_edit(widget, page, model):
    model.script(say("One."), say("Two."))
    widget.open(f"/en/admin/testapp/brand/{Brand.objects.first().pk}/change/")
    page.locator("#content h1").click(click_count=3)
    expect(widget.panel.locator("#chip-selection")).to_contain_text("Change brand")
    widget.box.click()
    file = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"Oak only"}
    widget.panel.locator("#picker").set_input_files(file)
    page.wait_for_function("Object.keys(localStorage).some(key => key.endsWith(':files'))")
    page.reload()
    widget.button("Leave this page out").click()
    widget.ask("Shorten this")
    expect(widget.turns.locator(".asked blockquote")).to_have_text("Change brand")
    expect(widget.panel.locator("#chip-page")).to_be_visible()

    widget.button("Edit and send again").click()
    expect(widget.panel.locator("#files")).to_contain_text("notes.txt")
    widget.ask("Lengthen this")
    for request in model.requests:
        sent = request["messages"][-1]["content"]
        assert "Oak only" in sent
        assert "Change brand" in sent


def test_an_old_tab_sends_nothing_as_the_next_user(widget, context, log_in, superuser):
    widget.open().box.fill("Private words")
    context.clear_cookies()
    log_in(superuser)
    widget.box.press("Enter")
    widget.shows("Someone else has logged in")
    widget.page.reload()
    widget.page.get_by_role("button", name="Assistant").click()
    expect(widget.box).to_have_value("")
    assert not Run.objects.exists()


def test_a_form_in_another_tab_asks_before_it_overwrites_the_change(widget, context, model):
    model.script(calls(paint("9", "8")), say("Done."))
    other = Widget(context.new_page())
    other.page.goto(f"/en/admin/testapp/brand/{Brand.objects.earliest('pk').pk}/change/")
    other.page.locator("#id_name").fill("Half typed")
    widget.open().ask("Earlier", "waiting")
    widget.button("Approve").click()
    other.shows("This page is out of date")
    asked = []
    other.page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    other.page.locator("#id_name").press("Enter")
    assert "would overwrite" in asked[0]
    assert signs()[0] == "Open at 8 on Monday"


@pytest.mark.parametrize("size", [(390, 664), (844, 340), (667, 320)])
def test_on_a_phone_the_difference_and_the_correction_are_in_view(widget, page, model, size):
    def is_uncovered(selector):
        return f"""() => {{
            const root = document.querySelector("aitools-chat").shadowRoot;
            const element = root.querySelector("{selector}");
            const {{left, top, bottom}} = element.getBoundingClientRect();
            return [top + 3, bottom - 3].every(
                y => element.contains(root.elementFromPoint(left + 20, y)));
        }}"""

    page.set_viewport_size({"width": size[0], "height": size[1]})
    Brand.objects.filter(name="Closed at 5").update(name="Closed at 5. " + "Come again. " * 6)
    model.script(say("Hello.\n\n" * 9), calls(paint("5", "6")))
    widget.open().ask("Hello")
    widget.ask("Later", "waiting")
    page.wait_for_function(is_uncovered(".diff"))
    widget.card.get_by_text("Edit", exact=True).click()
    expect(widget.button("Preview again")).to_be_visible()
    page.wait_for_function(is_uncovered("[name=field-1]"))
