"""`from tests.demo.site import example_site` gives a test the example site."""

import pytest

from demo import settings as demo_settings
from demo.content import load_site


@pytest.fixture
def example_site(db, settings):
    settings.CMS_TEMPLATES = demo_settings.CMS_TEMPLATES
    settings.LANGUAGES = demo_settings.LANGUAGES
    load_site()
