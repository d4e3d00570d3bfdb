import threading

import pytest
from django.core import mail
from django.db import connection

from aitools import api
from aitools.chat.review import tick_of
from aitools.handovers import reviewing
from aitools.models import Call, Handover
from aitools.testing import calls, say
from tests.handovers.site import CHAT, Person, require_second_person
from tests.runs.wire import results
from tests.sign_tools import paint, sign, signs
from tests.testapp.models import Brand

# Mails are sent, and runs dispatched, on commit.
pytestmark = pytest.mark.django_db(transaction=True)
AS_IT_WAS, PAINTED = "Open at 9 on Monday", "Open at 8 on Monday"


def test_a_card_is_handed_over_and_approved(handover, card, asker, reviewer, model):
    card.refresh_from_db()
    assert (card.status, card.calls.get().status, sign()) == ("completed", "handed", AS_IT_WAS)
    assert "handed this to checker" in results(model.requests[-1])[0]["error"]
    [letter] = mail.outbox
    assert (letter.to, letter.subject) == (
        [reviewer.user.email],
        "painter asked for a review: Sign",
    )
    assert "Is 8 right?" in letter.body
    assert letter.body.endswith(f"http://testserver{handover.get_absolute_url()}")
    assert reviewer.news() == {"text": letter.subject, "url": handover.get_absolute_url()}
    assert "private" not in reviewer.page(handover) + letter.body
    assert reviewer.news()["text"] == "Waiting for your review: Sign"

    assert not reviewer.press(handover, "approve", text="It is.")
    made = handover.made.get()
    assert (sign(), made.user, made.decision) == (PAINTED, reviewer.user, "approved")
    assert (mail.outbox[1].to, reviewer.news()) == ([asker.user.email], None)
    assert asker.news()["text"] == "checker approved it: Sign"
    assert "Handed over to checker · Approved" in asker.thread(card)
    assert "It is." in asker.page(handover)
    assert asker.news() is None
    assert not reviewer.press(handover, "undo")
    assert sign() == AS_IT_WAS


def test_it_is_sent_back_with_a_reason_and_asked_for_again(handover, asker, reviewer):
    form = reviewer.form(handover)
    assert "Say what" in reviewer.press(handover, "send_back")
    reviewer.press(handover, "send_back", text="<b>Too early</b>")
    assert "&lt;b&gt;Too early" in asker.page(handover)
    assert "meantime" in reviewer.press(handover, "approve", **form)
    asker.press(handover, "comment", text="The owner wants it.")
    asker.press(handover, "ask_again")
    asker.press(handover, "withdraw")
    assert "meantime" in reviewer.press(handover, "approve", **form)
    kinds = ["handed", "sent_back", "comment", "handed", "withdrawn"]
    assert [entry.kind for entry in handover.entries.all()] == kinds
    assert (len(mail.outbox), sign()) == (5, AS_IT_WAS)


def test_nobody_but_the_reviewer_approves(handover, card, asker, reviewer, superuser):
    form = reviewer.form(handover)
    assert "not yours" in asker.press(handover, "approve", **form)
    stranger = Person(superuser)
    assert "Is 8 right?" not in stranger.page(handover)
    stranger.press(handover, "approve", **form)
    for what in ("card", "drafts", "undo"):
        posted = reviewer.client.post(f"{CHAT}turns/{card.pk}/hand-over/{what}/")
        assert posted.status_code == 404
    assert (handover.state, sign()) == ("waiting", AS_IT_WAS)


def test_a_refused_hand_over_leaves_the_card_waiting(card, asker, reviewer, make_user):
    reader, outsider = make_user("reader", "aitools.use_chat"), make_user("outsider")
    assert "Choose a colleague" in asker.hand_over(card, "card", asker.user)
    assert "Choose a colleague" in asker.hand_over(card, "card", outsider)
    assert "Choose a colleague" in asker.hand_over(card, "card", reader, colleague="x\0")
    assert "reader cannot make this change" in asker.hand_over(card, "card", reader)
    assert "longer than 4000" in asker.hand_over(card, "card", reviewer.user, note="x" * 4001)
    assert (card.calls.get().status, Handover.objects.count(), mail.outbox) == ("waiting", 0, [])


