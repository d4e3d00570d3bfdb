from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.utils import timezone

from aitools.admin.log import search
from aitools.api import call_tool
from aitools.models import Call
from tests.admin.conftest import html_of, queries_of, text_of, url

LIST, VIEW = "call_changelist", "aitools.view_call"


def log(**values):
    defaults = {
        "user_name": "editor",
        "tool_name": "greet",
        "status": "succeeded",
        "source": "chat",
    }
    return Call.objects.create(**defaults | values)


def listed(client, **query):
    links = html_of(client.get(url(LIST), query)).xpath("//*[@id='result_list']//th/a/@href")
    return [int(link.split("/")[5]) for link in links]


@pytest.fixture
def rename(rename_group, superuser):
    Group.objects.create(name="Night shift")
    arguments = {"old": "Night shift", "new": "Früh <b>shift</b>"}
    return call_tool("rename_group", arguments, user=superuser)


def test_each_filter_narrows_the_list(root):
    old = log(created_at=timezone.now() - timedelta(days=10))
    wanted = {
        "user_name": log(user_name="gone"),
        "tool_name": log(tool_name="gone"),
        "agent_name": log(agent_name="gone"),
    }
    write = log(is_write=True)
    assert listed(root, kind="writes") == [write.pk] and write.pk not in listed(root, kind="reads")
    write.delete()
    failed = log(status="failed")
    offered = html_of(root.get(url(LIST))).xpath("//*[@id='changelist-filter']//a/@href")
    for name, call in wanted.items():
        assert f"?{name}=gone" in offered
        assert listed(root, **{name: "gone"}) == [call.pk]
    assert listed(root, status__exact="failed") == [failed.pk]
    day = old.created_at.date()
    assert listed(root, since=day, until=day) == listed(root, since="", until=day) == [old.pk]
    assert old.pk not in listed(root, since=day + timedelta(1))


@pytest.mark.parametrize(
    "query",
    [
        {"since": "soon"},
        {"until": "9999-12-31"},
        {"since": "0001-01-01"},
        {"p": "9" * 30},
        {"q": "\0"},
    ],
)
def test_odd_queries_break_nothing(root, settings, query):
    settings.TIME_ZONE = "Europe/Berlin"
    log()
    assert root.get(url(LIST), query).status_code in (200, 302)


def test_an_agent_with_no_calls_has_an_empty_log(root):
    log()
    assert listed(root, agent_name="Idle") == []


def test_pages_lead_through_every_call_newest_first(root):
    calls = [log().pk for _ in range(101)]
    assert [pk for page in (1, 2, 3) for pk in listed(root, p=page)] == calls[::-1]
    assert text_of(root.get(url(LIST), {"p": 2})).count("Newer Older") == 1
    assert "Older" not in text_of(root.get(url(LIST), {"p": 3}))


def test_a_call_shows_its_diff_and_links_to_the_thing(root, rename):
    page = html_of(root.get(url("call_change", rename.pk)))
    assert "Night" in "".join(page.xpath("//del/text()"))
    assert "Früh <b>" in "".join(page.xpath("//ins/text()"))
    assert page.xpath("//a[text()='Group Night shift']/@href")[0].startswith(
        "/en/admin/auth/group/"
    )
    assert "Group Night shift" in text_of(root.get(url(LIST)))


def test_hostile_text_is_inert(root):
    hostile = "<img src=//example.org/x><script>1</script>"
    change = {"label": hostile, "after": hostile, "format": "html", "url": "javascript:1"}
    call = log(arguments={hostile: [hostile]}, changes=[change | {"note": hostile}])
    for address in (url(LIST), url("call_change", call.pk)):
        content = html_of(root.get(address)).get_element_by_id("content-main")
        assert "<img" in content.text_content()
        assert not content.xpath(".//img | .//script | .//a[contains(@href, 'javascript')]")


