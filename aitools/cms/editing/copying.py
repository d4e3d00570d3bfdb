"""Plans the blocks of a new page or post as those of another, with changes."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from aitools import Conflict, ToolContext, ToolError
from aitools.cms.content import descriptions
from aitools.cms.content.blocks import Block
from aitools.cms.content.documents import Document
from aitools.cms.editing import creation, writing
from aitools.cms.editing.attached_documents import text_fields
from aitools.cms.editing.edits import MAX_NEW_BLOCKS, AddBlock, Edit, RemoveBlock, SetFields
from aitools.cms.editing.places import find_block
from aitools.cms.editing.plugin_form import PluginForm
from aitools.cms.editing.plugin_rights import require_plugin_right
from aitools.cms.limits import check_batch, naming_item
from aitools.cms.text import bodies
from aitools.cms.text.model_output import as_html


class Copy:
    """`changes` has, by address, a block's new fields, a text's new HTML, or "" to leave it out."""

    def __init__(
        self, source: Document, new: Document, changes: Mapping[str, Any], context: ToolContext
    ) -> None:
        self.source, self.context, self.fingerprint = source, context, source.fingerprint
        self.edits: list[Edit] = []
        self.values: dict[Block, dict[str, Any]] = {}
        self.notes: list[str] = []
        _require_copyable(source, new)
        if changes:
            check_batch(list(changes), MAX_NEW_BLOCKS)
        given = {find_block(source, address): value for address, value in changes.items()}
        self.left_out = {each for b, value in given.items() if not value for each in b.subtree()}
        for block, value in given.items():
            if block not in self.left_out:
                with naming_item(block.address):
                    self._change(block, value)
        self._remove_left_out()

    def shown(self) -> list[Block]:
        """The outermost blocks as they will be."""
        roots = [each for each in self.source.tree().values() if not each.parent]
        return [self._as_changed(each, None) for each in roots if each not in self.left_out]

    def unchanged(self) -> list[Block]:
        """Those that keep the words of the original."""
        blocks = (each for each in self.source.tree().values() if any(each.texts()))
        return [each for each in blocks if each not in self.values and each not in self.left_out]

    def write(self, draft: Document) -> Document:
        """Into the new draft, where the blocks then have the same addresses."""
        draft = creation.copy_blocks(self.source, draft, self.context)
        if self.source.reload().fingerprint != self.fingerprint:
            raise Conflict(_("%s has been changed since.") % self.source.label)
        return creation.fill(draft, self.edits, self.context)

    def _change(self, block: Block, value: Any) -> None:
        if block.is_text:
            fields = {"body": value} if isinstance(value, str) else text_fields(value, self.context)
            if not (isinstance(fields, dict) and list(fields) == ["body"]):
                raise ToolError(_('This is a text. Give its HTML, or {"attachment": "name"}.'))
            self._change_text(block, as_html(str(fields["body"])))
        elif isinstance(value, dict):
            form = _FormOfOriginal(block.plugin, self.source, self.context)
            self.values[block] = form.fill(value).values
            self.edits.append(SetFields(block=block.address, values=value))
        else:
            names = [unit.path.field for unit in block.texts() if unit.is_editable]
            raise ToolError(_("This is no text block. Give fields."), fields=names)

    def _change_text(self, block: Block, html: str) -> None:
        edit: Edit = SetFields(block=block.address, values={"body": html})
        before = block.values["body"]
        if block.children and "<cms-plugin" not in html:
            # A text keeps its embedded plugins, so one without them is a new text.
            edit = AddBlock(type=block.type, fields={"body": html}, before=block.address)
            before = ""
            self.left_out.update(block.subtree()[1:])
        self.notes += (each.note for each in writing.changes_of(self.source, [edit], self.context))
        self.values[block] = {**block.values, "body": bodies.clean_body(html, before)}
        self.edits.append(edit)

    def _remove_left_out(self) -> None:
        tree = self.source.tree()
        gone = self.left_out | {tree[e.before] for e in self.edits if isinstance(e, AddBlock)}
        outermost = (b for b in reversed(tree.values()) if b in gone and b.parent not in gone)
        removals = [RemoveBlock(block=block.address) for block in outermost]
        writing.changes_of(self.source, removals, self.context)
        self.edits += removals

    def _as_changed(self, block: Block, parent: Block | None) -> Block:
        changed = Block(block.plugin, block.address, parent)
        changed.values = self.values.get(block, block.values)
        kept = (each for each in block.children if each not in self.left_out)
        changed.children = [self._as_changed(each, changed) for each in kept]
        return changed


class _FormOfOriginal(PluginForm):
    """Never saved. The user need not have the right to change the original, only the copy."""

    def require_right(self) -> None:
        require_plugin_right(self.context, "change", self.plugin.plugin_type)


def _require_copyable(source: Document, new: Document) -> None:
    for block in source.tree().values():
        if not block.is_installed:
            raise ToolError(_("The plugin type %s is no longer installed.") % block.type)
        if block.slot not in new.slots:
            names = {"slot": block.slot, "block": descriptions.brief(block)}
            raise ToolError(_("The copy would have no slot “%(slot)s” for %(block)s.") % names)
