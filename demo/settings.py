"""Settings of the example site. docs/how-to/example-site.md lists the variables that they read."""

import os
from pathlib import Path
from typing import Any

import dj_database_url

from demo.data import DATA_DIR, secret_key
from demo.local_model.state import PROVIDER

BASE_DIR = Path(__file__).resolve().parent.parent
SECRET_KEY = secret_key()
DEBUG = True
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
ROOT_URLCONF = "demo.urls"
SITE_ID = 1
INSTALLED_APPS = [
    "aitools",
    "aitools.cms",
    "djangocms_simple_admin_style",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.sites",
    "django.contrib.redirects",
    "cms",
    "menus",
    "treebeard",
    "sekizai",
    "parler",
    "djangocms_text",
    "easy_thumbnails",
    "filer",
    "djangocms_link",
    "djangocms_frontend",
    "djangocms_frontend.contrib.accordion",
    "djangocms_frontend.contrib.card",
    "djangocms_frontend.contrib.grid",
    "djangocms_frontend.contrib.image",
    "djangocms_frontend.contrib.jumbotron",
    "djangocms_frontend.contrib.link",
    "djangocms_frontend.contrib.utilities",
    "meta",
    "sortedm2m",
    "taggit",
    "djangocms_stories",
    "djangocms_alias",
    "djangocms_versioning",
    "guardian",
    "import_export",
    "demo",
]
MIDDLEWARE = [
    "cms.middleware.utils.ApphookReloadMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "cms.middleware.user.CurrentUserMiddleware",
    "cms.middleware.page.CurrentPageMiddleware",
    "cms.middleware.toolbar.ToolbarMiddleware",
    "cms.middleware.language.LanguageCookieMiddleware",
    "django.contrib.redirects.middleware.RedirectFallbackMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "sekizai.context_processors.sekizai",
                "cms.context_processors.cms_settings",
            ]
        },
    }
]
AUTHENTICATION_BACKENDS = [
    "django.contrib.auth.backends.ModelBackend",
    "guardian.backends.ObjectPermissionBackend",
]
ANONYMOUS_USER_NAME = None
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("de", "Deutsch")]
TIME_ZONE = "Europe/Berlin"
STATIC_URL = "/static/"
MEDIA_URL = "/media/"
MEDIA_ROOT = DATA_DIR / "media"
# Mails appear in the terminal.
EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"
X_FRAME_OPTIONS = "SAMEORIGIN"
# Without this, nobody can delete a page that has more than one version.
DJANGOCMS_VERSIONING_ALLOW_DELETING_VERSIONS = True
CMS_TEMPLATES = [
    ("base.html", "Standard"),
    ("home.html", "Home page"),
    ("landing.html", "Landing page"),
]
CMS_LEGACY_STYLE = False
CMS_ENABLE_UPDATE_CHECK = False
META_SITE_PROTOCOL = "http"
META_USE_SITES = True
# django CMS pins treebeard below 6, so its warning about 6 does not apply.
SILENCED_SYSTEM_CHECKS = ["treebeard.E001"]

DATABASES = {"default": dj_database_url.config(default=f"sqlite:///{DATA_DIR}/site.sqlite3")}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # Runs write from threads of their own. Without all three, some would find the file locked.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
    }

AITOOLS: dict[str, Any] = {
    "FILE_ROOTS": {"notes": {"STORAGE": "default", "ROOT": "notes"}},
    "EMBEDDINGS": {"MODEL": "Xenova/all-MiniLM-L6-v2"},
}
LOCAL_MODEL = not (os.environ.get("OPENAI_API_KEY") or os.environ.get("OPENAI_BASE_URL"))
if LOCAL_MODEL:
    AITOOLS["PROVIDERS"] = {"default": PROVIDER}

# Either cache is shared, so that a change made in one process is seen by the others.
if CELERY_BROKER_URL := os.environ.get("REDIS_URL", ""):
    AITOOLS["RUNNER"] = "celery"
    cache = {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": CELERY_BROKER_URL,
    }
else:
    cache = {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": str(DATA_DIR / "cache"),
    }
CACHES = {"default": cache}

# The widget polls, and a line for each request would bury the model's progress.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "loggers": {
        "django.server": {"handlers": ["console"], "level": "WARNING", "propagate": False},
    },
}
