"""What leans on the CMS's internals. A new version of the CMS must pass these."""

import pytest
from cms.toolbar.utils import get_object_edit_url
from cms.utils import placeholder
from cms.utils.conf import get_cms_setting
from django.core import checks
from django.template import TemplateDoesNotExist
from django.template.loader import get_template, render_to_string
from django.urls import reverse
from djangocms_alias import rendering

from aitools.cms.models import StoredTemplate
from aitools.cms.stored_templates import usage
from aitools.cms.stored_templates.integration import slots_of
from tests.cms.site import version, visit
from tests.cms.stored_templates.sources import source, store


def test_a_visitor_gets_the_stored_template(offer):
    assert "<h2>Spring</h2><p>Half price</p>" in visit("/en/offer/")


def test_a_new_template_is_in_the_cms_menus_at_once(build, client, superuser):
    content = version(build.page("Plain", publish=False)).content
    client.force_login(superuser)
    pages = [
        get_object_edit_url(content),
        reverse("admin:cms_pagecontent_change", args=[content.pk]),
    ]
    assert not any("db/landing.html" in client.get(url).text for url in pages)
    store("Landing")
    assert all("db/landing.html" in client.get(url).text for url in pages)

    url = reverse("admin:cms_pagecontent_change_template", args=[content.pk])
    assert client.post(url, {"template": "db/landing.html"}).status_code == 200
    content.refresh_from_db()
    assert content.template == "db/landing.html"
    content.full_clean(validate_unique=False)


def test_files_stay_first_and_only_iterating_queries(landing, django_assert_num_queries):
    with django_assert_num_queries(0):
        assert get_cms_setting("TEMPLATES")[0][0] == "tests/page.html"
    paths = [path for path, name in get_cms_setting("TEMPLATES")]
    assert paths == ["tests/page.html", "tests/two_slots.html", "db/landing.html", "INHERIT"]


def test_system_checks_need_no_database():
    assert not [each for each in checks.run_checks(tags=["models"]) if each.is_serious()]


def test_a_row_cannot_shadow_a_file(db):
    StoredTemplate.objects.create(name="Shadow", path="tests/page.html", content="shadow")
    assert "<!doctype html>" in get_template("tests/page.html").template.source
    with pytest.raises(TemplateDoesNotExist):
        get_template("db/nothing.html")


def test_scans_of_stored_templates_are_never_kept(landing):
    assert slots_of(landing.path) == ["content"]
    assert [each.static_code for each in rendering.get_declared_static_aliases(landing.path)] == [
        "footer"
    ]
    landing.content = source('{% load djangocms_alias_tags %}{% static_alias "top" %}', ["hero"])
    landing.save()
    assert slots_of(landing.path) == ["hero"]
    assert "top" in [
        each.static_code for each in rendering.get_declared_static_aliases(landing.path)
    ]


def test_scans_of_files_are_still_kept(db):
    assert placeholder.get_placeholders("tests/page.html") is placeholder.get_placeholders(
        "tests/page.html"
    )


def test_a_file_can_build_on_a_stored_template(landing, settings, tmp_path):
    (tmp_path / "on_landing.html").write_text('{% extends "db/landing.html" %}')
    engine = settings.TEMPLATES[0]
    settings.TEMPLATES = [{**engine, "DIRS": [tmp_path, *engine["DIRS"]]}]
    settings.CMS_TEMPLATES = [*settings.CMS_TEMPLATES, ("on_landing.html", "On landing")]
    assert slots_of("on_landing.html") == ["content"]
    landing.content = source(slots=["content", "hero"])
    landing.save()
    assert slots_of("on_landing.html") == ["content", "hero"]
    assert usage.affected_templates([landing.path]) == {landing.path, "on_landing.html"}


def test_a_template_that_extends_itself_fails_without_looping(db):
    store("Loop", '{% extends "db/loop.html" %}')
    with pytest.raises(TemplateDoesNotExist):
        render_to_string("db/loop.html")


def test_uses_agree_with_the_cms_on_inherited_templates(build, offer, landing):
    child = build.page("Child", parent=offer, template="INHERIT")
    own = build.page("Own", parent=offer)
    hidden = build.page("Hidden", template=landing.path, publish=False)
    pages = [
        offer,
        child,
        own,
        hidden,
        build.page("Grandchild", parent=child, template="INHERIT", publish=False),
        build.page("Below own", parent=own, template="INHERIT"),
        build.page("Below a draft", parent=hidden, template="INHERIT"),
    ]
    build.translation(child, "de", "Kind")
    contents = [
        each for page in pages for each in page.pagecontent_set(manager="admin_manager").all()
    ]
    expected = {each.pk for each in contents if each.get_template() == landing.path}
    assert len(expected) == 4
    assert {use.content_id for use in usage.uses_of({landing.path})} == expected
