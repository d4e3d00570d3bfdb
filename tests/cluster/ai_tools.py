"""Tools whose every effect can be counted afterwards."""

import time
from typing import Any

from django.dispatch import receiver

from aitools import Change, Tool, ToolContext, register_tools
from demo.data import DATA_DIR
from tests.cluster.models import Entry


class CountedWrite(Tool):
    """It lingers for `seconds` after its effect, which is when a crash does most harm."""

    parameters = {
        "type": "object",
        "properties": {"key": {"type": "string"}, "seconds": {"type": "number"}},
        "required": ["key"],
    }
    permissions = ["aitools.use_chat"]

    def preview(self, arguments: dict[str, Any], context: ToolContext) -> Change:
        return Change(label=self.name, after=arguments["key"])

    def run(self, arguments: dict[str, Any], context: ToolContext) -> Any:
        self.write(arguments["key"])
        context.record(self.preview(arguments, context))
        time.sleep(arguments.get("seconds", 0))
        return {"written": arguments["key"]}

    def write(self, key: str) -> None:
        raise NotImplementedError


class AddEntry(CountedWrite):
    name = "add_entry"
    description = "Adds a row to the database."

    def write(self, key: str) -> None:
        Entry(key=key).save()


class SendLetter(CountedWrite):
    name = "send_letter"
    description = "Adds a line to a file, where no rollback can follow."
    atomic = False

    def write(self, key: str) -> None:
        with (DATA_DIR / "letters").open("a") as letters:
            letters.write(f"{key}\n")


class ReadFiller(Tool):
    name = "read_filler"
    description = "Returns as many characters as it is asked for."
    parameters = {"type": "object", "properties": {"size": {"type": "integer"}}}
    read_only = True

    def run(self, arguments: dict[str, Any], context: ToolContext) -> Any:
        return "x" * arguments.get("size", 0)


TOOLS = [AddEntry, SendLetter, ReadFiller]


@receiver(register_tools)
def tools(sender: Any, **kwargs: Any) -> list[type[Tool]]:
    return TOOLS
