"""Makes a translation follow what has changed in its source, and leaves the rest as it is."""

from collections import defaultdict
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

from cms.utils.plugins import copy_plugins_to_placeholder
from django.db.models import F
from django.utils.translation import gettext as _

from aitools import Change, ToolContext
from aitools.cms.change_sets.tasks.base import Wanted
from aitools.cms.change_sets.tasks.editing import by_path, wanted_from
from aitools.cms.content import descriptions
from aitools.cms.content.blocks import Block, Path, digest
from aitools.cms.content.differences import change_of, following
from aitools.cms.content.documents import Document
from aitools.cms.editing import drafts, history, inverses, writing
from aitools.cms.editing.edits import Edit, RemoveBlock, SetFields, set_texts
from aitools.cms.editing.places import Place
from aitools.cms.editing.plugin_rights import require_plugin_right, require_source
from aitools.cms.translation_links import TranslatedLinks
from aitools.cms.translation_memory import memory
from aitools.cms.translation_memory.memory import Keyed, split_key
from aitools.cms.translation_memory.segments import Parted, embedded_in


class Update:
    """Without a memory, as for a translation by hand, all texts and blocks follow the source."""

    def __init__(
        self, source: Document, translation: Document, links: TranslatedLinks, context: ToolContext
    ) -> None:
        self.context, self.links, self.memory = context, links, memory.recall(translation)
        self.source, self.translation = Keyed(source), Keyed(translation)
        self.remembered: dict[str, Any] = self.memory.texts if self.memory else {}
        structure = self.memory.blocks if self.memory else self.translation.structure()
        self.earlier: dict[str, str] = dict(structure)
        """The blocks that the source had, with what held each."""

    # Blocks.

    @cached_property
    def removed(self) -> list[Block]:
        """The translation's outermost blocks that go. Those that a person has added stay."""
        gone = {key for key in self.earlier if key not in self.source.blocks} | self._replaced
        inside, found = set(), []
        for key, block in self.translation.blocks.items():
            if key in gone and block not in inside and not _is_embedded(block):
                found.append(block)
                inside.update(block.subtree())
        return found

    @cached_property
    def kept(self) -> set[str]:
        going = {self.translation.keys[each] for root in self.removed for each in root.subtree()}
        return self.translation.blocks.keys() - going

    @cached_property
    def added(self) -> list[Block]:
        """The source's outermost blocks to copy. Those that a person has removed stay away."""
        slots = self.translation.document.slots
        return [
            block
            for key, block in self.source.blocks.items()
            if key not in self.kept and (key in self.translation.blocks or key not in self.earlier)
            if (
                self.source.keys[block.parent] in self.kept if block.parent else block.slot in slots
            )
            if not _is_embedded(block)
        ]

    @cached_property
    def copied(self) -> set[str]:
        return {self.source.keys[each] for root in self.added for each in root.subtree()}

    def copied_afresh(self) -> list[str]:
        """The names of the components that lose what a person has set in them besides words."""
        again = (b for b in self.added if self.source.keys[b] in self.translation.blocks)
        return sorted({block.name for block in again if not block.is_text})

    @cached_property
    def _replaced(self) -> set[str]:
        """Blocks that have moved in the source, and changed texts that embed other plugins now."""
        then, now = defaultdict(list), defaultdict(list)
        for key, holder in self.earlier.items():
            then[holder].append(key)
        for key, holder in self.source.structure():
            now[holder].append(key)
        staying: set[str] = set()
        for holder, keys in now.items():
            matcher = SequenceMatcher(None, then[holder], keys, autojunk=False)
            for __, first, size in matcher.get_matching_blocks():
                staying.update(keys[first : first + size])
        replaced = (self.source.blocks.keys() & self.earlier.keys()) - staying
        for key in self.source.blocks.keys() & self.translation.blocks.keys():
            own = [self.translation.keys[each] for each in self.translation.blocks[key].children]
            is_changed = now[key] != then[key] or self._has_changed(f"{key}/body")
            if self.source.blocks[key].is_text and is_changed and own != now[key]:
                replaced.add(key)
        return replaced

    # Texts.

    def wanted(self) -> list[Wanted]:
        found, known = [], self._known_segments()
        for key, unit in self.source.texts.items():
            block = split_key(key)[0]
            if block in self.copied or (self._stays(block) and self._has_changed(key)):
                old = self.translation.texts.get(key)
                each = wanted_from(self.source.document, key, unit, before=old.value if old else "")
                each.kept = self._kept_in(each, known)
                found.append(_as_it_is(each) if self._only_moves(each) else each)
        for key in self.remembered:
            old = self.translation.texts.get(key)
            if old and key not in self.source.texts and self._stays(split_key(key)[0]):
                emptied = replace(old, value="")
                found.append(wanted_from(self.translation.document, key, emptied, before=old.value))
        for each in found:
            if self._loses_correction(each):
                each.warning = _("Someone had corrected this text, and its original has changed.")
        return found

    def _stays(self, block: str) -> bool:
        return not block or (block in self.kept and block in self.source.blocks)

    def _only_moves(self, wanted: Wanted) -> bool:
        is_same = bool(wanted.before) and not self._has_changed(wanted.key)
        return is_same and embedded_in(wanted.before) == embedded_in(wanted.source)

    def _has_changed(self, key: str) -> bool:
        unit = self.source.texts.get(key)
        return bool(unit and self.remembered.get(key, {}).get("source") != digest(unit.value))

    def _known_segments(self) -> dict[str, dict[str, str]]:
        """By key and digest, how the translation has each of the source's earlier segments now."""
        known = {}
        for key, then in self.remembered.items():
            if unit := self.translation.texts.get(key):
                own = [each.raw for each in Parted(unit.value, unit.format).segments]
                if len(own) == len(then["segments"]):
                    known[key] = dict(zip(then["segments"], own, strict=True))
        return known

    def _kept_in(self, wanted: Wanted, known: dict[str, dict[str, str]]) -> dict[str, str]:
        own = known.get(wanted.key, {})
        return {
            each.digest: own[each.digest]
            for each in wanted.parted.segments
            if each.digest in own and embedded_in(own[each.digest]) == embedded_in(each.raw)
        }

    def _loses_correction(self, wanted: Wanted) -> bool:
        then = None if self._only_moves(wanted) else self.remembered.get(wanted.key)
        is_corrected = then and wanted.before and then["written"] != digest(wanted.before)
        return bool(then and is_corrected and set(then["segments"]) - wanted.kept.keys())

    # Showing and writing.

    def changes(self, values: dict[str, str]) -> list[Change]:
        document, values = self.translation.document, self._with_links(values)
        own = {key: text for key, text in values.items() if split_key(key)[0] not in self.copied}
        edits: list[Edit] = [*set_texts(by_path(self.translation, own))]
        edits += self._removals(self.translation)
        found = writing.plan_edits(document, edits, self.context).changes
        return found + [self._shown(block, values) for block in self.added]

    def write(self, values: dict[str, str]) -> Document:
        context, document = self.context, self.translation.document
        if not self.changes(values):
            return document
        values = self._with_links(values)
        draft = drafts.close_gaps(drafts.open_draft(document, context))
        opened = draft.content.pk != document.content.pk
        keyed = Keyed(draft)
        ids = {key: keyed.blocks[key].plugin.pk for key in self.kept}
        draft, changes = self._edit(draft, self._removals(keyed))
        for block in self.added:
            draft = self._copy(block, draft, ids)
        addresses = {block.plugin.pk: address for address, block in draft.tree().items()}
        for is_copied in (False, True):
            paths = {
                Path(field, addresses[ids[block]] if block else ""): values[key]
                for key, (block, field) in zip(values, map(split_key, values), strict=True)
                if (block in self.copied) == is_copied
            }
            draft, made = self._edit(draft, set_texts(paths))
            # The removal of a new block takes its texts back too.
            changes += [] if is_copied else made
        copies = (draft.tree()[addresses[ids[key]]] for key in self.copied)
        links = {block.address: self.links.in_block(block, {}) for block in copies}
        draft, __ = self._edit(
            draft, [SetFields(block=at, values=v) for at, v in links.items() if v]
        )
        removals = [{"edit": "remove", "block": ids[self.source.keys[b]]} for b in self.added]
        undo = inverses.as_undo_data(removals, draft, opened_draft=opened)
        for block, data in zip(self.added, undo, strict=True):
            changes.append(replace(self._shown(block, values), undo_data=data))
        for change in changes:
            data = {**change.undo_data, "opened_draft": opened}
            context.record(replace(change, url=draft.url, undo_data=data))
        return draft

    def _with_links(self, values: dict[str, str]) -> dict[str, str]:
        html = {key for key, unit in self.source.texts.items() if unit.format == "html"}
        return values | {key: self.links.in_html(values[key]) for key in values.keys() & html}

    def _removals(self, keyed: Keyed) -> list[RemoveBlock]:
        """The last first, so that an undo finds the block that each one stood before."""
        keys = (self.translation.keys[block] for block in reversed(self.removed))
        return [RemoveBlock(block=keyed.blocks[key].address) for key in keys]

    def _edit(self, draft: Document, edits: list[Any]) -> tuple[Document, list[Change]]:
        plan = writing.plan_edits(draft, edits, self.context)
        if not plan.changes:
            return draft, []
        written = writing.write_plan(plan, self.context)
        return written.draft, written.changes

    def _shown(self, block: Block, values: dict[str, str]) -> Change:
        """A new block, with its translated texts checked by its form."""
        for each in block.subtree():
            require_plugin_right(self.context, "add", each.type)
        keys = {self.source.keys[each] for each in block.subtree()}
        own = {key: text for key, text in values.items() if split_key(key)[0] in keys}
        edits = set_texts(by_path(self.source, own))
        writing.changes_of(self.source.document, edits, self.context)
        pieces = [(self.source.texts[key].format, text) for key, text in own.items()]
        format, after = descriptions.joined(pieces) if pieces else descriptions.describe([block])
        part = _("New: %s") % block.name
        return change_of(self.translation.document, part, after=after, format=format)

    def _copy(self, block: Block, draft: Document, ids: dict[str, int]) -> Document:
        """Before the next block beside it that the translation has. The copies join `ids`."""
        by_id = {each.plugin.pk: each for each in draft.tree().values()}

        def twin(original: Block | None) -> Block | None:
            return by_id.get(ids.get(self.source.keys[original])) if original else None

        parent, after = twin(block.parent), following(self.source.document, block)
        slot = parent.slot if parent else block.slot
        while after and not ((own := twin(after)) and own.parent is parent and own.slot == slot):
            after = following(self.source.document, after)
        place = Place(draft, slot, parent, twin(after))
        require_source(place.placeholder, self.context)
        place.require_room(block.type)
        _make_room(place, len(block.subtree()))
        copies = copy_plugins_to_placeholder(
            [each.plugin for each in block.subtree()],
            place.placeholder,
            draft.language,
            root_plugin=parent.plugin if parent else None,
            start_positions={draft.language: place.position},
        )
        for original, copy in zip(block.subtree(), copies, strict=True):
            ids[self.source.keys[original]] = copy.pk
        history.log_version(draft, self.context, _("New: %s") % block.name)
        return draft.reload()


def _as_it_is(wanted: Wanted) -> Wanted:
    """The translation's own text, also if a person has split or joined its paragraphs."""
    parted = Parted(wanted.before, wanted.format)
    return replace(wanted, parted=parted, kept={each.digest: each.raw for each in parted.segments})


def _make_room(place: Place, count: int) -> None:
    """In two steps, because no two plugins may share a position at any moment."""
    rows = place.placeholder.get_plugins(place.document.language)
    aside = rows.count() + count
    rows.filter(position__gte=place.position).update(position=F("position") + aside + count)
    rows.filter(position__gt=aside).update(position=F("position") - aside)


def _is_embedded(block: Block) -> bool:
    return bool(block.parent and block.parent.is_text)
