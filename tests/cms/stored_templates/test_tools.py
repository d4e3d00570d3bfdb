import json
from functools import partial

import pytest
from cms.api import add_plugin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group
from django.core.cache import cache
from djangocms_alias.models import Category
from guardian.shortcuts import assign_perm

from aitools.cms.models import StoredTemplate
from aitools.cms.stored_templates import trial
from aitools.models import ToolRecord
from tests.cms.site import slot, version, visit
from tests.cms.stored_templates.sources import ALL_RIGHTS, admin_url, source, store, stored

SUMMER = {"name": "landing", "find": "Spring", "replace": "Summer"}


@pytest.fixture
def create(call):
    return lambda *templates, **more: call("create_template", templates=list(templates), **more)


@pytest.fixture
def edit(call):
    return partial(call, "edit_template", name="Landing")


@pytest.fixture
def read(call):
    return lambda **arguments: call("get_templates", **arguments).result


class TestReading:
    def test_lists_files_and_rows_with_their_slots(self, read):
        store("Landing", category=Category.objects.create(name="Campaigns"))
        assert read()["templates"] == [
            {"name": "Page", "path": "tests/page.html", "stored": False, "slots": ["content"]},
            {
                "name": "Two slots",
                "path": "tests/two_slots.html",
                "stored": False,
                "slots": ["content", "sidebar"],
            },
            {
                "name": "Landing",
                "path": "db/landing.html",
                "stored": True,
                "category": "Campaigns",
                "slots": ["content"],
            },
        ]

    @pytest.mark.parametrize("query", ["LANDING", "db/landing.html", "landing.html", "spring"])
    def test_a_query_reads_the_source(self, landing, query, read):
        [found] = read(query=query)["templates"]
        assert (found["content"], found["blocks"]) == (source(), ["content"])

    def test_reads_a_file(self, read):
        [found] = read(query="two slots")["templates"]
        assert '{% placeholder "sidebar" %}' in found["content"]

    def test_an_editor_gets_names_and_slots_but_no_source(self, make_user, landing, read):
        user = make_user("writer", "cms.change_page")
        for query in ("Landing", "Page"):
            [found] = read(user=user, query=query)["templates"]
            assert found["slots"] == ["content"]
            assert "content" not in found
        assert read(user=user, query="spring")["total"] == 0

    def test_a_view_grant_shows_one_template(self, make_user, landing, read):
        store("Secret")
        user = make_user("reader", "aitools.use_chat")
        assign_perm("view_storedtemplate", user, landing)
        assert [each["name"] for each in read(user=user)["templates"]] == ["Landing"]

    def test_a_long_source_comes_in_parts(self, read):
        long = source('<a href="/">Ü</a>\n' * 2000)
        store("Long", long)
        parts, start = [], 0
        while start is not None:
            [found] = read(query="Long", start=start)["templates"]
            parts.append(found["content"])
            start = found.get("next_start")
        assert len(parts) > 2
        assert "".join(parts) == long

    def test_a_long_list_is_paged(self, read):
        for number in range(25):
            store(f"Template {number}")
        first = read()
        rest = read(offset=first["next_offset"])
        assert len({each["path"] for each in first["templates"] + rest["templates"]}) == 27
        assert "next_offset" not in rest


class TestCreating:
    def test_a_page_can_use_it_at_once(self, superuser, call, create):
        category = Category.objects.create(name="Campaigns")
        made = create({"name": "Landing", "content": source(), "category": "campaigns"})
        assert made.result["created"] == [
            {"name": "Landing", "path": "db/landing.html", "slots": ["content"]}
        ]
        assert StoredTemplate.objects.get().category == category
        page = {"title": "Offer", "content": "<p>Hi</p>", "template": "Landing"}
        call("create_resource", resources=[page], user=superuser)
        call("publish_resource", resources=["Offer"], user=superuser)
        assert "<h2>Spring</h2><p>Hi</p>" in visit("/en/offer/")

    def test_templates_of_one_call_build_on_each_other_and_go_together(self, create, take_back):
        child = {"name": "Child", "content": source(parent="db/frame.html")}
        made = create(child, {"name": "Frame", "content": source()})
        assert StoredTemplate.objects.count() == 2
        assert take_back(made) is None
        assert not StoredTemplate.objects.exists()

    @pytest.mark.parametrize(
        ("bad", "reason"),
        [
            ({"name": "GOOD"}, "twice"),
            ({"name": "landing.html"}, "already"),
            ({"name": "two slots"}, "already"),
            ({"name": "!?"}, "letter or a digit"),
            ({"name": "x" * 81}, "at most 80"),
            ({"content": ""}, "content: "),
            ({"content": "x" * 200_001}, "200000 characters"),
            ({"content": "<p>\n{% if %}"}, "db/bad.html, line 2"),
            ({"content": '{% placeholder "content" %}'}, "load this tag"),
            ({"content": source(slots=["größe"])}, "non-ascii"),
            ({"content": source(parent="missing.html")}, "tests/page.html"),
            ({"content": source(parent="db/bad.html")}, "extend itself"),
            ({"content": '{% include "db/bad.html" %}'}, "include itself"),
            ({"content": source('{% url "nowhere" %}')}, "NoReverseMatch"),
            ({"content": '{% include "missing.html" %}'}, "missing.html"),
            ({"category": "Unknown"}, "no category"),
        ],
    )
    def test_bad_input_says_what_to_correct_and_writes_nothing(self, landing, bad, reason, create):
        good = {"name": "Good", "content": source()}
        assert (
            reason in create(good, {**good, "name": "Bad", **bad}, expect="failed").result["error"]
        )
        assert list(StoredTemplate.objects.all()) == [landing]

    def test_a_large_batch_is_refused(self, create):
        many = [{"name": f"T{number}", "content": "x"} for number in range(51)]
        assert "at most 50" in create(*many, expect="failed").result["error"]

    def test_undo_refuses_once_it_is_used_or_changed(self, build, create, edit, take_back):
        made = create({"name": "Landing", "content": source()})
        changed = edit(**SUMMER)
        assert "changed since" in take_back(made)
        assert take_back(changed) is None
        build.page("Offer", template="db/landing.html", publish=False)
        assert "Pages use it" in take_back(made)
        assert stored("Landing") == source()


