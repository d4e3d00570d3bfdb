"""The plugins of a version as a tree of blocks, and the texts in them."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from cms.models import CMSPlugin, Placeholder
from django.utils.text import capfirst

from aitools.cms.content import plugin_fields
from aitools.cms.text import bodies


@dataclass(frozen=True)
class Path:
    """A field of the document itself, or of the block at an address."""

    field: str
    block: str = ""

    def __str__(self) -> str:
        return self.block if self.field == "body" else f"{self.block}/{self.field}".lstrip("/")


@dataclass(frozen=True)
class TextUnit:
    path: Path
    label: str
    """As the admin form calls the field."""
    format: Literal["text", "html"]
    value: str
    is_editable: bool = True
    """False for words that visitors see but no tool can change, as in the rows of an inline."""


@dataclass(eq=False)
class Block:
    plugin: CMSPlugin
    """As its own model, with its placeholder."""
    address: str = ""
    """Such as "content:3": the slot, and the block's number among all of that slot's, in order."""
    parent: "Block | None" = None
    children: "list[Block]" = field(default_factory=list)
    identity: str = ""
    """The same in a new draft, and when other blocks come and go. No two in a tree share one."""

    @property
    def type(self) -> str:
        return self.plugin.plugin_type

    @property
    def slot(self) -> str:
        return self.plugin.placeholder.slot

    @property
    def is_installed(self) -> bool:
        return self.type in plugin_fields.installed_types()

    @property
    def is_text(self) -> bool:
        return bodies.is_text(self.plugin)

    @property
    def name(self) -> str:
        return str(self.plugin.get_plugin_name()) if self.is_installed else self.type

    @property
    def stamp(self) -> str:
        """A copy of a version keeps the time when a plugin was made, if the plugin has a model."""
        if self.plugin._meta.concrete_model is CMSPlugin:
            return self.type
        return f"{self.type}@{self.plugin.creation_date.timestamp():.6f}"

    @cached_property
    def values(self) -> dict[str, Any]:
        """By the names in the plugin's form."""
        fields = plugin_fields.fields_of(self.type)
        values = {name: each.read(self.plugin) for name, each in fields.items()}
        if self.is_text:
            values["body"] = bodies.read_body(self.plugin, [each.plugin for each in self.children])
        return values

    @cached_property
    def inline_rows(self) -> dict[str, list[Any]]:
        """By the name of their model."""
        return {
            model._meta.model_name: list(model._default_manager.filter(**{key: self.plugin.pk}))
            for model, key in plugin_fields.inlines_of(self.type)
            if self.plugin.pk
        }

    @cached_property
    def state(self) -> list[Any]:
        """All that is stored of it, also what its form does not show. The same in every copy."""
        if self.is_text or not self.is_installed:
            return [self.type, self.values]
        rows = [
            [stored_values(row, without=[key]) for row in self.inline_rows[model._meta.model_name]]
            for model, key in plugin_fields.inlines_of(self.type)
        ]
        inherited = [each.name for each in CMSPlugin._meta.fields]
        return [self.type, stored_values(self.plugin, without=inherited), rows]

    def subtree(self) -> "list[Block]":
        """Itself and all inside it, in reading order."""
        return [self, *(each for child in self.children for each in child.subtree())]

    def nested_state(self) -> list[Any]:
        return [self.state, [child.nested_state() for child in self.children]]

    def texts(self) -> Iterator[TextUnit]:
        yield from self._units("text", "html")
        for name, rows in self.inline_rows.items():
            for number, row in enumerate(rows, 1):
                for column, role in plugin_fields.inline_text_fields(type(row)).items():
                    path = Path(f"{name}_set.{number}.{column}", self.address)
                    label = str(capfirst(row._meta.verbose_name))
                    if value := getattr(row, column):
                        yield TextUnit(path, label, _format(role), value, is_editable=False)

    def links(self) -> Iterator[TextUnit]:
        """The addresses that its fields hold."""
        return self._units("address")

    def _units(self, *roles: str) -> Iterator[TextUnit]:
        for name, each in plugin_fields.text_fields_of(self.type).items():
            value = self.values[name] if name in self.values else each.read(self.plugin)
            if each.role in roles and value and isinstance(value, str):
                path = Path(name, self.address)
                yield TextUnit(path, str(each.label), _format(each.role), value, each.is_editable)


Tree = dict[str, Block]
"""By address, in reading order."""


def read_plugins(placeholders: Iterable[Placeholder]) -> dict[tuple[int, str], list[CMSPlugin]]:
    """By placeholder and language, in order, with one query for each model."""
    by_id = {placeholder.pk: placeholder for placeholder in placeholders}
    types, by_model = plugin_fields.installed_types(), defaultdict(list)
    rows = CMSPlugin.objects.filter(placeholder__in=by_id)
    for row in rows:
        model = types[row.plugin_type].model if row.plugin_type in types else CMSPlugin
        by_model[model._meta.concrete_model].append(row)
    plugins = by_model.pop(CMSPlugin, [])
    for model, own in by_model.items():
        plugins += model._base_manager.filter(pk__in=[row.pk for row in own])
    found = defaultdict(list)
    for plugin in sorted(plugins, key=lambda each: each.position):
        if plugin.plugin_type in types:
            # As the CMS does, since many types are proxies of one model.
            plugin.__class__ = types[plugin.plugin_type].model
        plugin.placeholder = by_id[plugin.placeholder_id]
        found[plugin.placeholder_id, plugin.language].append(plugin)
    return found


def build_tree(slots: Iterable[list[CMSPlugin]]) -> Tree:
    """From each slot's plugins. Addresses do not use `position`, whose gaps a new draft closes."""
    tree: Tree = {}
    for plugins in slots:
        blocks = {plugin.pk: Block(plugin) for plugin in plugins}
        for block in blocks.values():
            if parent := blocks.get(block.plugin.parent_id):
                block.parent = parent
                parent.children.append(block)
        roots = (block for block in blocks.values() if not block.plugin.parent_id)
        for number, block in enumerate((each for root in roots for each in root.subtree()), 1):
            block.address = f"{block.slot}:{number}"
            tree[block.address] = block
    _identify(tree)
    return tree


def digest(value: Any) -> str:
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def stored_values(row: Any, without: Collection[str] = ()) -> dict[str, Any]:
    """Related rows are their ids, because renaming one changes no version that points to it."""
    fields = [*row._meta.concrete_fields, *row._meta.many_to_many]
    own = (f for f in fields if f.editable and not f.primary_key and f.name not in without)
    values = {each: each.value_from_object(row) for each in own}
    return {
        f.name: [r.pk for r in value] if f.many_to_many else value for f, value in values.items()
    }


def _identify(tree: Tree) -> None:
    """A block whose stamp is not its own is known by all that comes before it, and its twins."""
    counts, ahead = Counter(block.stamp for block in tree.values()), ""
    for block in tree.values():
        ahead = digest([ahead, block.stamp, block.address, block.parent and block.parent.address])
        is_unique = counts[block.stamp] == 1 and block.stamp != block.type
        block.identity = block.stamp if is_unique else f"{ahead}/{counts[block.stamp]}"


def _format(role: str) -> Literal["text", "html"]:
    return "html" if role == "html" else "text"
