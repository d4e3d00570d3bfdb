"""What an import changes in one column, as its preview shows it."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from aitools.admin.import_export.formats import as_cell
from aitools.diff import Piece, compare
from aitools.tools.change import Change


@dataclass(frozen=True)
class Difference:
    column: str
    before: Any
    after: Any

    def __str__(self) -> str:
        before, after = (as_cell("" if v is None else v) for v in (self.before, self.after))
        return f"{self.column}: {before!r} -> {after!r}"

    def pieces(self) -> list[Piece]:
        """Text by words, and the rest by whole values: 0.5 is not 0.0 with one digit changed."""
        if isinstance(self.after, str):
            return compare(Change(label=self.column, before=self.before, after=self.after)).pieces
        old, new = _lines(self.before), _lines(self.after)
        pieces = []
        for step, i, j, k, m in SequenceMatcher(None, old, new).get_opcodes():
            if step == "equal":
                pieces += [Piece("same", line) for line in old[i:j]]
            else:
                pieces += [Piece("removed", line) for line in old[i:j]]
                pieces += [Piece("added", line) for line in new[k:m]]
        return pieces


def _lines(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{name}: {as_cell(item)}\n" for name, item in sorted(value.items())]
    if isinstance(value, list):
        return [f"{_item(item)}\n" for item in value]
    return [] if value is None else [str(as_cell(value))]


def _item(item: Any) -> str:
    if not (isinstance(item, dict) and "name" in item):
        return str(as_cell(item))
    options = {name: value for name, value in item.items() if name != "name"}
    return f"{item['name']} {as_cell(options)}" if options else item["name"]