class TestEditing:
    def test_visitors_get_the_change_and_then_its_undo(self, offer, edit, take_back):
        assert "Spring" in visit("/en/offer/")
        cache.set("of-another-app", "kept")
        changed = edit(**SUMMER)
        assert "Summer" in visit("/en/offer/")
        assert take_back(changed) is None
        assert "Spring" in visit("/en/offer/")
        assert cache.get("of-another-app") == "kept"

    def test_with_clear_cache_off_nothing_is_cleared(self, offer, edit, set_config):
        set_config("edit_template", clear_cache=False)
        assert "Spring" in visit("/en/offer/")
        edit(**SUMMER)
        assert "Spring" in visit("/en/offer/")
        cache.clear()
        assert "Summer" in visit("/en/offer/")

    def test_plugins_that_read_the_templates_variables_are_fresh(self, landing, build, edit):
        landing.content = (
            '{% load cms_tags %}{% with season="Spring" %}{% placeholder "content" %}{% endwith %}'
        )
        landing.save()
        page = build.page("Offer", template=landing.path)
        add_plugin(slot(page, "published"), "RowPlugin", "en")
        assert 'class="Spring"' in visit("/en/offer/")
        edit(**SUMMER)
        assert 'class="Summer"' in visit("/en/offer/")

    def test_a_new_slot_reaches_every_page_built_on_it(self, offer, build, edit):
        on_top = store("On top", '{% extends "db/landing.html" %}')
        pages = [
            offer,
            build.page("Child", parent=offer, template="INHERIT"),
            build.page("Other", template=on_top.path),
        ]
        result = edit(content=source(slots=["content", "hero"])).result
        assert result["slots"] == ["content", "hero"]
        for page in pages:
            placeholders = version(page, "published").content.placeholders
            assert sorted(placeholders.values_list("slot", flat=True)) == ["content", "hero"]

    def test_the_preview_warns_of_vanishing_slots_and_runs_nothing(
        self, offer, monkeypatch, propose, approve
    ):
        rendered = []
        monkeypatch.setattr(trial, "render_page", lambda *arguments: rendered.append(arguments))
        new = source(slots=["main"])
        run = propose(("edit_template", {"name": "Landing", "content": new}))
        [change] = run.calls.get().preview
        assert (change["before"], change["after"], change["live"]) == (source(), new, True)
        assert change["note"].endswith("kept: content.")
        assert not rendered
        assert "kept: content" in approve(run)[0].result["warning"]
        assert {content.page for _path, content, _request in rendered} == {offer}

    def test_a_failure_on_one_page_rolls_back_and_tells_no_rendered_value(self, offer, build, edit):
        build.page("Merger with Contoso", template="db/landing.html", publish=False)
        title = "current_pagecontent.title"
        body = f'{{% if "with" in {title} %}}{{% url {title} %}}{{% endif %}}'
        failed = edit(content=source(body), expect="failed")
        assert f"Correct “url {title}” in line 2 of db/landing.html" in failed.result["error"]
        assert "Contoso" not in json.dumps(failed.result)
        assert stored("Landing") == source()
        assert "Spring" in visit("/en/offer/")
        assert not LogEntry.objects.exists()

    def test_a_file_is_never_written(self, edit):
        error = edit(name="Two slots", content="x", expect="failed").result["error"]
        assert '{% extends "tests/two_slots.html" %}' in error

    @pytest.mark.parametrize(
        ("arguments", "reason"),
        [
            ({}, "either find and replace, or content"),
            ({"find": "Spring"}, "either"),
            ({"find": "Spring", "replace": "x", "content": "y"}, "either"),
            ({"find": "Autumn", "replace": "x"}, "not in the template"),
            ({"find": "h2", "replace": "h3"}, "2 times"),
            ({"find": "Spring", "replace": "Spring"}, "already"),
            ({"find": source(), "replace": ""}, "empty"),
            ({"find": "{% endblock %}", "replace": ""}, "Unclosed tag"),
            ({"name": "Lending", "content": "x"}, "no stored template"),
        ],
    )
    def test_bad_input_says_what_to_correct(self, landing, arguments, reason, edit):
        assert reason in edit(**arguments, expect="failed").result["error"]
        assert stored("Landing") == source()

    def test_undo_keeps_a_colleagues_change(self, landing, edit, take_back):
        changed = edit(**SUMMER)
        StoredTemplate.objects.update(content="theirs")
        assert "changed since" in take_back(changed)
        assert stored("Landing") == "theirs"

    def test_writes_and_undo_are_in_the_admin_log(self, create, edit, take_back, editor):
        create({"name": "Landing", "content": source()})
        assert take_back(edit(**SUMMER)) is None
        entries = LogEntry.objects.order_by("pk")
        assert [entry.action_flag for entry in entries] == [1, 2, 2]
        for entry in entries:
            assert (entry.user, entry.get_edited_object().name) == (editor, "Landing")
            assert "AI assistant" in entry.change_message


