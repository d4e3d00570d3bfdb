from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from aitools.admin.escalation import holds
from aitools.admin.import_export.agents import AgentResource
from aitools.admin.import_export.formats import FORMATS, JSON, XLSX, FileError, Format
from aitools.admin.import_export.log import LogResource
from aitools.admin.import_export.tools import ToolResource
from aitools.management.import_export import acting_user, add_options, format_of
from aitools.models import Agent, Call, ToolRecord

RESOURCES: dict[str, Any] = {"tools": ToolResource, "agents": AgentResource, "log": LogResource}


class Command(BaseCommand):
    help = "Export tools, agents or the log as CSV, XLSX or JSON."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("kind", choices=RESOURCES)
        parser.add_argument("file", type=Path, nargs="?", help="By default, standard output.")
        parser.add_argument("--since", type=date.fromisoformat, help="The log's first day.")
        parser.add_argument("--until", type=date.fromisoformat, help="The log's last day.")
        add_options(parser, FORMATS)

    def handle(self, *args: Any, **options: Any) -> None:
        kind, user, path = options["kind"], acting_user(options["user"]), options["file"]
        named = path or options["format"]
        file_format = format_of(Path(path or ""), options["format"]) if named else JSON()
        if path is None and isinstance(file_format, XLSX):
            raise CommandError(_("XLSX needs a file name."))
        if kind != "log" and (options["since"] or options["until"]):
            raise CommandError(_("--since and --until are for the log."))
        try:
            pieces = _export(kind, user, file_format, options)
            if path:
                with Path(path).open("wb") as file:
                    file.writelines(pieces)
            else:
                for piece in pieces:
                    self.stdout.write(piece.decode("utf-8-sig"), ending="")
        except (OSError, FileError) as error:
            raise CommandError(error) from error


def _export(kind: str, user: Any, file_format: Format, options: dict[str, Any]) -> Iterable[bytes]:
    resource = RESOURCES[kind](user=user)
    if kind == "log":
        return resource.stream(_calls(user, options), file_format)
    return [file_format.export_data(resource.export(_records(kind, user)))]


def _calls(user: Any, options: dict[str, Any]) -> QuerySet[Call]:
    if not user.has_perms(["aitools.view_call", "aitools.export_call"]):
        raise CommandError(_("This user may not export the log."))
    period = {"created_at__date__gte": options["since"], "created_at__date__lte": options["until"]}
    calls = Call.objects.filter(**{lookup: day for lookup, day in period.items() if day})
    return calls.order_by("created_at", "pk")


def _records(kind: str, user: Any) -> QuerySet[Any]:
    model: Any = ToolRecord if kind == "tools" else Agent
    rights = [f"aitools.{action}_{model._meta.model_name}" for action in ("view", "change")]
    records = model.objects.all()
    if any(map(user.has_perm, rights)):
        return records
    if granted := [r.pk for r in records if any(holds(user, right, r) for right in rights)]:
        return records.filter(pk__in=granted)
    raise CommandError(_("This user may not view %s.") % model._meta.verbose_name_plural)
