import json
import random
from datetime import UTC, datetime

import pytest
from cms.api import add_plugin
from cms.models import CMSPlugin
from cms.signals import post_placeholder_operation, pre_placeholder_operation
from cms.test_utils.util.context_managers import override_placeholder_conf
from django.contrib.admin.models import LogEntry
from django.core.cache import cache

from tests.cms.plugins.trees import LINK, layout, plugins
from tests.cms.site import bodies, slot, states, texts, visit
from tests.pluginapp.models import Offer, Product

ABOUT = {"resource": "About us"}


class TestListing:
    def types(self, call, **arguments):
        result = call("get_plugin_types", **arguments).result
        return {each["type"]: each.get("fields") for each in result["results"]}

    def test_names_come_first_and_the_fields_of_one_type_on_request(self, call, about, bike):
        Product.objects.create(name="Prototype", for_sale=False)
        types = self.types(call, **ABOUT)
        assert set(types) >= {"Alias", "LinkPlugin", "OfferPlugin", "RowPlugin", "TextPlugin"}
        assert "ColumnPlugin" not in types
        assert set(types.values()) == {None}
        offer = self.types(call, **ABOUT, type="offer")["OfferPlugin"]
        assert offer["headline"] == {
            "label": "Headline",
            "type": "text",
            "required": True,
            "max_length": 20,
            "help": "Shown in bold.",
        }
        assert offer["size"]["choices"] == {"s": "Small", "l": "Large"}
        assert offer["product"]["choices"] == {str(bike.pk): "Bike"}
        assert offer["options"]["type"] == "any JSON"
        assert "internal_note" not in offer
        assert (
            "external_link" in self.types(call, **ABOUT, type="Link")["LinkPlugin"]["link"]["type"]
        )
        assert states(about) == ["published"]

    def test_an_autocomplete_does_not_give_its_choices_away(self, call, about, build):
        build.chunk("Secret banner")
        assert "Secret" not in json.dumps(self.types(call, **ABOUT, type="alias"))

    @pytest.mark.django_cms("5.1")
    def test_a_plugins_allowed_slots_hold(self, call, shop):
        assert "RowPlugin" not in self.types(call, resource="Shop", slot="sidebar")
        move = {"resource": "Shop", "block": "content:2", "slot": "sidebar"}
        assert "not allowed there" in call("move_plugin", **move, expect="failed").result["error"]

    def test_slots_parents_and_rights_narrow_the_list(self, call, shop, make_user):
        assert set(self.types(call, resource="Shop", inside="content:2")) == {"ColumnPlugin"}
        with override_placeholder_conf({"content": {"plugins": ["LinkPlugin"]}}):
            assert set(self.types(call, resource="Shop")) == {"LinkPlugin"}
        writer = make_user("writer", "cms.change_page", "djangocms_text.add_text")
        assert set(self.types(call, resource="Shop", user=writer)) == {"TextPlugin"}


