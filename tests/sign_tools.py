"""Tools over a shop's sign, which is a Brand's name."""

from aitools import Change, Conflict, Tool, ToolError
from tests.testapp.models import Brand

TEXT = {"type": "string"}


def sign():
    return Brand.objects.get().name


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
        "properties": {"find": TEXT, "replace": TEXT},
        "required": ["find", "replace"],
    }
    cleared = []

    def preview(self, arguments, context):
        brand = Brand.objects.get()
        if arguments["find"] not in brand.name:
            raise ToolError("That is not on the sign.", text=brand.name)
        after = brand.name.replace(arguments["find"], arguments["replace"])
        return Change(label="Sign", target=brand, before=brand.name, after=after)

    def run(self, arguments, context):
        change = self.preview(arguments, context)
        Brand.objects.update(name=change.after)
        if arguments["replace"] == "crash":
            raise RuntimeError("the password is hunter2")
        context.record(change)
        return {"text": change.after}

    def undo(self, changes, context):
        [change] = changes
        if not Brand.objects.filter(name=change.after).update(name=change.before):
            raise Conflict("The sign has changed since.")
        context.record(Change(label="Sign", before=change.after, after=change.before))

    def clear_caches(self, changes):
        self.cleared.append(sign())


def paint(find, replace):
    return "paint_sign", {"find": find, "replace": replace}


READ = ("read_sign", {})
