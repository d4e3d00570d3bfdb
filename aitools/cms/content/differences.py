"""What differs between two versions, as changes for a card."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from aitools import Change
from aitools.cms.content import descriptions
from aitools.cms.content.blocks import Block, stored_values
from aitools.cms.content.documents import Document
from aitools.cms.content.plugin_fields import fields_of, text_fields_of


def change_of(document: Document, part: str, **values: Any) -> Change:
    """A change to a part of the document, or to all of it, which goes to a draft by default."""
    label = f"{document.label}: {part}" if part else document.label
    whereabouts = {"target": document.target, "language": document.language, "url": document.url}
    return Change(**{"label": label, "live": False, **whereabouts, **values})


def text_label(document: Document, name: str, slot: str) -> str:
    return name if [slot] == document.slots[:1] or len(document.slots) < 2 else f"{name} ({slot})"


def field_changes(
    document: Document, block: Block, values: dict[str, Any], **extra: Any
) -> dict[str, Change]:
    """A change for each of the block's fields that would get another value."""
    changes = {}
    words_first = sorted(fields_of(block.type).values(), key=lambda each: each.role == "setting")
    for field in words_first:
        name = field.name
        old, new = block.values[name], values.get(name, block.values[name])
        if old == new:
            continue
        before, after = (
            descriptions.shown(field.form_field, each, document.language) for each in (old, new)
        )
        if before == after:
            # Two pictures may have one name.
            after = _("%s (another one)") % after if before and field.role == "setting" else after
        if block.is_text and name == "body":
            part = text_label(document, _("Text"), block.slot)
        else:
            tells_which = name in text_fields_of(block.type) and field.role != "address"
            part = f"{block.name if tells_which else descriptions.brief(block)}: {field.label}"
        if before != after:
            format = "html" if field.role == "html" else "text"
            sides = {"before": before, "after": after, "format": format}
            pictures = descriptions.pictures(field.form_field, old, new)
            changes[name] = change_of(document, part, **sides, **pictures, **extra)
    return changes


def place_in_words(slot: str, parent: Block | None, before: Block | None) -> str:
    parts = [slot]
    if parent:
        parts.append(_("inside %s") % descriptions.brief(parent))
    parts.append(_("before %s") % descriptions.brief(before) if before else _("at the end"))
    return _("Place: %s") % ", ".join(parts)


def following(document: Document, block: Block) -> Block | None:
    """The next block beside it."""
    slot, __, number = block.subtree()[-1].address.rpartition(":")
    after = document.tree().get(f"{slot}:{int(number) + 1}")
    return after if after and after.parent is block.parent else None


def differences(old: Document | None, new: Document, **extra: Any) -> list[Change]:
    """Each setting and field that differs, and each block that is new, gone or elsewhere."""
    changes = [*_own_differences(old, new, extra), *_block_differences(old, new, extra)]
    if old and not changes and old.fingerprint != new.fingerprint:
        note = _("Only settings that no form shows are different.")
        changes.append(change_of(new, "", **{**extra, "note": note}))
    return changes


def _own_differences(old: Document | None, new: Document, extra: Any) -> Iterator[Change]:
    # Against a blank version, a first publish shows only the settings that someone has made.
    blank = new.kind.model()
    before = _own_parts(new, old.own_rows() if old else [(blank, stored_values(blank))])
    after = _own_parts(new, new.own_rows())
    for part in {**after, **before} if old else after:
        if before.get(part, "") != after.get(part, ""):
            sides = {"before": before.get(part) if old else None, "after": after.get(part)}
            yield change_of(new, part[0], format=part[1], **sides, **extra)


def _own_parts(document: Document, rows: Any) -> dict[tuple[str, str], str]:
    """By label and format."""
    (content, values), *extensions = rows
    parts = {}
    for name, value in values.items():
        if name in document.kind.fields:
            unit = document.field_text(name)
            parts[unit.label, str(unit.format)] = value or ""
        elif field := content._meta.get_field(name).formfield():
            parts[str(field.label), "text"] = descriptions.shown(field, value, document.language)
    for row, values in extensions:
        label = str(capfirst(row._meta.verbose_name))
        parts[label, "text"] = descriptions.row_in_words(row, values, document.language)
    return parts


def _block_differences(old: Document | None, new: Document, extra: Any) -> Iterator[Change]:
    olds, news = _by_stamp(old), _by_stamp(new)
    was = {block: olds[key] for key, block in news.items() if key in olds}
    kept, in_order = set(was.values()), _in_order(was)
    for block in news.values():
        if block not in was:
            if block.parent is None or block.parent in was:
                yield _whole(
                    new, block, "after", [b for b in block.subtree() if b not in was], extra
                )
            continue
        yield from field_changes(new, was[block], block.values, **extra).values()
        rows = [_rows_in_words(each) for each in (was[block], block)]
        if rows[0] != rows[1]:
            yield change_of(new, descriptions.brief(block), before=rows[0], after=rows[1], **extra)
        if old and block not in in_order:
            part = _("Moved: %s") % descriptions.brief(block)
            sides = {"before": _place(old, was[block]), "after": _place(new, block)}
            yield change_of(new, part, **sides, **extra)
    for block in olds.values():
        if old and block not in kept and (block.parent is None or block.parent in kept):
            gone = [each for each in block.subtree() if each not in kept]
            yield _whole(new, block, "before", gone, extra)


def _by_stamp(document: Document | None) -> dict[tuple[str, int], Block]:
    """Twins are paired off in order. At worst that shows more than has changed."""
    seen: Counter[str] = Counter()
    found = {}
    for block in document.tree().values() if document else ():
        seen[block.stamp] += 1
        found[block.stamp, seen[block.stamp]] = block
    return found


def _in_order(was: dict[Block, Block]) -> set[Block]:
    """The new version's blocks that have kept their parent, and their order among its children."""
    groups: dict[Any, list[Block]] = {}
    for block, old in was.items():
        has_same_parent = was.get(block.parent) is old.parent if block.parent else not old.parent
        if has_same_parent and (block.parent or block.slot == old.slot):
            groups.setdefault(block.parent or block.slot, []).append(block)
    staying = set()
    for now in groups.values():
        earlier = sorted(now, key=lambda each: was[each].plugin.position)
        for __, first, size in SequenceMatcher(None, earlier, now).get_matching_blocks():
            staying.update(now[first : first + size])
    return {block for block in staying if not block.parent or block.parent in was}


def _whole(document: Document, block: Block, side: str, parts: list[Block], extra: Any) -> Change:
    if block.is_text and len(parts) == 1:
        format, text = "html", block.values["body"]
    else:
        format, text = descriptions.describe(parts)
    label = (_("New: %s") if side == "after" else _("Removed: %s")) % block.name
    part = text_label(document, label, block.slot)
    shown = {side: text, f"pictures_{side}": descriptions.thumbnails_in(parts)}
    return change_of(document, part, format=format, **shown, **extra)


def _place(document: Document, block: Block) -> str:
    return place_in_words(block.slot, block.parent, following(document, block))


def _rows_in_words(block: Block) -> str:
    return "\n".join(row for rows in descriptions.inline_rows(block).values() for row in rows)
