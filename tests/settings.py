"""The example site's apps with small templates. TEST_DATABASE_URL chooses the database."""

import os
import tempfile
from pathlib import Path

import dj_database_url

from aitools.oauth.settings import OAUTH2_PROVIDER  # noqa: F401
from demo import settings as demo

TESTS_DIR = Path(__file__).resolve().parent
# Removed when the process ends.
_scratch = tempfile.TemporaryDirectory(prefix="aitools-tests-", ignore_cleanup_errors=True)

SECRET_KEY = "tests"
ALLOWED_HOSTS = ["testserver", "127.0.0.1", "localhost"]
ROOT_URLCONF = "tests.urls"
SITE_ID = 1
OTHER_COMPONENTS = "alert badge carousel collapse content icon listgroup media navigation tabs"
INSTALLED_APPS = [
    *demo.INSTALLED_APPS,
    *(f"djangocms_frontend.contrib.{name}" for name in OTHER_COMPONENTS.split()),
    "oauth2_provider",
    "tests.testapp",
    "tests.pluginapp",
    "tests.recipes",
]
# Each test's rollback would lose the apphooks' revision, and so every test would reload the URLs.
MIDDLEWARE = [name for name in demo.MIDDLEWARE if "ApphookReload" not in name]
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
MEDIA_ROOT = f"{_scratch.name}/media"
X_FRAME_OPTIONS = "SAMEORIGIN"
CMS_TEMPLATES = [("tests/page.html", "Page"), ("tests/two_slots.html", "Two slots")]
# django CMS 5.0.0 asks for this before it makes its tables.
CMS_CONFIRM_VERSION4 = True
META_SITE_PROTOCOL, META_USE_SITES = demo.META_SITE_PROTOCOL, demo.META_USE_SITES
DJANGOCMS_VERSIONING_ALLOW_DELETING_VERSIONS = True
CMS_LEGACY_STYLE = False
CMS_ENABLE_UPDATE_CHECK = False

if url := os.environ.get("TEST_DATABASE_URL"):
    DATABASES = {"default": dj_database_url.parse(url)}
else:
    # A file, because runs in other threads need connections of their own.
    # NAME too: Stories connects as it starts, and Django never closes a database in memory.
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": f"{_scratch.name}/site.sqlite3",
            "TEST": {"NAME": f"{_scratch.name}/test.sqlite3"},
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 20,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF",
            },
        }
    }

# No provider, so that no test can reach the one in the environment.
AITOOLS = {"PROVIDERS": {}, "RUNNER": "inline", "MESSAGES_PER_MINUTE": 10_000}
