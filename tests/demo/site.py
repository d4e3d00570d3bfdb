"""`from tests.demo.site import example_site` gives a test the example site."""

import pytest

from demo import settings as demo_settings
from demo.content import load_site


@pytest.fixture
def example_site(db, settings, tmp_path):
    settings.CMS_TEMPLATES = demo_settings.CMS_TEMPLATES
    settings.LANGUAGES = demo_settings.LANGUAGES
    settings.MEDIA_ROOT = tmp_path / "media"
    load_site()
