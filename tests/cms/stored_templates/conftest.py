import pytest

from tests.cms.stored_templates.sources import ALL_RIGHTS, store


@pytest.fixture
def editor(make_user):
    """Here the user of the tools works on templates, and has no right on pages."""
    return make_user("designer", "aitools.use_chat", *ALL_RIGHTS)


@pytest.fixture
def landing(db):
    return store("Landing")


@pytest.fixture
def offer(build, landing):
    """A live page at /en/offer/ with the stored template."""
    return build.page("Offer", "<p>Half price</p>", template=landing.path)
