"""AITOOLS["STORED_TEMPLATES"] = False."""

import subprocess
import sys

from aitools.cms.checks import check_no_page_needs_stored_templates

PROGRAM = """
import django
from django.conf import settings

settings.AITOOLS["STORED_TEMPLATES"] = False
django.setup()

from cms.models import PageContent
from cms.utils import conf, placeholder
from django.contrib import admin
from django.template import Engine
from djangocms_alias import rendering

from aitools.cms.models import StoredTemplate
from aitools.tools.registry import get_registry

registry = get_registry()
assert not registry.problems and "get_resources" in registry.classes
assert not {"get_templates", "create_template", "edit_template"} & registry.classes.keys()
assert not admin.site.is_registered(StoredTemplate)
assert type(PageContent._meta.get_field("template").choices) is list
for code in (
    conf.COMPLEX["TEMPLATES"],
    placeholder.get_placeholders,
    rendering.get_declared_static_aliases,
    *Engine.get_default().template_loaders,
):
    assert not code.__module__.startswith("aitools"), code
"""


def test_nothing_is_patched_and_no_tool_or_admin_page_is_there(settings):
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, cwd=settings.TESTS_DIR.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_live_pages_that_need_one_are_warned_of(build, landing, configure):
    def ids():
        return [each.id for each in check_no_page_needs_stored_templates(databases=["default"])]

    configure(STORED_TEMPLATES=False)
    build.page("Plain")
    assert ids() == []
    build.page("Offer", template=landing.path)
    assert ids() == ["aitools_cms.W002"]
    configure(STORED_TEMPLATES=True)
    assert ids() == []
