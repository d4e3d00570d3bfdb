from django.core import mail

from aitools.models import Handover
from tests.cms.site import states, visit
from tests.handovers.site import Person, require_second_person


def test_a_set_is_handed_over_sent_back_and_published(about, start, review, editor, reviewer):
    page = review(start("rewrite", resources=[about.pk]))

    html = page.hand_over(reviewer, note="Too <b>loud?")

    assert "Too &lt;b&gt;loud?" in html and 'value="hand_over"' not in html
    assert mail.outbox[0].to == [reviewer.email]
    handover, rita = Handover.objects.get(), Person(reviewer)
    assert "Comment or send back" in rita.page(handover)
    assert not rita.press(handover, "send_back", text="Yes, it shouts.")
    assert "Yes, it shouts." in page.get().text
    assert not Person(editor).press(handover, "ask_again")
    assert not review(page.change_set, reviewer).publish()
    assert "rita approved it" in Person(editor).news()["text"]
    assert "draft" not in states(about)


def test_a_third_person_neither_hands_over_nor_reads_the_comments(
    about, start, review, reviewer, superuser
):
    change_set = start("rewrite", resources=[about.pk])
    review(change_set).hand_over(reviewer, note="Between us.")
    page = review(change_set, superuser)

    assert not any(each in page.get().text for each in ("Between us.", 'value="hand_over"'))
    assert "Only the user who asked" in page.hand_over(reviewer)


def test_a_refused_hand_over_keeps_its_note(about, start, review, editor, reviewer):
    html = review(start("rewrite", resources=[about.pk])).hand_over(editor, note="Long thoughts.")

    assert "Choose a colleague who" in html and "Long thoughts.</textarea>" in html
    assert not Handover.objects.exists()


def test_under_the_rule_the_page_offers_only_what_two_people_can_do(
    about, start, review, editor, reviewer
):
    require_second_person()
    before, change_set = visit("/en/about-us/"), start("rewrite", resources=[about.pk])
    page = review(change_set)
    assert "Publish…" not in page.get().text and "Publish now" not in page.release().text
    assert "second person" in page.publish()

    page = review(change_set, reviewer)
    assert not page.publish()
    html = page.get().text
    assert 'value="hand_over_undo"' in html and 'value="undo"' not in html
    assert "second person" in page.press("undo")
    assert "Undo: #" in page.hand_over(editor, "hand_over_undo")
    assert not Person(editor).press(Handover.objects.get(), "approve")
    assert visit("/en/about-us/") == before
