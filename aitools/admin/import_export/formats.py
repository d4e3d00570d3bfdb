"""CSV, XLSX and JSON files as people save them, to and from a table of cells."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _
from import_export.formats import base_formats
from tablib import Dataset

from aitools.admin.import_export.cells import Mark, parse_json, quoted

MAX_BYTES = 10 * 1024 * 1024
MAX_ROWS = 10_000
MAX_COLUMNS = 100
MAX_UNPACKED_BYTES = 10 * MAX_BYTES
MAX_ROWS_ABOVE_HEADER = 50
MAX_XLSX_CELL = 32_767
# The column in which each row carries its number in the file.
NUMBER = "#"
SPACES = " \t\u00a0\u202f\u200b\ufeff"
# What a spreadsheet makes of text that it took for a formula, such as "- Be brief".
_FAILED_FORMULA = r"#(NAME\?|VALUE!|REF!|DIV/0!|NUM!|NULL!|N/A|ERROR!)|Err:5\d\d"
# Text that gets an apostrophe: what a spreadsheet would run, and what would be read as ours.
_RISKY = re.compile(rf"'*([\s=+\-@＝＋－＠]|(\(none\)|{_FAILED_FORMULA})\s*\Z)")

Row = tuple[int, Sequence[Any]]


class FileError(ValueError):
    """The file as a whole cannot be read or written. The text is for the user."""


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise FileError(_("The file is larger than 10 MB."))


def column_key(header: Any) -> str:
    return re.sub(r"[\s_-]+", "_", str(header or "").strip(SPACES).strip().casefold())


def as_cell(value: Any) -> Any:
    """A value as a spreadsheet holds it, before any escaping."""
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value


class Format(base_formats.TablibFormat):
    """Binary to the library, whose text mode would rewrite the line ends inside cells."""

    def create_dataset(self, in_stream: bytes, **kwargs: Any) -> Dataset:
        check_size(len(in_stream))
        try:
            header, rows = self.read(in_stream)
            found = list(islice(rows, MAX_ROWS + 1))
        except UnicodeDecodeError as error:
            message = _(
                "Line %d is not UTF-8 text. Save the file as “CSV UTF-8” or as XLSX. For Excel's "
                "plain CSV in a Western language, choose the format csv-windows."
            )
            raise FileError(message % (in_stream.count(b"\n", 0, error.start) + 1)) from error
        if len(found) > MAX_ROWS:
            raise FileError(_("The file has more than 10,000 rows."))
        return _table(header, found)

    def read(self, data: bytes) -> tuple[Sequence[Any], Iterator[Row]]:
        raise NotImplementedError


def _table(header: Sequence[Any], rows: list[Row]) -> Dataset:
    if len(header) > MAX_COLUMNS:
        raise FileError(_("The file has more than %d columns.") % MAX_COLUMNS)
    named = {index: key for index, cell in enumerate(header) if (key := column_key(cell))}
    table = Dataset(headers=[NUMBER, *named.values()])
    for number, cells in rows:
        given = {index: cell for index, cell in enumerate(cells) if cell is not Mark.BLANK}
        if stray := given.keys() - named.keys():
            message = _("Row %(row)d, column %(column)d: %(value)s has no header above it.")
            place = {"row": number, "column": min(stray) + 1, "value": quoted(given[min(stray)])}
            raise FileError(message % place)
        table.append([number, *(given.get(index, Mark.BLANK) for index in named)])
    return table


class Sheet(Format):
    def read(self, data: bytes) -> tuple[Sequence[Any], Iterator[Row]]:
        for reading in self.readings(data):
            rows = enumerate(reading, 1)
            for _number, cells in islice(rows, MAX_ROWS_ABOVE_HEADER):
                if "name" in map(column_key, cells):
                    return cells, _filled(rows)
        raise FileError(_("The file has no header row with the column “name”."))

    def readings(self, data: bytes) -> Iterator[Iterable[Sequence[Any]]]:
        """The ways to see the file as rows. The first with a header is taken."""
        raise NotImplementedError

    def escaped(self, dataset: Dataset) -> Dataset:
        return Dataset(
            *([escape_cell(cell) for cell in row] for row in dataset), headers=dataset.headers
        )


def _filled(rows: Iterator[Row]) -> Iterator[Row]:
    for number, cells in rows:
        # Formatting a whole column can leave a million empty rows.
        if cells.count(None) + cells.count("") == len(cells):
            continue
        for column, cell in enumerate(cells, 1):
            if isinstance(cell, str) and re.fullmatch(_FAILED_FORMULA, cell):
                message = _(
                    "Row %(row)d, column %(column)d: %(value)s is a formula that failed. To keep "
                    "text as text, start it with an apostrophe."
                )
                raise FileError(message % {"row": number, "column": column, "value": quoted(cell)})
        values = [_unescape(cell) for cell in cells]
        if any(value is not Mark.BLANK for value in values):
            yield number, values


def escape_cell(value: Any) -> Any:
    """A value as a cell that no spreadsheet runs, and that an import reads back."""
    if value is Mark.BLANK:
        return ""
    if not isinstance(cell := as_cell("" if value is None else value), str):
        return cell
    if not (text := cell.rstrip(SPACES)).strip():
        return Mark.NONE.value
    return f"'{text}" if _RISKY.match(text) else text


def _unescape(cell: Any) -> Any:
    if not isinstance(cell, str):
        return Mark.BLANK if cell is None else cell
    text = cell.strip(SPACES)
    if text.strip() in ("", Mark.NONE.value):
        return Mark(text.strip())
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text


class CSV(Sheet):
    TABLIB_MODULE = base_formats.CSV.TABLIB_MODULE
    CONTENT_TYPE = "text/csv; charset=utf-8"
    CHARSET = "utf-8-sig"

    def readings(self, data: bytes) -> Iterator[Iterable[Sequence[Any]]]:
        text = data.decode(self.CHARSET)
        # The module's own limit is below the length of a long prompt.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
        for delimiter in ",;\t":
            # Leniently first: with the wrong delimiter, well-formed quotes look broken.
            start = islice(_csv_rows(text, delimiter, strict=False), MAX_ROWS_ABOVE_HEADER)
            if any("name" in map(column_key, cells) for cells in start):
                yield _csv_rows(text, delimiter, strict=True)

    def export_data(self, dataset: Dataset, **kwargs: Any) -> bytes:
        # Excel needs the byte order mark to read UTF-8.
        return self.escaped(dataset).export("csv").encode("utf-8-sig")


class WindowsCSV(CSV):
    """Chosen by the user, because a short file does not tell its encoding."""

    CHARSET = "cp1252"

    def get_title(self) -> str:
        return "csv-windows"


def _csv_rows(text: str, delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    number = 1
    try:
        for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict):
            yield cells
            number += 1
    except csv.Error as error:
        message = _("Row %(row)d has a quotation mark out of place (%(error)s).")
        raise FileError(message % {"row": number, "error": error}) from error


class XLSX(Sheet):
    TABLIB_MODULE = base_formats.XLSX.TABLIB_MODULE
    CONTENT_TYPE = base_formats.XLSX.CONTENT_TYPE

    def create_dataset(self, in_stream: bytes, **kwargs: Any) -> Dataset:
        try:
            return super().create_dataset(in_stream)
        except FileError:
            raise
        except Exception as error:
            # openpyxl passes on whatever its ZIP and XML readers raise.
            raise FileError(_("This is not an XLSX file, or it is damaged.")) from error

    def readings(self, data: bytes) -> Iterator[Iterable[Sequence[Any]]]:
        from openpyxl import load_workbook

        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise FileError(_("The file unpacks to more than 100 MB."))
        for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            # Some programs state a wrong size, and the rows beyond it would be lost.
            sheet.reset_dimensions()
            yield sheet.iter_rows(max_col=MAX_COLUMNS, values_only=True)

    def export_data(self, dataset: Dataset, **kwargs: Any) -> bytes:
        from openpyxl import load_workbook
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

        table = self.escaped(dataset)
        for number, row in enumerate(table, 2):
            for column, cell in zip(table.headers, map(str, row), strict=True):
                # openpyxl would cut a long text without a word.
                if len(cell) > MAX_XLSX_CELL or ILLEGAL_CHARACTERS_RE.search(cell):
                    message = _(
                        "Row %(row)d, column %(column)s is too long for XLSX or holds control "
                        "characters. Export as CSV or JSON."
                    )
                    raise FileError(message % {"row": number, "column": column})
        # Only newer versions of tablib take a width, and they fit a column to its longest prompt.
        workbook = load_workbook(io.BytesIO(table.export("xlsx")))
        for heading in workbook.active[1]:
            workbook.active.column_dimensions[heading.column_letter].width = 24
        workbook.save(file := io.BytesIO())
        return file.getvalue()


class JSON(Format):
    TABLIB_MODULE = base_formats.JSON.TABLIB_MODULE
    CONTENT_TYPE = base_formats.JSON.CONTENT_TYPE

    def read(self, data: bytes) -> tuple[Sequence[Any], Iterator[Row]]:
        text = data.decode("utf-8-sig")
        try:
            items = parse_json(text)
        except ValueError as error:
            raise FileError(str(error)) from error
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise FileError(_("A JSON file must be a list of objects."))
        rows = [{column_key(key): value for key, value in item.items()} for item in items]
        header = list(dict.fromkeys(["name", *(key for row in rows for key in row)]))
        # One column too many is enough for the refusal, and bounds the work.
        header = header[: MAX_COLUMNS + 1]
        numbered = ((number, row) for number, row in enumerate(rows, 1) if row)
        return header, ((n, [row.get(key, Mark.BLANK) for key in header]) for n, row in numbered)

    def export_data(self, dataset: Dataset, **kwargs: Any) -> bytes:
        pairs = (zip(dataset.headers, row, strict=True) for row in dataset)
        rows = [{key: value for key, value in row if value is not Mark.BLANK} for row in pairs]
        return f"{json.dumps(rows, ensure_ascii=False, indent=2)}\n".encode()


FORMATS: dict[str, type[Format]] = {"csv": CSV, "xlsx": XLSX, "json": JSON}
IMPORT_FORMATS: dict[str, type[Format]] = FORMATS | {"csv-windows": WindowsCSV}
