"""Each type of djangocms-frontend and djangocms-link, against its own admin view."""

import io
import json

import lxml.html
import pytest
from cms.api import add_plugin
from cms.models import CMSPlugin
from cms.plugin_pool import plugin_pool
from django.core.files.base import ContentFile
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlencode
from filer.models import Image
from PIL import Image as Picture

from aitools.cms.api import Document
from aitools.cms.content.plugin_fields import text_fields_of
from tests.cms.components import component, landing
from tests.cms.site import slot, version, visit

TYPES = sorted(
    each.__name__
    for each in plugin_pool.get_all_plugins()
    if each.__module__.startswith(("djangocms_frontend", "djangocms_link"))
    # This one is only there to show what older versions have stored.
    and each.__name__ != "NavContainerPlugin"
)
LINK = {"link_0": "external_link", "link_1": "https://example.com/"}
ICON = {"library": "bootstrap-icons", "iconClass": "bi bi-star"}
PICKED = ICON | {"iconHtml": '<i class="bi bi-star"></i>'}


@pytest.fixture
def picture(db):
    data = io.BytesIO()
    Picture.new("RGB", (40, 30)).save(data, "PNG")
    return Image.objects.create(
        original_filename="oak.png", file=ContentFile(data.getvalue(), "oak.png")
    )


def post_form(client, url, **entered):
    """Posts the admin's form as a browser would. Returns the names of the fields it refuses."""
    page = lxml.html.fromstring(client.get(url).content)
    form = next(each for each in page.forms if each.get("id", "").endswith("_form"))
    posted = {}
    for name, value in form.form_values():
        posted.setdefault(name, []).append(value)
    # A browser posts "" for these, where lxml takes "on" and "False".
    radio, number = "@type='radio' and @checked and @value=''", "@type='number' and @value='False'"
    for empty in form.xpath(f".//input[{radio} or {number}]"):
        posted[empty.name] = ""
    answer = client.post(url, posted | entered)
    return list(answer.context["adminform"].form.errors) if "adminform" in answer.context else []


def stored(page):
    blocks = Document(version(page).content).tree().values()
    return [(each.state, each.parent and each.parent.address) for each in blocks]


@pytest.mark.parametrize("plugin_type", TYPES)
def test_it_is_stored_as_by_hand_and_renders(plugin_type, build, call, client, picture):
    page, admin = build.page("Page", publish=False), build.author
    parents = plugin_pool.get_plugin(plugin_type).parent_classes
    outer = parents and ("CollapsePlugin" if "CollapsePlugin" in parents else parents[0])
    parent = outer and component(slot(page), outer.removesuffix("Plugin"))
    place = {"placeholder_id": slot(page).pk, "plugin_language": "en", "cms_path": "/en/"}
    place |= (
        {"plugin_position": 2, "plugin_parent": parent.pk} if parent else {"plugin_position": 1}
    )
    query = urlencode({"plugin_type": plugin_type, **place})
    url = f"{reverse('admin:cms_placeholder_add_plugin')}?{query}"
    client.force_login(admin)
    with transaction.atomic():
        by_hand, fields = {}, {}
        # Whatever the form asks for is what a person must fill.
        for name in post_form(client, url):
            if name == "link" or plugin_type == "LinkPlugin":
                by_hand, fields = by_hand | LINK, fields | {"link": LINK["link_1"]}
            elif name == "icon":
                by_hand["icon"], fields["icon"] = json.dumps(PICKED), ICON
            elif name == "__all__":
                by_hand["picture"] = fields["picture"] = picture.pk
            else:
                by_hand[name] = fields[name] = picture.pk if "image" in name else "oak"
        assert not by_hand or post_form(client, url, **by_hand) == []
        expected = stored(page)
        transaction.set_rollback(True)
    where = {"resource": "Page", "user": admin, "inside": "content:1" if parent else ""}
    block = call("add_plugin", **where, type=plugin_type, fields=fields).result["block"]
    assert stored(page) == expected != []

    # One of its words changes, and nothing else does.
    words = [name for name, each in text_fields_of(plugin_type).items() if each.role != "address"]
    if name := next((each for each in words if "." not in each), None):
        values = Document(version(page).content).tree()[block].values
        call("change_plugin", resource="Page", user=admin, block=block, fields={name: "Elm"})
        assert Document(version(page).content).tree()[block].values == {**values, name: "Elm"}
    add_plugin(slot(page), "TextPlugin", "en", body="The end.")
    call("publish_resource", resources=["Page"], user=admin)
    assert "The end." in visit("/en/page/")


def test_a_landing_page_is_read_whole_in_one_short_result(build, call):
    page = landing(build)
    made = call("get_resource_detail", resources=["Kitchens"])
    [read] = made.result["results"]
    assert len(read["blocks"]) == CMSPlugin.objects.count() == 30
    assert len(made.result_json) <= 4500
    assert read["blocks"][3]["fields"]["name"] == "Get a quote"
    texts = Document(version(page, "published").content).texts()
    assert all(unit.value in made.result_json for unit in texts)


def test_cards_have_the_forms_labels_and_the_names_of_choices(build, call, picture, take_back):
    page, pricing = landing(build), build.page("Pricing")
    fields = {"name": "Ask for a price", "link_context": "Danger"}
    fields["link"] = {"internal_link": f"cms.page:{pricing.pk}"}
    before = Document(version(page, "published").content).fingerprint
    made = call(
        "change_plugin", resource="Kitchens", block="content:4", fields=fields, user=build.author
    )
    assert sorted((c.label.rpartition(": ")[2], c.before, c.after) for c in made.get_changes()) == [
        ("Context", "", "Danger"),
        ("Display name", "Get a quote", "Ask for a price"),
        ("Link", "https://example.com/", "Pricing (/en/pricing/)"),
    ]
    added = call(
        "add_plugin",
        resource="Kitchens",
        type="Image",
        fields={"picture": picture.pk},
        user=build.author,
    )
    assert "oak.png" in added.get_changes()[0].after and "{" not in added.get_changes()[0].after
    assert [take_back(each, build.author) for each in (added, made)] == [None, None]
    assert Document.load(page, "en").fingerprint == before


def test_cards_name_an_icon_and_the_side_and_size_of_a_margin(build, call):
    landing(build)
    fields = {"icon_left": ICON, "margin_y": "mb-3"}
    made = call(
        "change_plugin", resource="Kitchens", block="content:4", fields=fields, user=build.author
    )
    assert {c.after for c in made.get_changes()} == {"bi bi-star (bootstrap-icons)", "Bottom, * 1"}
