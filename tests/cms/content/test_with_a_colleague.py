"""Seeded runs that mix the assistant's cards, approvals and undos with a colleague's work by hand.

COLLEAGUE_RUNS=200 makes it long. The checks read the database directly and not through the content
model. Each block is followed by a secret number in a column that the tools never look at.
"""

import json
import os
import random
import warnings

import pytest
from cms.api import add_plugin
from cms.models import CMSPlugin
from django.db.models import F
from djangocms_text.models import Text

from aitools import api
from aitools.calls import path
from aitools.calls.approval import Decision, decide_calls
from aitools.calls.caller import Caller
from aitools.models import Call
from tests.cms.site import slot, states, version

STEPS = 40
WORDS = ["Sold out", "Sold out", "Oak", "Ash and oak", "Open"]


@pytest.fixture
def editor(make_user):
    return make_user("editor", is_superuser=True)


class Site:
    def __init__(self, build, editor, seed):
        self.build, self.editor, self.random = build, editor, random.Random(seed)
        self.page = build.page("Page", publish=False)
        self.waiting, self.done, self.numbers = [], [], iter(range(1, 10**6))
        for _ in range(4):
            self.add()
        build.publish(self.page)

    def blocks(self, state=None):
        """The words, number and parent's number of each block, in order. A row has no words."""
        state = state or ("draft" if version(self.page) else "published")
        found, numbers = [], {None: None}
        for row in slot(self.page, state).cmsplugin_set.order_by("position"):
            plugin = row.get_bound_plugin()
            number = numbers[row.pk] = (
                getattr(plugin, "rte", None) if hasattr(plugin, "body") else "row"
            )
            found.append((getattr(plugin, "body", ""), number, numbers[row.parent_id]))
        return found

    # The colleague.

    def draft(self):
        with warnings.catch_warnings(action="ignore"):
            self.build.edit(self.page)
        return list(slot(self.page).cmsplugin_set.order_by("position"))

    def close_gaps(self):
        for number, row in enumerate(self.draft(), 1):
            CMSPlugin.objects.filter(pk=row.pk).update(position=number)
        return self.draft()

    def add(self):
        self.close_gaps()
        body, number = f"<p>{self.random.choice(WORDS)}</p>", f"n{next(self.numbers)}"
        position = self.random.choice(["first-child", "last-child"])
        add_plugin(slot(self.page), "TextPlugin", "en", position, body=body, rte=number)

    def edit(self):
        if texts := [row for row in self.draft() if row.plugin_type == "TextPlugin"]:
            text = self.random.choice(texts).get_bound_plugin()
            text.body = f"<p>{self.random.choice(WORDS)}</p>"
            text.save()

    def delete(self):
        if len(rows := self.close_gaps()) > 2:
            slot(self.page).delete_plugin(self.random.choice(rows))

    def move(self):
        if rows := [row for row in self.close_gaps() if row.plugin_type == "TextPlugin"]:
            slot(self.page).move_plugin(self.random.choice(rows), 1)

    def nest(self):
        if rows := [row for row in self.close_gaps() if row.plugin_type == "TextPlugin"]:
            column = add_plugin(slot(self.page), "ColumnPlugin", "en")
            slot(self.page).move_plugin(self.random.choice(rows), column.position, None, column)

    def leave_gap(self):
        for row in reversed(self.draft()[1:]):
            CMSPlugin.objects.filter(pk=row.pk).update(position=F("position") + 1)

    def archive(self):
        if draft := version(self.page):
            draft.archive(self.build.author)

    def publish(self):
        if version(self.page):
            self.build.publish(self.page)

    # The assistant.

    def propose(self):
        blocks, pick = self.blocks(), self.random.choice
        index = self.random.randrange(len(blocks) or 1)
        block, words = f"content:{index + 1}", pick(WORDS)
        tool, arguments = pick(
            [
                ("edit_resource", {"block": block, "content": words}),
                ("edit_resource", {"block": block, "content": words}),
                ("edit_resource", {"append": words}),
                ("remove_plugin", {"blocks": [block]}),
                ("move_plugin", {"block": block, "before": "content:1"}),
                ("replace_text", {"find": "Sold out", "replace": "Open"}),
                ("publish_resource", {"resources": ["Page"]}),
            ]
        )
        if tool not in ("replace_text", "publish_resource"):
            arguments["resource"] = "Page"
        caller = Caller(user=self.editor, chosen=[tool])
        call = path.propose(caller.new_call(tool), json.dumps(arguments), caller)
        assert "reference" not in call.result_json
        if call.status == "waiting":
            self.waiting.append(
                (call, caller, blocks, blocks[index] if "content:" in str(arguments) else None)
            )

    def approve(self):
        if not self.waiting:
            return self.propose()
        call, caller, shown, meant = self.waiting.pop(self.random.randrange(len(self.waiting)))
        before, live = self.blocks(), self.blocks("published")
        [call] = decide_calls([Decision(call.pk, approve=True)], self.editor)
        path.perform(call, caller)
        after = self.blocks()
        assert call.status in ("succeeded", "conflict"), call.result
        if call.status == "conflict":
            assert (after, self.blocks("published")) == (before, live)
            return None
        if call.tool_name == "publish_resource":
            # Only the numbers, which no visitor sees, may differ from when the card was made.
            assert visible(self.blocks("published")) == visible(shown)
        else:
            assert self.blocks("published") == live
            self.check_against_card(call, before, after, meant)
        self.number_new_blocks()
        self.done.append((call, before, self.blocks()))
        return None

    def check_against_card(self, call, before, after, meant):
        card = [each for each in call.get_preview() if each.before != each.after]
        gone, new = [b for b in before if b not in after], [b for b in after if b not in before]
        if call.tool_name in ("edit_resource", "replace_text"):
            assert sorted(words for words, *_ in gone) == sorted(c.before for c in card if c.before)
            assert sorted(words for words, *_ in new) == sorted(c.after for c in card)
        elif call.tool_name == "remove_plugin":
            assert new == [] and all(words in card[0].before for words, *_ in gone)
        else:
            assert sorted(words for words, *_ in before) == sorted(words for words, *_ in after)
        if meant and meant[1] != "row":
            touched = [after[0]] if call.tool_name == "move_plugin" and not gone else gone
            assert call.tool_name == "move_plugin" or [number for _, number, _ in touched] == [
                meant[1]
            ]

    def number_new_blocks(self):
        for state in {"draft", "published"} & set(states(self.page)):
            for text in Text.objects.filter(placeholder=slot(self.page, state), rte=""):
                Text.objects.filter(pk=text.pk).update(rte=f"n{next(self.numbers)}")

    def undo(self):
        if not self.done:
            return self.approve()
        call, was, left = self.done.pop(self.random.randrange(len(self.done)))
        before, live, versions = self.blocks(), self.blocks("published"), len(states(self.page))
        undone = api.undo(call, user=self.editor)
        after = self.blocks()
        assert undone.status in ("succeeded", "conflict"), undone.result
        assert len(states(self.page)) >= versions
        assert len(words_of(after)) == sum(bool(words) for words, *_ in after), "doubled"
        if undone.status == "conflict":
            assert (after, self.blocks("published")) == (before, live)
        elif call.tool_name == "publish_resource":
            assert visible(live) == visible(left)
        else:
            assert self.blocks("published") == live
            # Only words that this very call left may go, and only those that it took may return.
            assert words_of(before) - words_of(after) <= words_of(left) - words_of(was)
            assert words_of(after) - words_of(before) <= words_of(was) - words_of(left)
        return None


def words_of(blocks):
    return {(words, number) for words, number, _parent in blocks if words}


def visible(blocks):
    return [(words, parent is not None) for words, _number, parent in blocks]


@pytest.mark.timeout(3000)
@pytest.mark.parametrize("seed", range(int(os.environ.get("COLLEAGUE_RUNS", 4))))
def test_the_promises_hold_after_each_step(seed, build, editor):
    site = Site(build, editor, seed)
    by_hand = [site.add, site.edit, site.edit, site.delete, site.move, site.nest, site.leave_gap]
    by_hand += [site.archive, site.publish]
    for _ in range(STEPS):
        site.random.choice([*by_hand, *[site.propose, site.approve, site.approve, site.undo] * 4])()
    assert Call.objects.filter(is_write=True, status="succeeded").exists()
