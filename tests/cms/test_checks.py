import pytest
from django.apps import apps

from aitools.cms import checks


def ids(check):
    return [message.id for message in check()]


@pytest.mark.parametrize("missing", checks.REQUIRED_APPS)
def test_a_missing_app_is_named(missing, monkeypatch):
    assert not checks.check_required_apps()
    monkeypatch.setattr(apps, "is_installed", lambda name: name != missing)
    [error] = checks.check_required_apps()
    assert (error.id, missing in error.msg) == ("aitools_cms.E001", True)


def test_versioning_that_is_switched_off_is_an_error(settings):
    assert not checks.check_versioning_is_on()
    settings.VERSIONING_ALIAS_MODELS_ENABLED = False
    assert ids(checks.check_versioning_is_on) == ["aitools_cms.E002"]


@pytest.mark.parametrize(
    ("backend", "debug", "expected"),
    [
        ("locmem.LocMemCache", False, ["aitools_cms.W001"]),
        ("locmem.LocMemCache", True, []),
        ("db.DatabaseCache", False, []),
    ],
)
def test_a_cache_per_process_is_warned_of_in_production(backend, debug, expected, settings):
    settings.DEBUG = debug
    settings.CACHES = {"default": {"BACKEND": f"django.core.cache.backends.{backend}"}}
    assert ids(checks.check_cache_is_shared) == expected
