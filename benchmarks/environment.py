"""The site that benchmarks run on: the tests' settings, with a database of its own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.conf import settings
from django.test.utils import setup_databases, teardown_databases


@contextmanager
def django_site() -> Iterator[None]:
    """An empty site that is dropped afterwards. TEST_DATABASE_URL chooses the database."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    # As in the tests, the tables are built from the models, which saves twenty seconds.
    settings.DATABASES["default"]["TEST"]["MIGRATE"] = False
    databases = setup_databases(verbosity=0, interactive=False, serialized_aliases=set())
    try:
        yield
    finally:
        teardown_databases(databases, verbosity=0)
