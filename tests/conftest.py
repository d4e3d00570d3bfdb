import gc
import os

import cms
import pytest
from django.apps import apps
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Permission
from django.core.cache import cache
from django.db import connection
from hypothesis import settings as hypothesis_settings

from aitools.testing import ScriptedServer, registered
from tests.sign_tools import PaintSign, ReadSign
from tests.testapp.models import Brand

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

# Any other test joins the slow tier with the marker `slow`.
SLOW_PATHS = (
    "tests/browser/",
    "tests/demo/test_command.py",
    "tests/packaging/",
    "tests/services/",
)
# These download a model, call the programs of gettext, and take seconds to load a whole site.
SLOW_FIXTURES = {"local_model", "extracted", "example_site"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.nodeid.startswith(SLOW_PATHS) or SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker("slow")
    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    items[:] = filter(applies, items)


def applies(item):
    if item.get_closest_marker("postgresql") and connection.vendor != "postgresql":
        return False
    only_on = item.get_closest_marker("django_cms")
    return not only_on or cms.__version__.startswith(f"{only_on.args[0]}.")


def pytest_collection_finish():
    # What is imported by now stays, so the garbage collector need not walk it again and again.
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI a skipped test is a failure: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def database_for_every_test(db):
    """The CMS looks up its apphooks in whichever test of a process first resolves an address."""


@pytest.fixture(autouse=True)
def empty_caches():
    cache.clear()
    # A transactional test flushes the database, and the content types come back with new ids.
    for versionable in apps.get_app_config("djangocms_versioning").cms_extension.versionables:
        vars(versionable).pop("content_types", None)


@pytest.fixture
def configure(settings):
    """configure(MAX_STEPS=2) changes keys of the AITOOLS setting for one test."""

    def change(**values):
        settings.AITOOLS = {**settings.AITOOLS, **values}

    return change


@pytest.fixture
def make_user(db):
    """make_user("ann", "cms.change_page") is a staff member with the password "pw"."""

    def make(name, *permissions, **fields):
        user = get_user_model().objects.create_user(
            name, password="pw", **{"is_staff": True, **fields}
        )
        for permission in permissions:
            app, codename = permission.split(".")
            user.user_permissions.add(
                Permission.objects.get(content_type__app_label=app, codename=codename)
            )
        return user

    return make


@pytest.fixture
def superuser(make_user):
    return make_user("root", is_superuser=True)


@pytest.fixture
def model(configure):
    """A scripted model as the default provider. A request that breaks the API fails the test."""
    with ScriptedServer() as server:
        configure(PROVIDERS={"default": server.provider_settings()})
        yield server
    assert server.violations == []


@pytest.fixture
def painter(make_user):
    """May chat, and is offered the tools of a sign that reads "Open at 9 on Monday"."""
    Brand.objects.create(name="Open at 9 on Monday")
    PaintSign.cleared.clear()
    with registered(ReadSign), registered(PaintSign):
        yield make_user("painter", "aitools.use_chat", "testapp.change_brand")
