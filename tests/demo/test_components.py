"""The example site's components, pictures and posts, as visitors and the editor meet them."""

import lxml.html
import pytest
from cms.models import PageContent
from cms.toolbar.utils import get_object_edit_url, get_object_preview_url
from django.contrib.auth.models import User
from django.urls import reverse
from djangocms_frontend.models import FrontendUIItem
from djangocms_stories.models import PostContent
from djangocms_versioning.models import Version
from filer.models import Image

PHONE = "030 23125 100"


@pytest.fixture
def editor(example_site, client):
    client.force_login(user := User.objects.get(username="editor"))
    return user


def read(client, address):
    response = client.get(address, follow=True)
    assert response.status_code == 200, address
    return lxml.html.fromstring(response.content.decode())


def draft_of(content, user):
    return Version.objects.get_for_content(content).copy(user).content


def test_what_visitors_see(example_site, client):
    assert read(client, "/en/").xpath("//a[. = 'Get a quote']/@href") == ["/en/contact/"]
    for address in ("/en/services/kitchens/", "/de/leistungen/kuechen/"):
        [page] = read(client, address).xpath("//main")
        assert page.xpath(f".//h2[contains(., '{PHONE}')]")
        assert page.xpath(f".//a[contains(., '{PHONE}')]/@href") == ["tel:+493023125100"]
        assert len(page.xpath(".//details[summary and .//p]")) == 3
        assert (len(page.xpath(".//img")), len(page.xpath(".//img[@alt != '']"))) == (4, 3)
    assert len(read(client, "/en/blog/").xpath("//article")) == 3
    assert len(read(client, "/de/blog/").xpath("//article")) == 2
    post = read(client, "/en/blog/how-to-oil-a-table/").xpath("string(//article)")
    assert "untill" in post
    assert PHONE in post


def test_saving_a_component_untouched_in_the_admin_changes_nothing(editor, client):
    draft = draft_of(PageContent.objects.get(title="Kitchens"), editor)
    components = FrontendUIItem.objects.filter(placeholder__in=draft.placeholders.all())
    kinds = {(each.plugin_type, "external_link" in str(each.config)): each for each in components}
    assert len(kinds) == 12
    for component in kinds.values():
        address = reverse("admin:cms_placeholder_edit_plugin", args=[component.pk])
        [form] = read(client, address).forms
        # Where a browser posts nothing, lxml posts "on" and "False".
        for field in form.xpath(".//input[@type='radio' and @value=''] | .//*[@name='create']"):
            field.drop_tree()
        posted = {}
        for name, value in form.form_values():
            posted.setdefault(name, []).append(value)
        client.post(address, posted)
        saved = components.get(pk=component.pk)
        assert saved.changed_date > component.changed_date, component.plugin_type
        assert (saved.config, saved.tag_type) == (component.config, component.tag_type)


def test_the_editor_may_work_on_posts_and_pictures_by_hand(editor, client):
    draft = draft_of(PostContent.objects.get(title="How to oil a table"), editor)
    assert "untill" in read(client, get_object_edit_url(draft)).xpath("string(//article)")
    Version.objects.get_for_content(draft).check_publish(editor)
    blog = PageContent.objects.get(page__reverse_id="blog", language="en")
    assert read(client, get_object_preview_url(blog)).xpath("//article")
    picture = Image.objects.get(original_filename="pantry.png")
    for address in (
        reverse("admin:djangocms_stories_post_change", args=[draft.post_id]),
        picture.get_admin_change_url(),
    ):
        assert read(client, address).xpath("//*[@name='_save']"), address
    assert (
        "pantry"
        in read(client, picture.folder.get_admin_directory_listing_url_path()).text_content()
    )
