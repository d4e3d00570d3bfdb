"""A template that would break a page for anybody is refused, and a loss is warned of."""

from functools import partial

import pytest

from aitools.cms.stored_templates import trial
from tests.cms.site import visit
from tests.cms.stored_templates.sources import admin_url, source, store, stored

# This fails only when it is rendered: the address's name is a variable.
FAILS = "{% url request.method %}"
LOAD = "{% load static menu_tags sekizai_tags %}"


@pytest.fixture
def edit(call, offer):
    return partial(call, "edit_template", name="Landing")


@pytest.fixture
def refusal(edit):
    def refuse(body):
        error = edit(content=source(LOAD + body), expect="failed").result["error"]
        assert stored("Landing") == source()
        return error

    return refuse


@pytest.mark.parametrize(
    "branch",
    [
        "{% if request.GET.print %}TAG{% endif %}",
        "{% if True %}{% elif x %}{% else %}TAG{% endif %}",
        "{% for each in nothing %}TAG{% endfor %}",
        '{% for each in "a" %}{% empty %}TAG{% endfor %}',
        '{% if x %}{% addtoblock "js" %}TAG{% endaddtoblock %}{% endif %}',
        '{% placeholder "more" or %}{% if x %}TAG{% endif %}{% endplaceholder %}',
    ],
)
def test_a_missing_include_is_found_in_any_branch(branch, refusal):
    error = refusal(branch.replace("TAG", '{% include "missing.html" %}'))
    assert "db/landing.html, line 2: The template missing.html is missing" in error


@pytest.mark.parametrize(
    ("tag", "reason"),
    [
        ('{% include "db/outer.html" %}', "db/gone.html is missing"),
        ('{% show_menu 0 1 0 0 "no_menu.html" %}', "no_menu.html is missing"),
        ('{% url "nowhere" %}', "No address"),
        ('{% url "nowhere" page.pk %}', "No address"),
        ('{% url "nobody:index" slug=page.slug %}', "No address"),
        ('{% url "admin:index" 3 %}', "No address"),
        ('{% url "admin:auth_user_change" %}', "No address"),
        ('{% static "missing.css" %}', "missing.css is missing"),
    ],
)
def test_what_else_a_branch_names_must_exist(tag, reason, refusal, settings, tmp_path):
    store("Outer", '{% include "db/gone.html" %}')
    manifest = {"BACKEND": "django.contrib.staticfiles.storage.ManifestStaticFilesStorage"}
    settings.STATIC_ROOT = tmp_path
    settings.STORAGES = {**settings.STORAGES, "staticfiles": manifest}
    assert reason in refusal(f"{{% if request.GET.print %}}{tag}{{% endif %}}")


def test_branches_that_only_look_doubtful_are_saved(edit):
    tags = (
        '{% url "admin:auth_user_change" article.pk %}{% url "admin:auth_user_change" 3 %}'
        '{% url "nowhere" as link %}{% include article.template %}{% include kind|add:"s" %}'
        '{% comment %}{% include "missing.html" %}{% endcomment %}{% static "any.css" %}'
    )
    made = edit(content=source(f"{LOAD}{{% if article %}}{tags}{{% endif %}}New"))
    assert "warning" not in made.result
    assert "New<p>Half price</p>" in visit("/en/offer/")


@pytest.mark.parametrize(
    "condition",
    [
        "user.is_authenticated",
        "user.is_authenticated and not user.is_staff",
        "request.user.is_staff",
        "user.is_superuser",
        "perms.cms.change_page",
        "request.toolbar.show_toolbar",
    ],
)
def test_an_error_for_users_who_are_logged_in_is_refused(condition, refusal, editor):
    assert "Correct “url request.method”" in refusal(f"{{% if {condition} %}}{FAILS}{{% endif %}}")
    editor.refresh_from_db()
    assert editor.is_staff and not editor.is_superuser


@pytest.mark.parametrize(
    "condition",
    [
        'request.path == "/en/last-one/"',
        "current_pagecontent.title == 'Last one'",
        'request.current_page.reverse_id == "end"',
        "request.current_page.pk == PK",
        'user.is_authenticated and "last-one" in request.path',
        'LANGUAGE_CODE == "de"',
        "request.current_page.parent",
    ],
)
def test_an_error_on_one_of_many_pages_is_refused(condition, refusal, build, offer, monkeypatch):
    monkeypatch.setattr(trial, "MAX_PAGES", 3)
    monkeypatch.setattr(trial, "MAX_PAGES_LOGGED_IN", 1)
    page = partial(build.page, template="db/landing.html")
    page("Second"), page("Third"), page("Deutsch", language="de")
    last = page("Last one", reverse_id="end")
    page("Below", parent=last)
    condition = condition.replace("PK", str(last.pk))
    assert "NoReverseMatch" in refusal(f"{{% if {condition} %}}{FAILS}{{% endif %}}")


@pytest.mark.parametrize(
    ("content", "warnings"),
    [
        (source().partition("%}")[2], ["no longer extends tests/page.html", "fragment", "toolbar"]),
        (source(parent="db/part.html"), ["fragment", "toolbar"]),
        (source(parent="db/plain.html"), ["toolbar"]),
        (source() + "<footer>Call us</footer>", ["no effect: <footer>Call us"]),
    ],
)
def test_the_card_warns_of_what_pages_would_lose(content, warnings, offer, propose):
    store("Part", "{% block content %}{% endblock %}")
    store("Plain", "<html>{% block content %}{% endblock %}</html>")
    run = propose(("edit_template", {"name": "Landing", "content": content}))
    note = run.calls.get().preview[0]["note"]
    assert all(warning in note for warning in warnings)
    assert ("fragment" in note) == ("fragment" in warnings)


def test_the_admin_warns_and_refuses_alike(client, editor, landing, offer):
    client.force_login(editor)

    def save(content):
        data = {"name": "Landing", "content": content}
        return client.post(admin_url("change", landing), data, follow=True).text

    assert "NoReverseMatch" in save(source(f"{{% if user.is_authenticated %}}{FAILS}{{% endif %}}"))
    assert "bare fragment" in save("Only this")
