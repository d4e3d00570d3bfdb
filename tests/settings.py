"""The example site's apps with small templates. TEST_DATABASE_URL chooses the database."""

import os
import tempfile
from pathlib import Path

import dj_database_url

from demo import settings as demo

TESTS_DIR = Path(__file__).resolve().parent

SECRET_KEY = "tests"
ALLOWED_HOSTS = ["testserver", "127.0.0.1", "localhost"]
ROOT_URLCONF = "tests.urls"
SITE_ID = 1
INSTALLED_APPS = [*demo.INSTALLED_APPS, "tests.testapp", "tests.pluginapp"]
MIDDLEWARE = demo.MIDDLEWARE
TEMPLATES = [{**demo.TEMPLATES[0], "DIRS": [TESTS_DIR / "templates", demo.BASE_DIR / "templates"]}]
AUTHENTICATION_BACKENDS = demo.AUTHENTICATION_BACKENDS
SILENCED_SYSTEM_CHECKS = [*demo.SILENCED_SYSTEM_CHECKS, "aitools_cms.W001"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
ANONYMOUS_USER_NAME = None
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("de", "German"), ("fr", "French")]
TIME_ZONE = "UTC"
STATIC_URL = "/static/"
MEDIA_URL = "/media/"
X_FRAME_OPTIONS = "SAMEORIGIN"
CMS_TEMPLATES = [("tests/page.html", "Page"), ("tests/two_slots.html", "Two slots")]
CMS_LEGACY_STYLE = False
CMS_ENABLE_UPDATE_CHECK = False

if url := os.environ.get("TEST_DATABASE_URL"):
    DATABASES = {"default": dj_database_url.parse(url)}
else:
    # A file, because runs in other threads need connections of their own.
    name = Path(tempfile.gettempdir(), f"aitools-tests-{os.getpid()}.sqlite3")
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": ":memory:",
            "TEST": {"NAME": str(name)},
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 20,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF",
            },
        }
    }

# No provider, so that no test can reach the one in the environment.
AITOOLS = {"PROVIDERS": {}, "RUNNER": "inline", "MESSAGES_PER_MINUTE": 10_000}
