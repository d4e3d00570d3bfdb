"""Where in a document a block is, and which types the CMS's structure board allows there."""

from dataclasses import dataclass
from itertools import chain

from cms.exceptions import PluginLimitReached
from cms.models import CMSPlugin, Placeholder
from cms.plugin_pool import plugin_pool
from cms.utils.plugins import has_reached_plugin_limit
from django.utils.translation import gettext as _

from aitools import ToolError
from aitools.cms.compat.versions import plugins_for_slot
from aitools.cms.content.blocks import Block
from aitools.cms.content.descriptions import brief
from aitools.cms.content.differences import following, place_in_words
from aitools.cms.content.documents import Document
from aitools.cms.content.plugin_fields import installed_types
from aitools.cms.editing.edits import Placement

MAX_LISTED = 40


def find_block(document: Document, address: str) -> Block:
    if block := document.tree().get(address.strip()):
        return block
    listed = list(document.tree().values())[:MAX_LISTED]
    blocks = {block.address: brief(block) for block in listed}
    raise ToolError(_("There is no block “%s”.") % address[:60], blocks=blocks)


@dataclass(frozen=True)
class Place:
    """In a slot, maybe inside a block, and before a block or else at the end."""

    document: Document
    slot: str
    parent: Block | None = None
    before: Block | None = None

    @classmethod
    def find(cls, document: Document, given: Placement, slot: str = "") -> "Place":
        """`slot` applies if the placement names none."""
        parent = find_block(document, given.inside) if given.inside else None
        before = find_block(document, given.before) if given.before else None
        if before and parent and before.parent is not parent:
            raise ToolError(_("before is not in that block. Give only one of before and inside."))
        if neighbour := before or parent:
            slot = neighbour.slot
        if neighbour and given.slot not in ("", slot):
            raise ToolError(_("That block is in another slot. Leave out slot."))
        slot = document.find_slot(given.slot or slot)
        return cls(document, slot, before.parent if before else parent, before)

    @classmethod
    def of(cls, document: Document, block: Block) -> "Place":
        return cls(document, block.slot, block.parent, following(document, block))

    def __str__(self) -> str:
        return place_in_words(self.slot, self.parent, self.before)

    @property
    def basis(self) -> str:
        """Tells it from a place that only reads the same."""
        return " ".join(block.identity for block in (self.parent, self.before) if block)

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
            return self.before.plugin.position
        if self.parent:
            return self.parent.subtree()[-1].plugin.position + 1
        if self.placeholder.pk is None:
            return 1
        return self.placeholder.get_next_plugin_position(self.document.language, None, "last")

    def allowed_types(self) -> list[str]:
        content = self.document.content
        # The CMS caches these answers by row, and so takes none that is unsaved.
        saved = content if content.pk else None
        if self.parent is None:
            in_slot = plugins_for_slot(self.slot, content)
            classes = [
                each for each in in_slot if not each.requires_parent_plugin(self.slot, saved)
            ]
        elif not self.parent.is_installed:
            return []
        else:
            holder, parent = self.parent.plugin.get_plugin_class(), self.parent.plugin
            if not holder.allow_children or holder.disable_child_plugins:
                return []
            names = holder.get_child_classes(
                self.slot, saved, instance=parent if parent.pk else None
            )
            classes = [plugin_pool.get_plugin(name) for name in names]
        return sorted(each.__name__ for each in classes if not each.system)

    def find_type(self, name: str) -> str:
        """The type of that name among those that are allowed here."""
        allowed = self.allowed_types()
        if found := _type_named(name, allowed):
            return found
        raise ToolError(_("That type is not allowed there."), types=allowed[:100])

    def find_any_type(self, name: str) -> str:
        """Also one that only goes inside another."""
        return _type_named(name, [*self.allowed_types(), *installed_types()]) or self.find_type(
            name
        )

    def require_room(self, plugin_type: str) -> None:
        """Raise ToolError if the slot has reached a limit of CMS_PLACEHOLDER_CONF."""
        document = self.document
        if self.placeholder.pk:
            template = getattr(document.content, "get_template", str)() or None
            try:
                has_reached_plugin_limit(self.placeholder, plugin_type, document.language, template)
            except PluginLimitReached as error:
                raise ToolError(error) from None

    def new_plugin(self, plugin_type: str, model: type[CMSPlugin] = CMSPlugin) -> CMSPlugin:
        return model(
            plugin_type=plugin_type,
            placeholder=self.placeholder,
            parent=self.parent and self.parent.plugin,
            position=self.position,
            language=self.document.language,
        )


def _type_named(name: str, types: list[str]) -> str | None:
    """By its class name or its label. “Link” finds LinkPlugin, and “Button” “Link / Button”."""
    wanted = name.strip().casefold()
    labels = {each: str(plugin_pool.get_plugin(each).name).casefold() for each in types}
    by_class = (each for each in types if each.casefold() in (wanted, f"{wanted}plugin"))
    by_label = (each for each in types if wanted in (labels[each], *labels[each].split(" / ")))
    return name if name in types else next(chain(by_class, by_label), None)