def test_a_reviewer_who_lost_the_right_sees_and_changes_nothing(handover, reviewer):
    form = reviewer.form(handover)
    reviewer.user.user_permissions.remove(
        reviewer.user.user_permissions.get(codename="change_brand")
    )
    assert "Monday" not in reviewer.page(handover)
    assert "lacks the permission" in reviewer.press(handover, "approve", **form)
    assert (handover.state, sign()) == ("waiting", AS_IT_WAS)


def test_what_changed_after_the_page_was_shown_is_not_approved(handover, reviewer):
    form = reviewer.form(handover)
    Brand.objects.update(name="Closed at 9")
    assert "meantime" in reviewer.press(handover, "approve", text="Well written.", **form)
    assert "Well written.</textarea>" in reviewer.page(handover)
    assert not reviewer.press(handover, "approve")
    assert sign() == "Closed at 8"


def test_both_can_untick(painter, model, asker, reviewer):
    second, _third = (Brand.objects.create(name=name) for name in ("Until 9", "From 9"))
    model.script(calls(paint("9", "8")), say("Handed over."))
    run = api.ask("Paint.", user=painter)
    box = tick_of(run.calls.get().pk, f"sign {second.pk}")
    handover = asker.hand_over(run, "card", reviewer.user, unticked=box)
    assert "Nothing is ticked" in reviewer.press(handover, "approve", tick=[])
    first, _ = reviewer.form(handover)["tick"]
    reviewer.press(handover, "approve", tick=[first])
    assert signs() == [PAINTED, "Until 9", "From 9"]


def test_after_a_failure_only_the_rest_waits(painter, model, asker, reviewer):
    model.script(calls(paint("9", "8"), paint("Monday", "Friday")), say("Handed over."))
    handover = asker.hand_over(api.ask("Paint.", user=painter), "card", reviewer.user)
    assert "has changed since the preview" in reviewer.press(handover, "approve")
    assert (handover.state, sign()) == ("waiting", PAINTED)
    assert not reviewer.press(handover, "approve")
    assert (sign(), handover.made.count()) == ("Open at 8 on Friday", 2)


def test_a_mail_server_that_fails_loses_nothing(card, asker, reviewer, monkeypatch):
    def refuse(*args, **kwargs):
        raise ConnectionRefusedError

    monkeypatch.setattr(mail.EmailMessage, "send", refuse)
    handover = asker.hand_over(card, "card", reviewer.user, note="Is 8 right?")
    assert "no mail was sent" in asker.page(handover)
    assert reviewer.news()["url"] == handover.get_absolute_url()


def test_a_name_stays_text_in_the_mails_header(card, asker, reviewer):
    asker.user.first_name = "Pat\r\nBcc: all@example.com"
    asker.user.save()
    asker.hand_over(card, "card", reviewer.user, note="<a href='x'>\0")
    message = mail.outbox[0].message()
    assert (message["Bcc"], message.get_content_type()) == (None, "text/plain")
    assert message["Subject"].startswith("Pat Bcc: all@example.com asked")


def test_under_the_rule_the_log_hands_an_undo_over(superuser, reviewer, painter):
    made = api.call_tool(*paint("9", "8"), user=painter)
    require_second_person()
    root, log = Person(superuser), f"/en/admin/aitools/call/{made.pk}"
    assert "Hand over the undo" in root.client.get(f"{log}/change/").content.decode()
    root.client.post(f"{log}/undo/")
    assert sign() == PAINTED
    for _double_click in range(2):
        root.client.post(
            f"{log}/undo/", {"action": "hand_over_undo", "colleague": reviewer.user.pk}
        )
    assert not reviewer.press(Handover.objects.get(), "approve")
    assert sign() == AS_IT_WAS


@pytest.mark.postgresql
def test_two_clicks_approve_once(handover, reviewer):
    token, start, refusals = reviewing.card_for(handover).token, threading.Barrier(2), []

    def click():
        mine = Handover.objects.get()
        start.wait()
        try:
            reviewing.approve(mine, token, user=reviewer.user)
        except api.Refused as refusal:
            refusals.append(refusal)
        finally:
            connection.close()

    threads = [threading.Thread(target=click) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(refusals), Call.objects.filter(user=reviewer.user).count()) == (1, 1)
