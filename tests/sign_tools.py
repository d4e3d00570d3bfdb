"""Tools over a shop's signs, each of which is a Brand's name."""

from aitools import Change, Conflict, Tool, ToolError
from tests.testapp.models import Brand

TEXT = {"type": "string"}


def sign():
    return Brand.objects.get().name


def signs():
    return list(Brand.objects.order_by("pk").values_list("name", flat=True))


class ReadSign(Tool):
    name = "read_sign"
    prompt = "Read the sign."
    read_only = True
    activity_label = "Reading the sign…"
    parameters = {"type": "object", "properties": {"query": TEXT, "times": {"type": "integer"}}}

    def run(self, arguments, context):
        return {"text": sign() * arguments.get("times", 1), **arguments}


class PaintSign(Tool):
    name = "paint_sign"
    prompt = "Replace words on the sign."
    permissions = ["testapp.change_brand"]
    parameters = {
        "type": "object",
        "properties": {"find": TEXT, "replace": {**TEXT, "maxLength": 20}},
        "required": ["find", "replace"],
    }
    cleared = []

    def preview(self, arguments, context):
        find, replace = arguments["find"], arguments["replace"]
        brands = [brand for brand in Brand.objects.order_by("pk") if find in brand.name]
        if not brands:
            raise ToolError("That is not on the sign.", text=signs()[0])
        return [
            Change(
                label="Sign" if len(brands) == 1 else f"Sign {number}",
                target=brand,
                key=f"sign {brand.pk}",
                before=brand.name,
                after=brand.name.replace(find, replace),
            )
            for number, brand in enumerate(brands, 1)
        ]

    def run(self, arguments, context):
        for change in self.preview(arguments, context):
            if context.is_selected(change.key):
                Brand.objects.filter(name=change.before).update(name=change.after)
                if arguments["replace"] == "crash":
                    raise RuntimeError("the password is hunter2")
                context.record(change)
        return {"text": change.after}

    def undo(self, changes, context):
        for change in changes:
            if not Brand.objects.filter(name=change.after).update(name=change.before):
                raise Conflict("The sign has changed since.")
            context.record(Change(label=change.label, before=change.after, after=change.before))

    def clear_caches(self, changes):
        self.cleared.append(signs()[0])


class OrderPaint(Tool):
    """It has no preview, no labels and no undo."""

    name = "order_paint"
    permissions = ["testapp.change_brand"]
    parameters = {
        "type": "object",
        "properties": {"colour_name": TEXT, "express": {"type": "boolean"}},
    }

    def run(self, arguments, context):
        return {"ordered": arguments}


def paint(find, replace):
    return "paint_sign", {"find": find, "replace": replace}


READ = ("read_sign", {})
