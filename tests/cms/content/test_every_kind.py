"""Everything that works from the content model, on each kind and on each sort of plugin."""

import json

import pytest
from cms.api import add_plugin
from django.contrib.auth.models import Permission

from aitools.builtin.similarity.sources import get_sources
from aitools.cms.api import Document
from tests.cms import components
from tests.cms.site import slot, states, version

LINK = {"external_link": "https://example.com/"}
PLUGINS = {
    # Its type, the field with the words, and how those are stored.
    "text": ("TextPlugin", "body", "<p>{}</p>", {}),
    "heading": ("Heading", "heading", "{}", {"heading_level": "h2"}),
    "button": ("TextLink", "name", "{}", {"link": LINK, "link_type": "btn"}),
    "quote": ("Blockquote", "quote_content", "<p>{}</p>", {}),
    "link": ("LinkPlugin", "name", "{}", {"link": LINK}),
    "plain": ("NoticePlugin", "headline", "{}", {"css_class": "Möbel"}),
    "long": ("NoticePlugin", "details", "First line\n{}", {"headline": "Notice"}),
    "html": ("NoticePlugin", "small_print", "<p><em>{}</em></p>", {"headline": "Notice"}),
}
KINDS = ["page", "chunk", "post", "recipe"]
# Each plugin on a page, and each kind with a text and with a component.
CASES = [("page", name) for name in PLUGINS]
CASES += [(kind, name) for kind in KINDS[1:] for name in ("text", "button", "html")]


@pytest.fixture
def editor(make_user):
    user = make_user("editor", "aitools.use_chat")
    user.user_permissions.add(*Permission.objects.exclude(content_type__app_label="aitools"))
    return user


class Subject:
    """A live document "Workshop" with one block that says "Gute Möbel seit 1998"."""

    def __init__(self, kind, plugin, build):
        self.type, self.field, self.pattern, others = PLUGINS[plugin]
        make = getattr(components, kind, None)
        self.owner = (
            make(build, "Workshop", publish=False)
            if make
            else getattr(build, kind)("Workshop", publish=False)
        )
        values = {self.field: self.pattern.format("Gute Möbel seit 1998"), **others}
        if self.type.endswith("Plugin"):
            add_plugin(slot(self.owner), self.type, "en", **values)
        else:
            components.component(slot(self.owner), self.type, **values)
        build.publish(self.owner)
        self.kind, self.name = kind, f"{kind}:{self.owner.pk}"

    def block(self, state="draft", language="en"):
        return Document(version(self.owner, state, language).content).tree()["content:1"]

    def says(self, words, state="draft", language="en"):
        return self.block(state, language).values[self.field] == self.pattern.format(words)

    def edit_by_hand(self, words):
        plugin, value = self.block().plugin, self.pattern.format(words)
        getattr(plugin, "config", vars(plugin))[self.field] = value
        plugin.save()


@pytest.fixture(params=CASES, ids="-".join)
def subject(request, build):
    if request.param[0] == "post":
        request.getfixturevalue("blog")
    return Subject(*request.param, build)


def test_it_is_read_found_and_indexed(subject, call):
    [read] = call("get_resource_detail", resources=["Workshop"]).result["results"]
    [block] = read["blocks"]
    value = block["html"] if subject.field == "body" else block["fields"][subject.field]
    assert (read["kind"], value) == (subject.kind, subject.pattern.format("Gute Möbel seit 1998"))
    assert block["type"].startswith(subject.type) and "config" not in json.dumps(block)
    [row] = call("get_resources", query="MÖBEL 1998").result["results"]
    assert (row["kind"], row["id"]) == (subject.kind, subject.owner.pk)
    # These are in the stored JSON, but no visitor reads them.
    assert not any(call("get_resources", query=q).result["results"] for q in ("btn", "margin"))
    [entry] = get_sources()[f"{subject.kind}s"].read([subject.owner.pk])
    assert "Gute Möbel seit 1998" in entry.text


def test_it_is_edited_published_and_taken_back(subject, call, propose, approve, take_back):
    before = subject.block("published").values
    run = propose(("edit_resource", {"resource": subject.name, "find": "1998", "replace": "1989"}))
    [shown] = run.calls.get().get_preview()
    assert shown.after == subject.pattern.format("Gute Möbel seit 1989")
    [edit] = approve(run)
    assert subject.block().values == {**before, subject.field: shown.after}
    assert not call("get_resources", query="1998").result["results"]
    publish = edit.get_changes()[0].publish
    run = propose((publish["tool"], publish["arguments"]))
    difference, _notice = run.calls.get().get_preview()
    assert (difference.label, difference.before, difference.after) == (
        shown.label,
        shown.before,
        shown.after,
    )
    [published] = approve(run)
    assert subject.says("Gute Möbel seit 1989", "published")
    assert (take_back(published), take_back(edit)) == (None, None)
    assert subject.block("published").values == before
    assert "draft" not in states(subject.owner)


def test_a_colleagues_edit_stops_a_card_and_an_undo(subject, call, propose, approve, take_back):
    replaced = call("replace_text", find="Möbel", replace="Stühle")
    assert subject.says("Gute Stühle seit 1998") and replaced.result["replaced"] == 1
    run = propose(("edit_resource", {"resource": subject.name, "find": "Gute", "replace": "Neue"}))
    subject.edit_by_hand("Gute Tische")
    assert approve(run)[0].status == "conflict"
    assert "changed since" in take_back(replaced)
    assert subject.says("Gute Tische")
    assert call("get_resources", query="Tische").result["results"]


def test_it_is_translated_and_what_is_left_out_is_named(subject, call, take_back):
    arguments = {"resource": subject.name, "title": "Atelier"}
    left_out = call("translate_resource", **arguments, language="de")
    place = "content:1" if subject.field == "body" else f"content:1/{subject.field}"
    assert place in left_out.result["untranslated"]
    assert left_out.get_changes()[1].note == "Copied, not translated."
    value = subject.pattern.format("De bons meubles")
    text = {"html": value} if subject.field == "body" else {"fields": {subject.field: value}}
    made = call(
        "translate_resource", **arguments, language="fr", texts=[{"block": "content:1", **text}]
    )
    assert place not in made.result.get("untranslated", ())
    assert subject.says("De bons meubles", language="fr")
    assert (take_back(made), states(subject.owner, "fr")) == (None, [])
    assert states(subject.owner, "de") == ["draft"]


@pytest.mark.parametrize("kind", ["page", "post", "recipe"])
def test_one_is_created_from_nested_blocks_and_removed_again(kind, blog, call, take_back):
    item = {"type": "AccordionItem", "fields": {"accordion_item_header": "Why oak?"}}
    item["children"] = [{"type": "Text", "fields": {"body": "It lasts."}}]
    new = {
        "kind": kind,
        "title": "Oak",
        "content": "Hello.",
        "blocks": [{"type": "Accordion", "children": [item]}],
    }
    made = call("create_resource", resources=[new])
    assert all(
        words in made.get_changes()[0].after for words in ("Oak", "Hello.", "Why oak?", "It lasts.")
    )
    [read] = call("get_resource_detail", resources=["Oak"]).result["results"]
    nesting = [(each["type"], each.get("inside")) for each in read["blocks"][1:]]
    assert nesting == [
        ("AccordionPlugin", None),
        ("AccordionItemPlugin", "content:2"),
        ("TextPlugin", "content:3"),
    ]
    assert (read["kind"], read["state"], take_back(made)) == (kind, "draft", None)
    call("get_resource_detail", resources=["Oak"], expect="failed")
