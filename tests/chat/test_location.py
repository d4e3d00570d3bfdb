import pytest
from cms.api import create_page
from cms.models import PageContent, PagePermission
from cms.toolbar.utils import get_object_edit_url
from django.contrib.auth.models import Group

from aitools.chat.location import Location, find_location
from aitools.chat.location import locate as locate_signal


@pytest.fixture
def locate(rf):
    def locate(user, url):
        request = rf.get("/")
        request.user = user
        return find_location(request, url)

    return locate


def test_an_admin_object_is_named_only_to_those_who_may_see_it(locate, make_user):
    group = Group.objects.create(name="Editors")
    url = f"/de/admin/auth/group/{group.pk}/change/"
    found = locate(make_user("ann", "auth.view_group"), url)
    assert (found.target, found.label) == (f"auth.group:{group.pk}", "Group: Editors")
    assert (found.url_after({found.target}), found.url_after({"cms.page:1"})) == (url, "")
    assert locate(make_user("bob"), url) == Location()


def test_a_page_is_named_only_to_those_who_may_see_it(locate, make_user, superuser, settings):
    settings.CMS_PERMISSION = True
    page = create_page("Gehälter", "tests/page.html", "de", created_by=superuser)
    PagePermission.objects.create(page=page, user=superuser, can_view=True)
    content = PageContent.admin_manager.get(page=page)
    outsider = make_user("ann")
    for url in get_object_edit_url(content), f"/en/admin/cms/pagecontent/{content.pk}/change/":
        found = locate(superuser, url)
        assert (found.target, found.language) == (f"cms.page:{page.pk}", "de")
        assert locate(outsider, url) == Location(url=url)


def test_a_sites_own_receiver_is_heard_in_the_cms_editor(locate, superuser):
    def locate_article(**kwargs):
        return Location(target="news.article:1")

    locate_signal.connect(locate_article)
    try:
        found = locate(superuser, "/en/admin/cms/placeholder/object/999/edit/1/")
    finally:
        locate_signal.disconnect(locate_article)
    assert found.target == "news.article:1"


@pytest.mark.parametrize(
    "url",
    [
        "",
        "//example.com/en/",
        "/en/%00/",
        "/en/no-such-page/",
        "/en/admin/auth/group/x/change/",
        "/en/admin/cms/pagecontent/x/change/",
        f"/en/admin/cms/placeholder/object/{10**30}/edit/{10**30}/",
    ],
)
def test_other_addresses_name_nothing(locate, superuser, url):
    assert not locate(superuser, url).target
