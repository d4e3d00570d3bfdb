from datetime import UTC, datetime

import pytest

from aitools.cms.change_sets import applying, long_writes
from aitools.cms.change_sets import review as engine
from aitools.models import Run
from aitools.runs.execution import execute_run
from tests.cms.components import component
from tests.cms.site import EDIT, bodies, slot, states, visit


def marked(release):
    return [each["item"].label for each in release.context["entries"] if each["has_other_changes"]]


@pytest.mark.parametrize("in_drafts", [False, True])
def test_a_colleagues_draft_changes_are_shown_first(build, services, start, review, in_drafts):
    top, __, stairs = services
    build.edit(stairs, "<p>Half price in May.</p>")
    page = review(start("describe", parent=top.pk))
    assert not (in_drafts and page.press("apply"))

    release = page.release()

    assert marked(release) == [release.context["entries"][0]["item"].label] == ["Stairs (English)"]
    assert "Half price" in release.text and "From a draft that colleague began." in release.text
    assert not page.publish(release)
    assert "Half price in May." in visit("/en/services/stairs/")
    assert not page.press("undo")
    assert "Made of ash." in visit("/en/services/stairs/")


@pytest.mark.parametrize("meanwhile", ["tick", "correct", "ask_again", "edit", "edit and replan"])
def test_only_what_was_shown_is_published(build, services, start, review, meanwhile):
    page = review(start("rewrite", parent=services[0].pk))
    first, __, last = page.items
    page.press("untick", last)
    shown = page.release()
    assert "Items that are left out: 1." in shown.text

    if meanwhile.startswith("edit"):
        build.edit(services[0], "<p>Unseen.</p>")
        assert meanwhile == "edit" or not page.press("plan_again", first)
    elif meanwhile == "correct":
        page.press("correct", first, text=page.correction(first, "What").name, words=["Unseen."])
    else:
        page.press(meanwhile, last if meanwhile == "tick" else first)

    assert "has been changed since" in page.publish(shown)
    assert all(
        "archived" not in states(each) and "unpublished" not in states(each) for each in services
    )
    if meanwhile != "edit":
        assert "Look again" in page.release(seal=shown.context["seal"]).context["error"]


def test_a_tick_while_the_drafts_are_written_stops_the_release(
    services, start, review, editor, monkeypatch
):
    page = review(start("rewrite", parent=services[0].pk))
    page.press("apply")
    page.press("untick", page.items[2])
    write_items = applying._write_items

    def with_a_colleague(*arguments, **options):
        write_items(*arguments, **options)
        engine.tick(page.items[2], True, user=editor)

    monkeypatch.setattr(applying, "_write_items", with_a_colleague)

    assert "Look again" in page.publish()
    assert bodies(services[2], "published")[0] == "<p>Made of ash.</p>"


def test_a_draft_that_was_worked_on_later_is_shown_again(build, about, start, review):
    page = review(start("describe", resources=[about.pk]))
    page.press("apply")
    shown = page.release()
    build.edit(about, "<p>We are many.</p>")
    assert "Plan it again, or untick it" in page.release().context["obstacle"]

    assert not page.press("plan_again", page.items[0])

    assert "Look again" in page.publish(shown)
    assert marked(page.release()) == ["About us (English)"]
    assert not page.publish()
    assert "We are many." in visit("/en/about-us/")


def test_a_time_is_in_the_sites_zone(about, start, review, settings):
    settings.TIME_ZONE = "Europe/Berlin"
    page = review(start("rewrite", resources=[about.pk]))
    for typed, refusal in [
        ("", "Choose a time."),
        ("soon", "valid date"),
        ("2001-01-01T09:00", "has passed"),
        ("2037-03-29T02:30", "may not exist"),
    ]:
        assert refusal in page.publish(when="later", at=typed)
    assert states(about) == ["published"]

    assert not page.publish(when="later", at="2037-07-01T09:00")

    page.change_set.refresh_from_db()
    assert page.change_set.publish_at == datetime(2037, 7, 1, 7, tzinfo=UTC)
    html = page.get().text
    assert "July 1, 2037, 9 a.m. (Europe/Berlin)" in html and "aitools_publish_due" in html
    assert "is scheduled" in page.press("untick", page.items[0])
    assert not page.press("unschedule")
    assert states(about) == ["published", "draft"]


def test_a_scheduled_set_gets_another_time_or_goes_live_at_once(about, start, review):
    page = review(start("rewrite", resources=[about.pk]))
    assert not page.publish(when="later", at="2037-07-01T09:00")
    assert page.publish_url in page.get().text

    assert not page.publish(when="later", at="2037-08-01T09:00")
    assert "Aug. 1, 2037" in page.get().text
    assert not page.publish()
    assert "draft" not in states(about)


def test_a_missing_right_is_named_before_the_button_is_pressed(about, start, review, make_user):
    writer = make_user("writer", "aitools.use_chat", *EDIT)
    page = review(start("rewrite", resources=[about.pk]), writer)

    assert "You may not publish About us" in page.release().text
    assert "You may not publish About us" in page.publish()
    assert states(about) == ["published"]


def test_a_large_set_is_published_and_undone_on_the_runner(
    services, start, review, monkeypatch, configure, committing
):
    page = review(start("rewrite", parent=services[0].pk))
    monkeypatch.setattr(long_writes, "MAX_IN_A_REQUEST", 2)
    configure(RUNNER="builtins.id")

    def work():
        html = page.get().text
        assert "The server is working on it." in html and "data-at-work" in html
        assert not any(each in html for each in ('value="undo"', 'value="correct"', "Publish…"))
        with committing():
            execute_run(Run.objects.get(source=Run.BACKGROUND).pk)
        assert "data-at-work" not in page.get().text

    assert not page.publish()
    assert states(services[2]) == ["published"]
    work()
    assert "MADE OF ASH." in visit("/en/services/stairs/")
    assert not page.press("undo")
    work()
    assert "Made of ash." in visit("/en/services/stairs/")


def test_alt_texts_show_their_picture_and_have_no_drafts(
    build, picture, start, review, superuser, model, configure
):
    configure(PROVIDERS={"default": {**model.provider_settings(), "IMAGES": True}})
    image, photos = picture("oak.png"), build.page("Photos", publish=False)
    component(slot(photos), "Image", picture={"model": "filer.image", "pk": image.pk})
    page = review(start("alt_text", check="missing_alt_texts", user=superuser), superuser)

    html = page.get().text
    assert 'alt="The picture"' in html
    assert "Apply to drafts" not in html
    assert "no drafts" in page.press("apply")
    assert not page.publish()
    image.refresh_from_db()
    assert image.default_alt_text == "FILE: OAK.PNG"
