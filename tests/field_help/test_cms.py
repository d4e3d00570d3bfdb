import json

import pytest
from django.contrib.auth import get_user_model
from djangocms_stories.models import PostContent

from aitools.models import HelpedField
from aitools.testing import say
from tests.cms.site import Builder, version
from tests.demo.site import example_site  # noqa: F401
from tests.field_help.forms import ask, change_url, filer_image, told


@pytest.fixture(autouse=True)
def switched_on(db):
    HelpedField.objects.update(enabled=True)


def test_the_description_is_written_from_the_draft_in_its_language(client, model, superuser):
    client.force_login(superuser)
    build = Builder(superuser)
    page = build.page("About", "<p>English words</p>")
    build.translation(page, "de", "Über uns", "<p>Wir sind <b>zwölf</b>.</p>", publish=False)
    url = change_url(version(page, "draft", "de").content)
    model.script(say("Zwölf Leute."))
    answer = ask(client, url, "meta_description", "Write the desc", title="Wir")
    assert answer["value"] == "Zwölf Leute."
    system, text = told(model)
    assert text == "Title: Wir\nWir sind zwölf."
    assert "Write in German (de).\nThe field holds at most 320" in system


def test_a_live_version_and_a_page_without_rights_get_no_help(client, model, superuser, make_user):
    build = Builder(superuser)
    page = build.page("About", "<p>Private words</p>")
    build.edit(page)
    stranger = make_user("ann", "aitools.use_chat")
    for user, state in [(superuser, "published"), (stranger, "draft")]:
        client.force_login(user)
        url = change_url(version(page, state).content)
        assert "aitools/field_help/" not in client.get(url).text
        assert "error" in ask(client, url, "meta_description", "Write the desc")
    assert model.requests == []


@pytest.mark.usefixtures("example_site")
def test_a_posts_abstract_is_rich_text(client, model):
    client.force_login(admin := get_user_model().objects.filter(is_superuser=True).first())
    live = PostContent.objects.filter(language="en").first()
    url, field = change_url(live.post) + "?language=en", "content__abstract"
    assert "error" in ask(client, url, field, "Write the abstract")
    live.versions.get().copy(admin)

    model.script(say("Oak & <ash>."))
    assert ask(client, url, field, "Write the abstract")["value"] == "<p>Oak &amp; &lt;ash&gt;.</p>"
    assert len(told(model)[1]) > 100

    source = {field: '<p>See <a href="/a">all our tables</a></p>'}
    model.script(*[say('<p><a href="/b">Tables</a></p>')] * 2, say("<p>Tables</p>"))
    assert "changed the markup" in ask(client, url, field, "Shorten", **source)["error"]
    assert "Links or formatting change" in ask(client, url, field, "Shorten", **source)["html"]

    model.script(say("```html\n<p>Oak.</p><p>Ash.</p>\n```"))
    answer = ask(client, url, field, "Fix", **{field: "<p>Oak.</p><p>Asch.</p>"})
    assert answer["value"] == "<p>Oak.</p><p>Ash.</p>"
    assert "Oak.\n" not in answer["html"], "Paragraphs are drawn apart, not as lines."


def test_an_alt_text_is_written_from_the_picture(client, model, superuser, configure):
    client.force_login(superuser)
    url = change_url(filer_image(superuser))
    assert "cannot see images" in ask(client, url, "default_alt_text", "Describe")["error"]
    configure(PROVIDERS={"default": model.provider_settings(IMAGES=True)})
    model.script(say("An oak table."))
    assert ask(client, url, "default_alt_text", "Describe")["value"] == "An oak table."
    assert "data:image/jpeg" in json.dumps(told(model)[1])
