"""Tool classes that between them use everything that the admin can show."""

from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError

from aitools import Change, Conflict, Tool, ToolError
from aitools.tools.base import Suggestion


class Greet(Tool):
    name = "greet"
    description = "Greets a visitor."
    prompt = "Greet someone."
    read_only = True
    parameters = {
        "type": "object",
        "properties": {
            "name": {"type": "string", "description": "Whom to greet."},
            "times": {"type": "integer", "minimum": 1},
            "tags": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["name"],
    }
    config_schema = {
        "type": "object",
        "properties": {
            "greeting": {
                "type": "string",
                "default": "Hello",
                "description": "A <b>first</b> word.",
            },
            "footer": {"type": "string", "format": "textarea", "title": "Closing lines"},
            "loud": {"type": "boolean", "default": False},
            "limit": {"type": "integer", "minimum": 1, "default": 5},
            "ratio": {"type": "number"},
            "tone": {"oneOf": [{"const": 1, "title": "Warm"}, {"const": 2, "title": "Formal"}]},
            "days": {"type": "array", "items": {"enum": ["mon", "tue", "wed"]}},
            "hosts": {"type": "array", "items": {"type": "string"}},
            "key": {"type": "string", "format": "secret"},
            "headers": {
                "type": "array",
                "items": {
                    "type": "object",
                    "properties": {"name": {"type": "string"}, "weight": {"type": "integer"}},
                    "required": ["name"],
                },
            },
            "source": {"type": "string", "readOnly": True},
        },
    }

    def clean_config(self):
        if self.config["greeting"] == "Go away":
            raise ValidationError({"greeting": "That is no greeting."})

    def run(self, arguments, context):
        return {"text": f"{self.config['greeting']} {arguments['name']}"}


class RenameGroup(Tool):
    name = "rename_group"
    description = "Renames a group of users."
    permissions = ["auth.change_group"]
    parameters = {
        "type": "object",
        "properties": {"old": {"type": "string"}, "new": {"type": "string"}},
        "required": ["old", "new"],
    }

    def preview(self, arguments, context):
        group = Group.objects.filter(name=arguments["old"]).first()
        if group is None:
            raise ToolError("There is no such group.")
        return Change(
            label=f"Group {group.name}",
            target=group,
            before=group.name,
            after=arguments["new"],
            url=f"/en/admin/auth/group/{group.pk}/change/",
            live=True,
        )

    def run(self, arguments, context):
        context.record(self.preview(arguments, context))
        Group.objects.filter(name=arguments["old"]).update(name=arguments["new"])
        return {"renamed": arguments["new"]}

    def undo(self, changes, context):
        for change in changes:
            if not Group.objects.filter(name=change.after).exists():
                raise Conflict("The group has been renamed since.")
            self.run({"old": change.after, "new": change.before}, context)

    def clear_caches(self, changes):
        pass


class Shelf(Tool):
    """Its columns depend on the table, and it brings a companion."""

    name = "shelf"
    description = "Reads a table."
    read_only = True
    columns = {"books": ["title", "year"], "films": ["title", "director"]}

    def __init__(self, config=None):
        super().__init__(config)
        self.permissions = ["auth.view_group"] if self.config.get("table") == "films" else []
        self.read_only = not self.config.get("writes")

    @classmethod
    def get_config_schema(cls, config):
        properties = {
            "table": {"enum": list(cls.columns)},
            "note": {"type": "string"},
            "writes": {"type": "boolean", "default": False},
        }
        if config.get("table") in cls.columns:
            properties["columns"] = {
                "type": "array",
                "items": {"enum": cls.columns[config["table"]]},
            }
            properties["sorted"] = {"type": "boolean", "default": True}
        return {"type": "object", "properties": properties, "required": ["table"]}

    def companions(self):
        return [
            Suggestion(name=f"change_{self.config['table']}", config=self.config | {"writes": True})
        ]

    def run(self, arguments, context):
        return []


class NeedsExtra(Tool):
    name = "needs_extra"
    read_only = True
    requires = {"a_module_that_is_not_there": "django-aitools[example]"}

    def run(self, arguments, context):
        return None
