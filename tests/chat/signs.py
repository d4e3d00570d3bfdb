"""Tools for the chat's tests that need no CMS. A sign is a Group, and its text is the name."""

import pytest
from django.contrib.auth.models import Group

from aitools import Change, Tool
from aitools.testing import registered


class Repaint(Tool):
    name = "repaint"
    permissions = ["auth.change_group"]
    activity_label = "Repainting…"
    done_label = "Repainted"
    parameters = {
        "type": "object",
        "properties": {"find": {"type": "string"}, "replace": {"type": "string", "maxLength": 20}},
        "required": ["find", "replace"],
    }

    def preview(self, arguments, context):
        return [
            Change(
                label=f"Sign {sign.pk}",
                target=sign,
                key=f"sign {sign.pk}",
                before=sign.name,
                after=sign.name.replace(arguments["find"], arguments["replace"]),
                live=True,
            )
            for sign in Group.objects.filter(name__contains=arguments["find"]).order_by("pk")
        ]

    def run(self, arguments, context):
        for change in self.preview(arguments, context):
            if context.is_selected(change.key):
                Group.objects.filter(name=change.before).update(name=change.after)
                context.record(change)
        return {"painted": len(context.changes)}

    def undo(self, changes, context):
        for change in changes:
            Group.objects.filter(name=change.after).update(name=change.before)
            context.record(Change(label=change.label, target=change.target, after=change.before))


class OrderPaint(Tool):
    """It has no preview, no labels and no undo."""

    name = "order_paint"
    permissions = ["auth.change_group"]
    parameters = {
        "type": "object",
        "properties": {"colour_name": {"type": "string"}, "express": {"type": "boolean"}},
    }

    def run(self, arguments, context):
        return {"ordered": arguments}


@pytest.fixture
def painter(make_user):
    """A user who may chat and use the two tools."""
    with registered(Repaint, is_default=True), registered(OrderPaint, is_default=True):
        yield make_user("painter", "aitools.use_chat", "auth.change_group")


def sign_texts():
    return list(Group.objects.order_by("pk").values_list("name", flat=True))
