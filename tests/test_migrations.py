"""The other tests build their tables from the models. This one applies the real migrations."""

import os
import subprocess
import sys
import uuid
from urllib.parse import urlsplit

import psycopg
import pytest

PROGRAM = """
import django
from django.core.management import call_command

django.setup()
from aitools.models import ToolRecord

call_command("migrate", verbosity=0)
assert ToolRecord.objects.filter(name="get_resources").exists()
call_command("makemigrations", "aitools", "aitools_cms", check_changes=True)
"""


@pytest.fixture
def empty_database():
    """The environment that leads a new process to it. On SQLite each process has its own."""
    if not (url := os.environ.get("TEST_DATABASE_URL")):
        yield {}
        return
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        yield {"TEST_DATABASE_URL": urlsplit(url)._replace(path=f"/{name}").geturl()}
        server.execute(f"DROP DATABASE {name}")


def test_the_migrations_apply_and_match_the_models(empty_database, settings):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=settings.TESTS_DIR.parent,
        env={**os.environ, **empty_database},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "No changes detected" in done.stdout