class TestAdding:
    def test_a_link_goes_to_a_draft_and_shows_once_published(self, call, about, build):
        team = build.page("Team")
        link = {"internal_link": f"cms.page:{team.pk}", "anchor": "#jobs"}
        fields = {"name": "Jobs", "link": link, "attributes": {"rel": "help"}}
        made = call("add_plugin", **ABOUT, type="Link", fields=fields, before="content:1")
        assert made.result["block"] == "content:1"
        assert "Link: Team (/en/team/#jobs)" in made.get_changes()[0].after
        assert "Jobs" not in visit("/en/about-us/")
        build.publish(about)
        assert '<a href="/en/team/#jobs" rel="help">Jobs</a><h1>' in " ".join(
            visit("/en/about-us/").split()
        ).replace("> <", "><")

    def test_a_chunk_is_placed_by_name(self, call, about, build):
        build.chunk("Banner", "<p>Half price</p>")
        assert "Half price" not in visit("/en/about-us/")
        call("add_plugin", **ABOUT, type="Alias", fields={"alias": "banner"})
        call("publish_resource", resources=["About us"])
        assert "Half price" in visit("/en/about-us/")

    @pytest.mark.parametrize("clear_cache", [True, False])
    def test_clear_cache_takes_effect_when_a_chunk_is_published_by_hand(
        self, clear_cache, call, about, build, set_config, committing
    ):
        banner = build.chunk("Banner", "<p>Half price</p>")
        build.place(banner, about)
        set_config("add_plugin", clear_cache=clear_cache)
        assert "Partner" not in visit("/en/about-us/")
        call("add_plugin", chunk="Banner", type="LinkPlugin", fields=LINK)
        with committing():
            build.publish(banner)
        assert ("Partner" in visit("/en/about-us/")) == clear_cache
        cache.clear()
        assert "Partner" in visit("/en/about-us/")

    def test_every_kind_of_field_is_saved(self, call, about, bike):
        fields = {
            "headline": 2027,
            "size": "l",
            "product": bike.pk,
            "extras": [bike.pk],
            "options": {"colours": ["red"], "stock": None},
            "ends": "2027-03-01 12:30",
        }
        call("add_plugin", **ABOUT, type="Offer", fields=fields)
        offer = Offer.objects.get()
        assert (offer.headline, offer.size, offer.product, offer.framed) == (
            "2027",
            "l",
            bike,
            True,
        )
        assert (list(offer.extras.all()), offer.options) == ([bike], fields["options"])
        assert offer.ends == datetime(2027, 3, 1, 12, 30, tzinfo=UTC)

    def test_the_card_shows_what_will_be_stored(self, propose, approve, about):
        fields = {"body": "<p>Hi</p><script>alert(1)</script>"}
        run = propose(("add_plugin", {**ABOUT, "type": "Text", "fields": fields}))
        [change] = run.calls.get().preview
        assert change["after"] == "<p>Hi</p>"
        assert "<script>" in change["note"]
        assert states(about) == ["published"]
        [done] = approve(run)
        assert done.changes[0]["after"] == change["after"]
        assert bodies(about)[1] == "<p>Hi</p>"

    def test_the_cms_hears_of_it_and_it_is_logged(self, call, about, editor):
        heard = []

        def listen(signal, operation, token, **kwargs):
            heard.append((signal, operation, token))

        for signal in (pre_placeholder_operation, post_placeholder_operation):
            signal.connect(listen)
        call("add_plugin", **ABOUT, type="Link", fields=LINK)
        token = heard[0][2]
        assert heard == [
            (pre_placeholder_operation, "add_plugin", token),
            (post_placeholder_operation, "add_plugin", token),
        ]
        messages = LogEntry.objects.filter(user=editor).values_list("change_message", flat=True)
        assert "Added Plugin (through the AI assistant)" in messages

    @pytest.mark.parametrize(
        ("arguments", "reason"),
        [
            ({"type": "Marquee"}, "not allowed there"),
            ({"type": "Column"}, "not allowed there"),
            ({"inside": "content:1"}, "not allowed there"),
            ({"slot": "nowhere"}, "no such slot"),
            ({"before": "content:9"}, "no block"),
            ({"before": "content:1", "slot": "sidebar"}, "another slot"),
            ({"chunk": "Banner"}, "either resource or chunk"),
            ({"language": "de"}, "does not exist in that language"),
            ({"fields": {}}, "link: "),
            ({"fields": {**LINK, "colour": "red"}}, "colour: There is no such field"),
            ({"fields": {**LINK, "name": ["a"]}}, "single value"),
            ({"fields": {"link": "javascript:alert(1)"}}, "link: "),
            ({"fields": {"link": {"url": "https://example.com"}}}, "external_link"),
            ({"fields": {"link": {"internal_link": "cms.page:999999"}}}, "no such target"),
            ({"fields": {**LINK, "attributes": {"onclick": "x"}}}, "attributes: "),
            ({"fields": {**LINK, "attributes": ["x"]}}, "attributes: "),
            ({"type": "Alias", "fields": {"alias": "Nothing"}}, "no chunk"),
            (
                {"type": "Text", "fields": {"body": '<cms-plugin id="1"></cms-plugin>'}},
                "cms-plugin",
            ),
        ],
    )
    def test_bad_input_says_what_to_correct(self, call, about, arguments, reason):
        arguments = {**ABOUT, "type": "Link", "fields": LINK, **arguments}
        assert reason in call("add_plugin", expect="failed", **arguments).result["error"]
        assert states(about) == ["published"]

    def test_a_full_slot_takes_no_more(self, call, about):
        with override_placeholder_conf({"content": {"limits": {"global": 1}}}):
            made = call("add_plugin", **ABOUT, type="Link", fields=LINK, expect="failed")
        assert "maximum number" in made.result["error"]


