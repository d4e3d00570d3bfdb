import pytest

from tests.cms.site import CREATE, EDIT, PUBLISH, Builder


@pytest.fixture
def build(make_user):
    """Makes pages and chunks by hand, as a colleague of the user under test."""
    return Builder(make_user("colleague", is_superuser=True))


@pytest.fixture
def editor(make_user):
    return make_user("editor", "aitools.use_chat", *EDIT, *CREATE, *PUBLISH)


@pytest.fixture
def about(build):
    return build.page("About us", "<h1>About us</h1><p>We are 12&nbsp;people.</p>")
