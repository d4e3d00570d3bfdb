"""Where in a page or chunk a plugin is, and which types the CMS's structure board allows there."""

from dataclasses import dataclass
from typing import Any

from cms.models import CMSPlugin, Placeholder
from cms.plugin_pool import plugin_pool
from django.utils.translation import gettext as _

from aitools import ToolContext, ToolError
from aitools.cms.content import lookup
from aitools.cms.content.documents import Document
from aitools.cms.content.texts import is_text
from aitools.cms.plugins.descriptions import brief

MAX_LISTED = 40


def find_document(arguments: dict[str, Any], context: ToolContext) -> Document:
    """The page or chunk that the arguments name, if the user may edit it."""
    resource, chunk = arguments.get("resource"), arguments.get("chunk")
    if bool(resource) == bool(chunk):
        raise ToolError(_("Give either resource or chunk: the one that holds the plugin."))
    find = lookup.find_page if resource else lookup.find_chunk
    document = find(resource or chunk or "", context, arguments.get("language"))
    document.require_editable(context)
    return document


def find_plugin(document: Document, address: str) -> CMSPlugin:
    if plugin := document.plugins.get(address.strip()):
        return plugin
    blocks = {key: brief(plugin) for key, plugin in list(document.plugins.items())[:MAX_LISTED]}
    raise ToolError(_("There is no block “%s”.") % address[:60], blocks=blocks)


def parent_of(document: Document, plugin: CMSPlugin) -> CMSPlugin | None:
    return next((each for each in document.plugins.values() if each.pk == plugin.parent_id), None)


def subtree(document: Document, root: CMSPlugin) -> list[CMSPlugin]:
    """The plugin and all inside it, in reading order."""
    found = {root.pk: root}
    for plugin in document.plugins.values():
        if plugin.parent_id in found:
            found[plugin.pk] = plugin
    return list(found.values())


def require_detachable(document: Document, plugin: CMSPlugin) -> None:
    parent = parent_of(document, plugin)
    if parent and is_text(parent):
        raise ToolError(_("This plugin is part of a text. Only the text editor can take it out."))


@dataclass(frozen=True)
class Place:
    """In a slot, maybe inside a plugin, and before a plugin or else at the end."""

    document: Document
    slot: str
    parent: CMSPlugin | None = None
    before: CMSPlugin | None = None

    @classmethod
    def find(cls, document: Document, arguments: dict[str, Any], slot: str = "") -> "Place":
        """`slot` applies if the arguments name none."""
        parent = find_plugin(document, arguments["inside"]) if arguments.get("inside") else None
        before = find_plugin(document, arguments["before"]) if arguments.get("before") else None
        if before and parent and before.parent_id != parent.pk:
            raise ToolError(_("before is not in that block. Give only one of before and inside."))
        if neighbour := before or parent:
            slot = neighbour.placeholder.slot
        if neighbour and arguments.get("slot") not in (None, "", slot):
            raise ToolError(_("That block is in another slot. Leave out slot."))
        slot = document.find_slot(arguments.get("slot") or slot or document.main_slot)
        return cls(document, slot, parent_of(document, before) if before else parent, before)

    @classmethod
    def of(cls, document: Document, plugin: CMSPlugin) -> "Place":
        slot, parent = plugin.placeholder.slot, parent_of(document, plugin)
        following = document.plugins.get(f"{slot}:{subtree(document, plugin)[-1].position + 1}")
        is_sibling = following and following.parent_id == plugin.parent_id
        return cls(document, slot, parent, following if is_sibling else None)

    def __str__(self) -> str:
        parts = [self.slot]
        if self.parent:
            parts.append(_("inside %s") % brief(self.parent))
        parts.append(_("before %s") % brief(self.before) if self.before else _("at the end"))
        return ", ".join(parts)

    @property
    def placeholder(self) -> Placeholder:
        """Unsaved if the slot is newer than this version, which is then not a draft yet."""
        document = self.document
        return document.placeholders.get(self.slot) or Placeholder(
            slot=self.slot, source=document.content
        )

    @property
    def position(self) -> int:
        if self.before:
            return self.before.position
        if self.parent:
            return subtree(self.document, self.parent)[-1].position + 1
        if self.placeholder.pk is None:
            return 1
        return self.placeholder.get_next_plugin_position(self.document.language, None, "last")

    def allowed_types(self) -> list[str]:
        content = self.document.content
        if self.parent is None:
            classes = plugin_pool.get_all_plugins(self.slot, content, root_plugin=True)
        else:
            holder = self.parent.get_plugin_class()
            if not holder.allow_children or holder.disable_child_plugins:
                return []
            names = holder.get_child_classes(self.slot, content, instance=self.parent)
            classes = map(plugin_pool.get_plugin, names)
        return sorted(each.__name__ for each in classes if not each.system)

    def find_type(self, name: str) -> str:
        """The allowed type with this class name or label. “Link” also finds LinkPlugin."""
        allowed, wanted = self.allowed_types(), name.strip().casefold()
        if name in allowed:
            return name
        for each in allowed:
            names = (each, each.removesuffix("Plugin"), str(plugin_pool.get_plugin(each).name))
            if wanted in map(str.casefold, names):
                return each
        raise ToolError(_("That type is not allowed there."), types=allowed[:100])

    def new_plugin(self, plugin_type: str) -> CMSPlugin:
        return CMSPlugin(
            plugin_type=plugin_type,
            placeholder=self.placeholder,
            parent=self.parent,
            position=self.position,
            language=self.document.language,
        )
