"""What aitools_import and aitools_export share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser
from django.utils.translation import gettext as _

from aitools.admin.import_export.formats import IMPORT_FORMATS, Format
from aitools.calls.operator import Operator
from aitools.management.terminal import find_user


def add_options(parser: CommandParser, formats: Iterable[str]) -> None:
    parser.add_argument("--format", choices=formats, help="By default, the file's extension.")
    parser.add_argument("--user", help="Act with this user's rights. By default, with all rights.")


def acting_user(name: str | None) -> Any:
    if name is None:
        return Operator()
    if not (user := find_user(name)).is_staff:
        raise CommandError(_("“%s” is not a member of staff.") % name)
    return user


def format_of(path: Path, given: str | None) -> Format:
    name = given or path.suffix.removeprefix(".").lower()
    if name not in IMPORT_FORMATS:
        raise CommandError(_("Name the file .csv, .xlsx or .json, or give --format."))
    return IMPORT_FORMATS[name]()
