"""Each test fails if Django or django CMS changes what compat/templates.py leans on."""

import pytest
from cms.toolbar.utils import get_object_edit_url
from cms.utils.conf import get_cms_setting
from django.contrib.auth.models import AnonymousUser
from django.core import checks
from django.template import Engine, engines
from django.template.loader import get_template
from django.test import RequestFactory
from django.urls import reverse
from djangocms_alias import rendering

from aitools.cms.compat import templates as compat
from aitools.cms.compat.templates import slots_of
from aitools.cms.stored_templates.setup import LOADER, check_loader
from tests.cms.site import texts, version, visit
from tests.cms.stored_templates.sources import source, store

FILES = "django.template.loaders.filesystem.Loader"


@pytest.fixture
def landing(db):
    return store("Landing")


def loaders():
    return [type(each).__module__.split(".")[-1] for each in Engine.get_default().template_loaders]


def test_the_loader_comes_before_djangos_own_which_stay_as_they_were(landing, settings):
    assert loaders() == ["loader", "cached"]
    assert get_template(landing.path).template.source == source()
    assert get_template("admin/login.html")
    assert Engine.find_template.__code__.co_filename.endswith("engine.py")
    assert settings.TEMPLATES[0]["APP_DIRS"] and "loaders" not in settings.TEMPLATES[0]["OPTIONS"]


@pytest.mark.parametrize("named", [[FILES], [LOADER, FILES]])
def test_a_site_may_name_its_loaders(named, settings):
    settings.TEMPLATES = [
        {**settings.TEMPLATES[0], "APP_DIRS": False, "OPTIONS": {"loaders": named}}
    ]
    assert loaders() == ["loader", "filesystem"]


def test_an_engine_that_another_app_has_built_already_gets_the_loader(settings):
    settings.DEBUG = True
    del engines.templates
    assert [error.id for error in check_loader()] == ["aitools_cms.E003"]
    compat.put_loader_first(LOADER)
    assert loaders() == ["loader", "cached"]
    assert not check_loader()


def test_file_templates_are_those_of_the_settings(landing):
    assert compat.file_templates() == {
        "tests/page.html": "Page",
        "tests/two_slots.html": "Two slots",
    }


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


def test_system_checks_make_no_query(django_assert_num_queries):
    with django_assert_num_queries(0):
        assert not [each for each in checks.run_checks(tags=["models"]) if each.is_serious()]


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
    scan = rendering.get_declared_static_aliases
    assert scan("tests/page.html") is scan("tests/page.html")


def test_a_page_is_rendered_past_the_caches_and_leaves_them_alone(build, landing):
    page = build.page("Offer", "<p>Old</p>")
    assert "<p>Old</p>" in visit("/en/offer/")
    [text] = texts(page, "published")
    type(text).objects.filter(pk=text.pk).update(body="<p>New</p>")
    request = RequestFactory().get("/en/offer/")
    request.user, request.session, request.LANGUAGE_CODE = AnonymousUser(), {}, "en"
    html = compat.render_page(landing.path, version(page, "published").content, request)
    assert "<title>Offer</title>" in html and "<h2>Spring</h2><p>New</p>" in html
    assert "<p>Old</p>" in visit("/en/offer/?past-the-page-cache")