class TestChanging:
    def test_other_fields_and_plugins_keep_their_values(self, call, shop, bike):
        before = layout(shop, "published")
        call("change_plugin", resource="Shop", block="content:4", fields={"headline": "Sale"})
        offer = plugins(shop)["content:4"]
        assert (offer.headline, offer.size, offer.product) == ("Sale", "l", bike)
        assert (offer.options, list(offer.extras.all())) == ({"stock": 3}, [bike])
        assert (offer.ends.hour, offer.internal_note) == (12, "Kept")
        assert layout(shop) == [line.replace("Spring", "Sale") for line in before]

    def test_a_link_inside_a_text_still_renders(self, call, build):
        page = build.page("About us", "<p>See LINK.</p>")
        build.embed_link(texts(page, "published")[0])
        call("change_plugin", **ABOUT, block="content:2", fields={"name": "our friend"})
        build.publish(page)
        assert 'href="https://example.com/partner">our friend</a>' in visit("/en/about-us/")
        for tool, arguments in [
            ("move_plugin", {"block": "content:2"}),
            ("remove_plugin", {"blocks": ["content:2"]}),
        ]:
            made = call(tool, **ABOUT, **arguments, expect="failed")
            assert "part of a text" in made.result["error"]

    @pytest.mark.parametrize(
        ("block", "fields", "reason"),
        [
            ("content:1", {"body": "x"}, "edit_resource"),
            ("content:4", {}, "Nothing would change"),
            ("content:4", {"internal_note": "x"}, "no such field"),
        ],
    )
    def test_bad_input_says_what_to_correct(self, call, shop, block, fields, reason):
        made = call("change_plugin", resource="Shop", block=block, fields=fields, expect="failed")
        assert reason in made.result["error"]
        assert states(shop) == ["published"]

    def test_two_changes_of_one_card_apply(self, propose, approve, shop):
        offer = {"resource": "Shop", "block": "content:4"}
        run = propose(
            ("change_plugin", {**offer, "fields": {"headline": "Sale"}}),
            ("change_plugin", {**offer, "fields": {"size": "s"}}),
        )
        assert [each.status for each in approve(run)] == ["succeeded"] * 2
        assert states(shop) == ["published", "draft"]

    def test_a_shifted_address_never_hits_another_plugin(self, propose, approve, about):
        for name in ("First", "Second"):
            link = {"external_link": "https://example.com/"}
            add_plugin(slot(about, "published"), "LinkPlugin", "en", name=name, link=link)
        run = propose(
            ("remove_plugin", {**ABOUT, "blocks": ["content:1"]}),
            ("change_plugin", {**ABOUT, "block": "content:2", "fields": {"link_target": "_blank"}}),
        )
        assert [each.status for each in approve(run)] == ["succeeded", "conflict"]
        assert [link.link_target for link in plugins(about).values()] == ["", ""]


class TestMovingAndRemoving:
    @pytest.mark.parametrize(
        ("arguments", "address", "expected"),
        [
            ({"block": "content:1"}, "content:5", "Row -Column --Spring Partner Intro | Aside"),
            (
                {"block": "content:2", "before": "content:1"},
                "content:1",
                "Row -Column --Spring Intro Partner | Aside",
            ),
            (
                {"block": "content:1", "inside": "content:3"},
                "content:4",
                "Row -Column --Spring --Intro Partner | Aside",
            ),
            (
                {"block": "content:4", "before": "content:5"},
                "content:4",
                "Intro Row -Column Spring Partner | Aside",
            ),
            (
                {"block": "content:4", "slot": "sidebar"},
                "sidebar:2",
                "Intro Row -Column Partner | Aside Spring",
            ),
            (
                {"block": "sidebar:1", "before": "content:4"},
                "content:4",
                "Intro Row -Column --Aside --Spring Partner",
            ),
        ],
    )
    def test_a_move_and_its_undo(self, call, take_back, shop, arguments, address, expected):
        moved = call("move_plugin", resource="Shop", **arguments)
        assert (" ".join(layout(shop)), moved.result["block"]) == (expected, address)
        assert take_back(moved) is None
        assert states(shop) == ["published", "archived"]

    @pytest.mark.parametrize(
        ("arguments", "reason"),
        [
            ({"block": "content:2", "inside": "content:3"}, "inside itself"),
            ({"block": "content:3", "before": "content:1"}, "not allowed there"),
            ({"block": "content:1", "before": "content:2"}, "there already"),
            ({"block": "content:5"}, "there already"),
        ],
    )
    def test_bad_moves_say_what_to_correct(self, call, shop, arguments, reason):
        made = call("move_plugin", resource="Shop", **arguments, expect="failed")
        assert reason in made.result["error"]

    def test_removing_takes_all_inside_and_undo_brings_it_back(self, call, take_back, shop, bike):
        plugins(shop, "published")["content:4"].condition_set.create(text="Members only")
        blocks = ["content:1", "content:4", "content:2", "content:5"]
        removed = call("remove_plugin", resource="Shop", blocks=blocks)
        assert layout(shop) == ["|", "Aside"]
        assert "Headline: Spring" in removed.changes[1]["before"]
        assert take_back(removed) is None
        assert states(shop) == ["published", "archived"]
        offer = plugins(shop, "archived")["content:4"]
        assert (offer.options, list(offer.extras.all())) == ({"stock": 3}, [bike])
        assert offer.condition_set.get().text == "Members only"

    def test_a_published_removal_comes_back_with_its_embedded_link(self, call, take_back, build):
        page = build.page("About us", "<p>See LINK.</p>", "<p>Bye</p>")
        build.embed_link(texts(page, "published")[0])
        removed = call("remove_plugin", **ABOUT, blocks=["content:1"])
        build.publish(page)
        assert take_back(removed) is None
        assert "our partner" not in visit("/en/about-us/")
        build.publish(page)
        assert "our partner</a>" in visit("/en/about-us/")
        assert bodies(page, "published")[1] == "<p>Bye</p>"


