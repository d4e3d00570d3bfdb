"""What aitools_import and aitools_export share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.core.management import CommandError, CommandParser
from django.utils.translation import gettext as _

from aitools.admin.transfer.files import IMPORT_FORMATS, Format
from aitools.management.terminal import find_user


class Operator(AnonymousUser):
    """Whoever runs a command with no --user. They have the database anyway."""

    is_active = is_staff = is_superuser = True  # type: ignore[assignment]

    def has_perm(self, perm: str, obj: Any = None) -> bool:
        return True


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
