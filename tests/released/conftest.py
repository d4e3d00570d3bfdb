import json

import pytest
from django.contrib.auth.models import User

from aitools.models import Call
from demo import settings as demo
from tests.released.database import DATA, upgraded_database


@pytest.fixture(scope="package")
def released_database(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), upgraded_database():
        yield


@pytest.fixture(autouse=True)
def released_site(released_database, db, settings, configure):
    settings.CMS_TEMPLATES = demo.CMS_TEMPLATES
    settings.LANGUAGES = demo.LANGUAGES
    configure(FILE_ROOTS=demo.AITOOLS["FILE_ROOTS"], EMBEDDINGS=demo.AITOOLS["EMBEDDINGS"])


@pytest.fixture
def editor():
    return User.objects.get(username="editor")


@pytest.fixture
def stored_call():
    """stored_call("Edited text") is the call of that case in make_data.py."""
    ids = json.loads((DATA / "calls.json").read_text())
    return lambda case: Call.objects.get(pk=ids[case])


@pytest.fixture
def committing(django_capture_on_commit_callbacks):
    return lambda: django_capture_on_commit_callbacks(execute=True)
