import re

import pytest
from cms.models import PagePermission
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from aitools.cms.change_sets.models import ChangeItem, ChangeSet
from tests.cms.change_sets.answers import answering, asked, in_capitals
from tests.cms.site import bodies, states

LIST = "admin:aitools_cms_changeset_changelist"


def test_untick_correct_and_ask_again_decide_what_is_written(services, start, review, model):
    top, kitchens, stairs = services
    page = review(start(parent=top.pk))
    first, second, third = page.items
    html = page.get(second).text
    assert html.index("Made of oak.") < html.index("MADE OF OAK.")

    name = page.correction(first, "What we do").name
    assert not page.press("correct", first, text=name, words=["Was wir tun & <lassen"])
    assert "changed meanwhile" in page.press("correct", first, text=name, words=["Too late"])
    model.respond_with(answering(str.lower))
    assert not page.press("ask_again", second, wish="Quieter.")
    assert "Quieter." in str(model.requests[-1])
    assert not page.press("untick", third)
    assert not page.press("apply")

    assert bodies(top, language="de")[0] == "<p>Was wir tun &amp; &lt;lassen</p>"
    assert bodies(kitchens, language="de")[0] == "<p>made of oak.</p>"
    assert (states(top, "de"), states(stairs, "de")) == (["draft"], [])


def test_a_flagged_text_is_corrected_without_seeing_its_addresses(build, start, review, model):
    linked = build.page("Oak", '<h2>Oak</h2><p>See <a href="/en/ash/">ash</a>.</p>')
    model.respond_with(answering(lambda text: "Lost" if "<a" in text else in_capitals(text)))
    page = review(start(resources=[linked.pk]))
    (item,) = page.items
    assert "lost or repeated a link" in page.get(show="flagged").text
    correction = page.correction(item, "See")
    assert "Keep the tags." in page.get().text
    assert correction.boxes == ["Oak", 'See <a id="1">ash</a>.']

    def correct(*words):
        return page.press("correct", item, text=correction.name, words=words)

    assert "lost or repeated a link" in correct("Eiche", "Siehe Esche.")
    assert "has markup" in correct("<img src=x onerror=y>Eiche", correction.boxes[1])
    assert "changed meanwhile" in correct("Eiche")
    assert not correct("Eiche", '<a id="1">Esche</a> auch.')
    assert not page.press("apply")
    assert bodies(linked, language="de") == [
        '<h2>Eiche</h2><p><a href="/en/ash/">Esche</a> auch.</p>'
    ]


def test_a_conflict_shows_on_opening_and_is_planned_again(build, about, start, review, model):
    page = review(start("rewrite", resources=[about.pk]))
    build.edit(about, "<p>We are many.</p>")

    assert "Plan again" in page.get().text
    assert "could not be applied: 1" in page.press("apply")
    assert not page.press("plan_again", page.items[0])
    assert "We are many." in asked(model)
    assert not page.press("apply")
    assert bodies(about) == ["<p>WE ARE MANY.</p>"]


def test_show_on_the_page_draws_the_item_and_writes_nothing(services, start, review, client):
    page = review(start(parent=services[0].pk))
    ids = [page.change_set.pk, page.items[1].pk]
    url = reverse("admin:aitools_cms_changeset_preview", args=ids)

    assert url in page.get(page.items[1]).text
    assert "MADE OF OAK." in client.get(url, {"side": "after"}).text
    assert states(services[1], "de") == []


def test_a_hidden_item_is_neither_shown_nor_changed_nor_published(
    services, start, review, reviewer, superuser, hide, client
):
    top, kitchens, stairs = services
    change_set = start("rewrite", parent=top.pk, user=superuser)
    hide(stairs)
    for page in (top, kitchens):
        rights = {"can_change": True, "can_publish": True, "grant_on": 1}
        PagePermission.objects.create(page=page, user=reviewer, **rights)
    page = review(change_set, reviewer)
    hidden = page.items[2]

    shown = page.get(hidden).text + page.release().text
    assert "Items that are hidden from you: 1." in shown
    assert not any(word in shown for word in ("Stairs", "STAIRS", "OF ASH", "Publish now"))
    for action in ("untick", "correct", "ask_again", "plan_again"):
        assert "hidden from you" in page.press(action, hidden)
    assert "hidden from you" in page.publish()
    preview = reverse("admin:aitools_cms_changeset_preview", args=[change_set.pk, hidden.pk])
    assert client.get(preview).status_code == 404
    assert states(top) == ["published"]


