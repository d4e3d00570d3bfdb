import io

import pytest
from cms.models import PagePermission
from django.core.files.base import ContentFile
from filer.models import Image
from PIL import Image as Pillow


@pytest.fixture
def audit(call):
    """audit("broken_links") gives the rows of all its pages."""

    def rows(check, **arguments):
        found, offset = [], 0
        while offset is not None:
            result = call("audit_site", check=check, offset=offset, **arguments).result
            found, offset = found + result["results"], result.get("next_offset")
        assert result["count"] == len(found)
        return found

    return rows


@pytest.fixture
def picture(db):
    def make(name, alt=None):
        Pillow.new("RGB", (8, 8)).save(data := io.BytesIO(), "PNG")
        file = ContentFile(data.getvalue(), name)
        return Image.objects.create(file=file, original_filename=name, default_alt_text=alt)

    return make


@pytest.fixture
def hide(settings, make_user):
    """hide(page) closes it to all but the board."""

    def close(page):
        settings.CMS_PERMISSION = True
        PagePermission.objects.create(page=page, user=make_user("board"), can_view=True)
        return page

    return close
