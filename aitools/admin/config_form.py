"""The form of a record's config. Its schema may depend on the values chosen in it."""

import hashlib
import json
from typing import Any

from django.utils.translation import gettext_lazy as _

from aitools.admin.schema_forms.generator import SchemaForm
from aitools.admin.schema_forms.introspection import Schema
from aitools.tools.base import Tool
from aitools.tools.schemas import plain

# Sent by forms.js, once for each option that the page shows.
REFRESH = "_refresh"
# A model decides its fields, which decide the writable ones: each round settles one such step.
MAX_ROUNDS = 4

CLEAR_CACHE = {
    "type": "boolean",
    "default": True,
    "title": _("Clear caches"),
    "description": _("After a change, clear the caches that it made stale."),
}


class ConfigForm(SchemaForm):
    def __init__(self, tool_class: type[Tool], stored: dict[str, Any], data: Any) -> None:
        self.tool_class, self.stored = tool_class, stored
        shown = data.getlist(REFRESH) if data and REFRESH in data else None
        config = stored if data is None else self._settle(data, shown)
        super().__init__(self._schema(config), None if shown else data, stored, "config")
        for name in self.fields.keys() & set(shown or ()):
            widget = self.fields[name].widget
            self.initial[name] = widget.value_from_datadict(data, {}, self.add_prefix(name))

    def config(self) -> dict[str, Any]:
        # An untouched option stays as it is stored: checkboxes, for one, would reorder a list.
        untouched = self.stored.keys() & self.fields.keys() - set(self.changed_data)
        return self._kept(self) | self.values() | {name: self.stored[name] for name in untouched}

    @property
    def is_dependent(self) -> bool:
        return self.tool_class.get_config_schema.__func__ is not Tool.get_config_schema.__func__  # type: ignore[attr-defined]

    def digests(self) -> str:
        """Tells forms.js which options a refresh has changed."""
        options = []
        for name, field in self.fields.items():
            definition = plain({name: self.properties[name], "required": field.required})
            options.append(
                {"name": name, "digest": hashlib.sha256(definition.encode()).hexdigest()}
            )
        return json.dumps(options)

    def _schema(self, config: dict[str, Any]) -> Schema:
        schema = self.tool_class.get_config_schema(config)
        if not self.tool_class.defines("clear_caches"):
            return schema
        return schema | {"properties": schema.get("properties", {}) | {"clear_cache": CLEAR_CACHE}}

    def _settle(self, data: Any, shown: list[str] | None) -> dict[str, Any]:
        """The posted config, read with the schema that it leads to."""
        config = self.stored
        for _round in range(MAX_ROUNDS):
            form = SchemaForm(self._schema(config), data, {}, "config")
            posted = {k: v for k, v in form.values().items() if shown is None or k in shown}
            previous, config = config, self._kept(form) | posted
            if config == previous:
                break
        return config

    def _kept(self, form: SchemaForm) -> dict[str, Any]:
        """The stored values of the options that are marked readOnly, and so have no field."""
        hidden = form.properties.keys() - form.fields.keys()
        return {name: value for name, value in self.stored.items() if name in hidden}