def test_who_may_open_a_set_and_who_finds_it_listed(about, start, review, client, make_user, hide):
    page = review(start("rewrite", resources=[about.pk], instruction="<b>Louder</b>"))
    assert "&lt;b&gt;Louder&lt;/b&gt;" in client.get(reverse(LIST)).text
    assert "<b>Louder" not in page.get().text

    client.force_login(make_user("reader", "aitools.use_chat"))
    assert page.url not in client.get(reverse(LIST)).text
    assert page.get().status_code == 200
    hide(about)
    assert [page.get().status_code, page.release().status_code] == [404, 404]
    client.force_login(make_user("stranger"))
    for url in (reverse(LIST), page.url, page.publish_url):
        assert client.get(url).status_code == 403


@pytest.mark.parametrize("bad", ["", "x", "-1", "²", "9" * 40, "\x00"])
def test_a_bad_address_shows_the_first_item(about, start, review, client, bad):
    page = review(start(resources=[about.pk]))

    assert client.get(page.url, {"item": bad, "show": bad}).context["item"] == page.items[0]
    assert page.release(page=bad).status_code == 200
    assert client.post(page.url, {"action": bad}).status_code == 404
    assert "is gone" in client.post(page.url, {"action": "tick", "item": bad}).context["error"]


def test_a_thousand_items_take_the_queries_of_a_few(about, start, review, superuser):
    page = review(start(resources=[about.pk]), superuser)

    def grow(numbers):
        alike = {"change_set": page.change_set, "kind": "page", "language": "de", "state": "ready"}
        ChangeItem.objects.bulk_create(ChangeItem(owner_id=n, label=n, **alike) for n in numbers)

    def queries():
        with CaptureQueriesContext(connection) as captured:
            sizes = [len(page.get().text), len(page.release().text)]
        return len(captured), sum(sizes) // 5000

    grow(range(1000, 1060))
    queries()
    few = queries()
    grow(range(2000, 2940))
    many = queries()

    assert many[0] == few[0] and many[1] <= few[1] + 1
    last = page.get(page.change_set.items.last()).context["items"]
    assert (last.span, last.neighbours["next"]) == ((1001, 1001), None)
    assert last.neighbours["previous"] == page.change_set.items.all()[999].pk


def test_site_health_starts_the_set_that_fixes_its_rows(
    services, about, translator, editor, client
):
    client.force_login(editor)
    health = reverse("admin:aitools_cms_sitehealth_changelist")
    url = reverse("admin:aitools_cms_changeset_start")
    asked_for = {"check": "missing_translations", "parent": "Services", "language": "de"}
    assert url in client.get(health, asked_for).text
    assert url not in client.get(health, {"check": "broken_links"}).text
    estimate = reverse("admin:aitools_cms_changeset_estimate")
    assert estimate in client.get(health, asked_for).text
    cost = client.get(estimate, asked_for).text
    assert re.fullmatch(r"Translate: 3 documents \(German\) · About [\d,]+ tokens", cost)
    assert "nothing to do" in client.get(estimate, {"check": "stale_translations"}).text
    assert not (ChangeSet.objects.exists() or translator.requests)

    response = client.post(url, asked_for)

    change_set = ChangeSet.objects.get()
    assert response.url == change_set.get_absolute_url()
    assert {(item.owner_id, item.language) for item in change_set.items.all()} == {
        (page.pk, "de") for page in services
    }
    refused = client.post(url, {"check": "stale_translations"}, follow=True)
    assert "There is nothing to do there." in refused.text
    assert client.post(url, {"check": "broken_links"}).status_code == 404
    assert client.get(url, asked_for).status_code == 405