def test_the_log_outlives_the_user_and_the_tool(client, log_in, rename, rename_group, superuser):
    log_in(VIEW)
    superuser.delete()
    type(rename_group).objects.all().delete()
    assert "root" in text_of(client.get(url("call_change", rename.pk)))
    assert listed(client, user_name="root", tool_name="rename_group") == [rename.pk]


@pytest.mark.parametrize("may_see", [False, True])
def test_contents_are_shown_and_found_only_with_the_target(client, log_in, rename, may_see):
    log_in(VIEW, *(["auth.view_group", "auth.change_group"] if may_see else []))
    assert ("shift" in text_of(client.get(url("call_change", rename.pk)))) == may_see
    assert "shift" not in text_of(client.get(url(LIST)))
    for term in ("night", "Früh"):
        assert listed(client, q=term) == [rename.pk] * may_see
    assert listed(client, q="RENAME_g") == listed(client, q=rename.pk) == [rename.pk]


@pytest.mark.parametrize(
    "lookup", ["arguments__old__startswith", "result_json__contains", "targets__0", "run__page"]
)
def test_a_lookup_in_the_address_is_no_oracle(client, log_in, rename, lookup):
    log_in(VIEW)
    assert client.get(url(LIST), {lookup: "Night"}).status_code == 400


def test_hidden_matches_do_not_change_what_is_found(client, log_in, greet, monkeypatch):
    monkeypatch.setattr(search, "SEARCHED_CALLS", 3)
    user = log_in(VIEW)
    own = [call_tool("greet", {"name": "needle"}, user=user).pk for _ in range(2)]
    hidden = [log().pk, log().pk]
    assert listed(client, q="needle") == own[1:]
    Call.objects.filter(pk__in=hidden).update(arguments={"name": "needle"})
    assert listed(client, q="needle") == own[1:]


def test_undo_takes_the_change_back_once(root, rename):
    page = url("call_change", rename.pk)
    assert "Undo this call" in text_of(root.get(page))
    assert root.get(url("call_undo", rename.pk)).status_code == 403
    assert b"was undone" in root.post(url("call_undo", rename.pk), follow=True).content
    assert Group.objects.get().name == "Night shift"
    assert "Undo this call" not in text_of(root.get(page))
    outcomes = html_of(root.get(url(LIST))).find_class("field-outcome")
    assert [cell.text_content() for cell in outcomes] == ["succeeded undo", "succeeded undone"]
    assert b"was undone." not in root.post(url("call_undo", rename.pk), follow=True).content


def test_a_refused_undo_says_why(root, rename):
    Group.objects.update(name="Late shift")
    response = root.post(url("call_undo", rename.pk), follow=True)
    assert b"The group has been renamed since." in response.content


@pytest.mark.parametrize("permissions", [[], [VIEW], [VIEW, "auth.view_group"]])
def test_undo_needs_the_tools_rights(client, log_in, rename, permissions):
    log_in(*permissions)
    client.post(url("call_undo", rename.pk))
    assert Group.objects.get().name != "Night shift"


def test_not_even_a_superuser_edits_the_log(root):
    call = log()
    assert root.post(url("call_delete", call.pk), {"post": "yes"}).status_code == 403
    assert root.get(url("call_add")).status_code == 403
    root.post(url("call_change", call.pk), {"tool_name": "other"})
    assert Call.objects.get().tool_name == "greet"


def test_the_list_takes_a_fixed_number_of_queries(client, log_in, rename):
    log_in(VIEW)
    before = queries_of(client, url(LIST))
    for number in range(10):
        log(user_name=f"u{number}", tool_name=f"t{number}", undone_by=log(), targets=["a.b:1"])
    assert queries_of(client, url(LIST)) == before


def test_an_undo_names_the_tool_that_was_switched_off(root, rename, rename_group):
    rename_group.enabled = False
    rename_group.save()
    page = html_of(root.post(url("call_undo", rename.pk), follow=True))
    assert "An undo needs the tool “rename_group”. It is disabled." in page.text_content()