class TestUndo:
    def test_a_change_of_every_kind_of_field_is_taken_back(self, call, take_back, shop):
        fields = {"size": "s", "framed": False, "extras": [], "options": [1], "ends": None}
        fields["product"] = Product.objects.create(name="Helmet").pk
        offer = call("change_plugin", resource="Shop", block="content:4", fields=fields)
        fields = {"link": "mailto:info@example.com", "attributes": {"rel": "me"}}
        link = call("change_plugin", resource="Shop", block="content:5", fields=fields)
        added = call("add_plugin", resource="Shop", type="Column", inside="content:2")
        assert [take_back(each) for each in (added, link, offer)] == [None] * 3
        assert states(shop) == ["published", "archived"]

    @pytest.mark.parametrize("seed", range(3))
    def test_any_series_of_steps_is_taken_back_exactly(self, seed, call, take_back, shop, build):
        build.edit(shop)
        chance, done = random.Random(seed), []
        while len(done) < 10:
            blocks, before = list(plugins(shop)) or ["content:1"], layout(shop)
            block, other = chance.choice(blocks), chance.choice(blocks)
            place = chance.choice([{"before": other}, {"inside": other}, {"slot": "sidebar"}])
            link = {**LINK, "name": f"Link{len(done)}"}
            tool, arguments = chance.choice(
                [
                    ("add_plugin", {"type": "Link", "fields": link, **place}),
                    ("remove_plugin", {"blocks": [block]}),
                    *[("move_plugin", {"block": block, **place})] * 3,
                ]
            )
            made = call(tool, resource="Shop", **arguments, expect=None)
            if made.status == "succeeded":
                done.append((made, before))
            else:
                assert layout(shop) == before
        for made, before in reversed(done):
            assert take_back(made) is None
            assert layout(shop) == before

    def test_a_colleagues_other_work_stays(self, call, take_back, about, build):
        added = call("add_plugin", **ABOUT, type="Link", fields=LINK)
        build.edit(about, "<p>Theirs</p>")
        assert take_back(added) is None
        assert layout(about) == ["Theirs"]

    def test_refuses_if_the_plugin_was_changed_or_filled(self, call, take_back, about):
        link = call("add_plugin", **ABOUT, type="Link", fields=LINK)
        row = call("add_plugin", **ABOUT, type="RowPlugin")
        call("change_plugin", **ABOUT, block="content:2", fields={"name": "Other"})
        call("add_plugin", **ABOUT, type="Column", inside="content:3")
        assert "changed since" in take_back(link)
        assert "changed since" in take_back(row)
        assert len(plugins(about)) == 4

    def test_refuses_if_what_a_removed_plugin_showed_is_gone(self, call, take_back, build, bike):
        page = build.page("About us", publish=False)
        add_plugin(slot(page), "OfferPlugin", "en", headline="Sale", product=bike)
        removed = call("remove_plugin", **ABOUT, blocks=["content:1"])
        bike.delete()
        assert "product has been deleted" in take_back(removed)
        assert not CMSPlugin.objects.exists()
