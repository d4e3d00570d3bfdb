"""Write a table of any length as CSV, XLSX or JSON, holding only a few rows at a time."""

import csv
import io
import json
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from django.utils.translation import gettext as _

from aitools.admin.import_export.cells import Mark
from aitools.admin.import_export.formats import MAX_XLSX_CELL, escape_cell

Rows = Iterable[Sequence[Any]]
PIECE_BYTES = 64 * 1024
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_csv(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    text = io.StringIO()
    # Excel needs the byte order mark to read UTF-8.
    text.write("\ufeff")
    writer = csv.writer(text)
    writer.writerow(header)
    for row in rows:
        writer.writerow(map(escape_cell, row))
        if text.tell() > PIECE_BYTES:
            yield _drain(text)
    yield _drain(text)


def write_json(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    text = io.StringIO()
    text.write("[")
    for number, row in enumerate(rows):
        item = {k: value for k, value in zip(header, row, strict=True) if value is not Mark.BLANK}
        text.write(f"{',' if number else ''}\n  {json.dumps(item, ensure_ascii=False)}")
        if text.tell() > PIECE_BYTES:
            yield _drain(text)
    text.write("\n]\n")
    yield _drain(text)


def _drain(text: io.StringIO) -> bytes:
    piece = text.getvalue().encode()
    text.seek(0)
    text.truncate()
    return piece


def write_xlsx(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """Through temporary files, since openpyxl packs the sheet only when it is complete."""
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("log")
    sheet.freeze_panes = "A2"
    for number in range(1, len(header) + 1):
        sheet.column_dimensions[get_column_letter(number)].width = 24
    sheet.append(header)
    for row in rows:
        sheet.append([_xlsx_cell(value) for value in row])
    with tempfile.TemporaryFile() as file:
        workbook.save(file)
        file.seek(0)
        while piece := file.read(PIECE_BYTES):
            yield piece


def _xlsx_cell(value: Any) -> Any:
    """What a cell cannot hold is marked in it, so that one call never blocks a whole export."""
    if not isinstance(cell := escape_cell(value), str):
        return cell
    text = _NOT_IN_XML.sub("\ufffd", cell)
    # Excel counts UTF-16 units, of which an emoji takes two.
    if len(units := text.encode("utf-16-le")) <= 2 * MAX_XLSX_CELL:
        return text or None
    notice = " " + _("[Cut here. CSV and JSON exports hold all %d characters.]") % len(text)
    return units[: 2 * (MAX_XLSX_CELL - len(notice))].decode("utf-16-le", "ignore") + notice


WRITERS: dict[str, Callable[[Sequence[str], Rows], Iterator[bytes]]] = {
    "csv": write_csv,
    "xlsx": write_xlsx,
    "json": write_json,
}
