"""`from tests.demo.site import example_site` gives a test the example site."""

import pytest
from cms.models import Page
from cms.utils.apphook_reload import reload_urlconf

from demo import settings as demo_settings
from demo.content import load_site


@pytest.fixture
def example_site(db, settings, tmp_path):
    for name in ("CMS_TEMPLATES", "LANGUAGES", "META_SITE_PROTOCOL", "META_USE_SITES"):
        setattr(settings, name, getattr(demo_settings, name))
    settings.MEDIA_ROOT = tmp_path / "media"
    load_site()
    yield
    # The blog's addresses would outlive its page.
    Page.objects.update(application_urls=None)
    reload_urlconf()
