from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.utils.translation import gettext as _

from aitools.admin.import_export.agents import AgentResource
from aitools.admin.import_export.formats import IMPORT_FORMATS, MAX_BYTES, FileError
from aitools.admin.import_export.tools import ToolResource
from aitools.management.import_export import acting_user, add_options, format_of
from aitools.management.terminal import printable

RESOURCES = {"tools": ToolResource, "agents": AgentResource}


class Command(BaseCommand):
    help = "Import tools or agents from a CSV, XLSX or JSON file: all rows, or none."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("kind", choices=RESOURCES)
        parser.add_argument("file", type=Path)
        parser.add_argument("--dry-run", action="store_true", help="Only show what would change.")
        add_options(parser, IMPORT_FORMATS)

    def handle(self, *args: Any, **options: Any) -> None:
        resource = RESOURCES[options["kind"]](user=acting_user(options["user"]))
        path = Path(options["file"])
        try:
            with path.open("rb") as file:
                dataset = format_of(path, options["format"]).create_dataset(
                    file.read(MAX_BYTES + 1)
                )
        except (OSError, FileError) as error:
            raise CommandError(error) from error
        report = resource.import_data(dataset, dry_run=options["dry_run"])
        if problems := report.problems():
            raise CommandError(printable("\n".join([_("Nothing was imported."), *problems])))
        for row in report.notable_rows():
            self.stdout.write(printable(f"{row.object_repr}:"))
            warnings = (f"{_('Warning')}: {text}" for text in row.warnings)
            for line in (*row.differences, *row.notes, *warnings):
                self.stdout.write(printable(f"  {line}"))
        outcome = _("Dry run, nothing was saved: %s") if options["dry_run"] else _("Imported: %s")
        self.stdout.write(outcome % report.summary())
