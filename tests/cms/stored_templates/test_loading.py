"""Stored templates load like files, and beside them."""

import pytest
from django.template import TemplateDoesNotExist
from django.template.loader import get_template, render_to_string

from aitools.cms.compat.templates import slots_of
from aitools.cms.models import StoredTemplate
from aitools.cms.stored_templates import usage
from tests.cms.site import visit
from tests.cms.stored_templates.sources import source, store


def test_a_visitor_gets_the_stored_template(offer):
    assert "<h2>Spring</h2><p>Half price</p>" in visit("/en/offer/")


def test_a_row_cannot_shadow_a_file(db):
    StoredTemplate.objects.create(name="Shadow", path="tests/page.html", content="shadow")
    assert "<!doctype html>" in get_template("tests/page.html").template.source
    with pytest.raises(TemplateDoesNotExist):
        get_template("db/nothing.html")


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
