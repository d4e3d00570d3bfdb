from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.utils import timezone, translation
from hypothesis import given
from hypothesis import strategies as st

from aitools.admin.usage.charts import round_ceiling
from aitools.admin.usage.totals import Usage, start_of, today
from aitools.models import Call, Quota, Run
from tests.admin.conftest import errors_of, html_of, queries_of, submit, text_of, url

PAGE = "run_changelist"


def run(days_ago=0, **values):
    defaults = {"user_name": "editor", "status": "completed", "input_tokens": 100}
    return Run.objects.create(created_at=timezone.now() - timedelta(days_ago), **defaults | values)


def test_sums_by_day_user_and_agent(db):
    run(output_tokens=20, duration_ms=1000, agent_name="Editor")
    run(status="failed", duration_ms=2000, user_name="author")
    run(status="running")
    run(days_ago=6, duration_ms=6000)
    run(days_ago=7)
    usage = Usage(7)
    totals = usage.totals()
    assert [totals[name] for name in ("count", "tokens", "failures", "seconds")] == [4, 420, 1, 3]
    assert [day["count"] for day in usage.by_day()] == [1, 0, 0, 0, 0, 0, 3]
    assert usage.by_day()[-1]["seconds"] == 1.5
    users = [(row["name"], row["tokens"]) for row in usage.by("user_name")]
    assert users == [("editor", 320), ("author", 100)]
    assert Usage(30, agent_name="Editor").totals()["tokens"] == 120


def test_days_are_those_of_the_time_zone(db, settings):
    settings.TIME_ZONE = "Pacific/Auckland"
    for seconds in (-1, 0):
        Run.objects.create(created_at=start_of(today()) + timedelta(seconds=seconds))
    assert [day["count"] for day in Usage(2).by_day()] == [1, 1]


def test_a_tools_time_counts_only_calls_that_ran(db):
    for status, duration in [("succeeded", 10), ("failed", 30), ("rejected", 0), ("denied", 0)]:
        Call.objects.create(tool_name="greet", status=status, duration_ms=duration)
    assert Usage(7).by_tool() == [
        {"name": "greet", "count": 4, "failures": 2, "rejected": 1, "milliseconds": 20}
    ]


def test_bars_are_in_proportion_in_any_language(root):
    run(), run(), run(), run(days_ago=1)
    with translation.override("de"):
        chart = html_of(root.get(url(PAGE))).find_class("aitools-chart-count")[0]
    heights = [float(height) for height in chart.xpath(".//rect/@height")]
    assert heights[:5] == [0] * 5
    assert heights[6] == pytest.approx(3 * heights[5], abs=0.2)
    assert heights[5] > 0


@given(st.floats(0, 1e15))
def test_the_axis_holds_the_highest_bar_without_dwarfing_it(highest):
    assert highest <= round_ceiling(highest) <= max(2, highest * 2)


def test_the_page_needs_its_permission_and_shows_no_single_run(client, log_in):
    private = run(page={"selection": "private words"})
    log_in()
    assert client.get(url(PAGE)).status_code == 403
    log_in("aitools.view_run", name="controller")
    assert "editor" in text_of(client.get(url(PAGE), {"days": "many"}))
    assert "No runs" in text_of(client.get(url(PAGE), {"user": "\0"}))
    assert b"private words" not in client.get(f"{url(PAGE)}{private.pk}/change/").content


@pytest.mark.parametrize("page", [PAGE, "quota_changelist"])
def test_a_fixed_number_of_queries(root, make_user, page):
    before = queries_of(root, url(page))
    for number in range(5):
        run(days_ago=number, user_name=f"u{number}", agent_name=f"a{number}")
        Quota.objects.create(user=make_user(f"u{number}"), daily_tokens=1)
        Quota.objects.create(group=Group.objects.create(name=f"g{number}"), daily_tokens=1)
    assert queries_of(root, url(page)) == before


def test_a_quota_is_for_a_user_a_group_or_once_for_everyone(root, superuser):
    add, tokens = url("quota_add"), {"daily_tokens": 50000}
    both = {"user": superuser.pk, "group": Group.objects.create(name="Editors").pk}
    assert "not both" in errors_of(submit(root, add, tokens | both))
    assert submit(root, add, tokens).status_code == 302
    assert "already a quota" in errors_of(submit(root, add, tokens))
    assert "Everyone else" in text_of(root.get(url("quota_changelist")))


def test_the_quota_of_someone_who_left_stays_theirs(root, make_user):
    quota = Quota.objects.create(user=make_user("left", is_active=False), daily_tokens=1)
    submit(root, url("quota_change", quota.pk), {"daily_tokens": 2})
    assert Quota.objects.values_list("user", "daily_tokens").get() == (quota.user_id, 2)


def test_a_tools_link_leads_to_the_calls_that_were_counted(root):
    names = {"user_name": "a&b", "agent_name": "R & D"}
    counted = Call.objects.create(tool_name="greet", **names)
    for column in names:
        Call.objects.create(tool_name="greet", **names | {column: "other"})
    page = html_of(root.get(url(PAGE), {"user": "a&b", "agent": "R & D"}))
    (link,) = page.xpath("//a[text()='greet']/@href")
    assert list(root.get(link).context["cl"].result_list) == [counted]


def test_an_undo_is_not_counted_as_a_run(db):
    run(), run(source="undo")
    assert Usage(1).totals()["count"] == 1


def test_money_is_shown_once_there_is_any(root, configure):
    run(cached_tokens=60)
    assert "Cost in" not in text_of(root.get(url(PAGE)))
    configure(CURRENCY="EUR")
    run(user_name="author", input_tokens=10, priced_tokens=10, cost="1.5")
    response = root.get(url(PAGE))
    assert "Cost in EUR 1.50" in " ".join(html_of(response).xpath("//dt/text() | //dd/text()"))
    rows = html_of(response).xpath("//h2[.='By user']/following-sibling::table[1]/tbody/tr")
    assert [row.text_content().split()[:5] for row in rows] == [
        ["author", "1.50", "10", "0", "0"],
        ["editor", "*", "0.00", "100", "60"],
    ]


def test_a_quota_in_money_needs_prices_and_any_quota_a_limit(root, configure):
    add = url("quota_add")
    assert "tokens, money or both" in str(errors_of(submit(root, add)))
    assert "No model has a price" in str(errors_of(submit(root, add, {"daily_cost": "2.50"})))
    configure(PROVIDERS={"default": {"PRICES": {"m": {"INPUT": 1, "OUTPUT": 2}}}})
    assert errors_of(submit(root, add, {"daily_cost": "-1"}))
    submit(root, add, {"daily_cost": "2.50"})
    assert "2.50 USD" in text_of(root.get(url("quota_changelist")))