@pytest.mark.usefixtures("landing")
class TestApproval:
    @pytest.mark.parametrize(
        "step",
        [
            ("edit_template", SUMMER),
            ("create_template", {"templates": [{"name": "New", "content": "Summer"}]}),
        ],
    )
    def test_even_an_exempt_tool_waits(self, step, propose, approve):
        written = StoredTemplate.objects.filter(content__contains="Summer")
        assert ToolRecord.objects.filter(name=step[0]).update(skip_approval=True)
        run = propose(step)
        assert not written.exists()
        approve(run)
        assert written.exists()

    def test_two_edits_of_one_card_both_apply(self, propose, approve):
        second = {"name": "Landing", "find": "{% endblock", "replace": " <hr> {% endblock"}
        run = propose(("edit_template", SUMMER), ("edit_template", second))
        approve(run)
        assert "Summer" in stored("Landing")
        assert "<hr>" in stored("Landing")

    def test_a_colleagues_save_before_approval_stays(self, propose, approve):
        run = propose(("edit_template", SUMMER))
        StoredTemplate.objects.update(content=source("Spring sale"))
        approve(run)
        assert stored("Landing") == source("Spring sale")


ROLES = {
    # Permissions for all templates, grants on "Landing", and what that allows.
    "nobody": ([], [], set()),
    "page editor": (["cms.change_page", "cms.add_page"], [], set()),
    "viewer": (["aitools_cms.view_storedtemplate"], [], {"read"}),
    "adder": (["aitools_cms.add_storedtemplate"], [], {"add"}),
    "changer": (["aitools_cms.change_storedtemplate"], [], {"read", "change", "change other"}),
    "view grant": ([], ["view"], {"read"}),
    "change grant": ([], ["change"], {"read", "change"}),
    "delete grant": ([], ["delete"], set()),
    "all": (ALL_RIGHTS, [], {"read", "add", "change", "change other"}),
}


@pytest.mark.parametrize("role", ROLES)
def test_the_tools_allow_what_the_admin_allows(
    role, client, make_user, landing, call, create, edit
):
    permissions, grants, expected = ROLES[role]
    user, other = make_user("user", "aitools.use_chat", *permissions), store("Other")
    group = Group.objects.create(name="Team")
    user.groups.add(group)
    for action in grants:
        assign_perm(f"{action}_storedtemplate", group, landing)
    client.force_login(user)

    def post(url, name):
        client.post(url, {"name": name, "content": "by hand"})
        return StoredTemplate.objects.filter(name=name, content="by hand").exists()

    by_hand = {
        "read": client.get(admin_url("change", landing)).status_code == 200,
        "add": post(admin_url("add"), "By hand"),
        "change": post(admin_url("change", landing), "Landing"),
        "change other": post(admin_url("change", other), "Other"),
    }
    listing = call("get_templates", query="Landing", user=user, expect=None)
    by_tool = {
        "read": '"content":' in json.dumps(listing.result),
        "add": create({"name": "New", "content": "x"}, user=user, expect=None).status
        == "succeeded",
        "change": edit(content="by tool", user=user, expect=None).status == "succeeded",
        "change other": edit(name="Other", content="by tool", user=user, expect=None).status
        == "succeeded",
    }
    assert by_tool == by_hand
    assert {action for action, allowed in by_tool.items() if allowed} == expected


def test_undoing_a_creation_needs_the_right_to_delete(make_user, create, take_back):
    user = make_user("adder", "aitools.use_chat", "aitools_cms.add_storedtemplate")
    made = create({"name": "Landing", "content": source()}, user=user, expect=None)
    assert "permission" in take_back(made, user=user)
    assert StoredTemplate.objects.exists()


def test_a_block_that_the_parent_lacks_is_warned_of(create, edit):
    content = source().replace("block content", "block main")
    made = create({"name": "Landing", "content": f"```html\n{content}\n```"})
    assert stored("Landing") == content
    assert "never show: main" in made.result["warning"] == made.get_changes()[0].note
    assert "never show" not in edit(find="block main", replace="block content").result_json
    assert "has: content" in edit(find="block content", replace="block body").result["warning"]
