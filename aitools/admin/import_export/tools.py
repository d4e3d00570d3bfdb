from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from aitools.admin.escalation import tool_errors
from aitools.admin.import_export.access_columns import Grants, Sites
from aitools.admin.import_export.base_resource import (
    Column,
    KnownProblems,
    Origin,
    Part,
    RowImport,
    SetupResource,
)
from aitools.admin.import_export.cells import Names, Structure, Switch, Text, Word, describe, quoted
from aitools.admin.import_export.groups import add_group, authorize_change, drop_if_abandoned
from aitools.admin.tool_references import follow_renames
from aitools.calls.config import config_errors
from aitools.calls.setup_problems import record_flaw, tool_problems
from aitools.calls.sync import sync_records
from aitools.conf import get_settings
from aitools.models import ToolGroup, ToolRecord


class ToolClass(Column):
    def write(self, record: ToolRecord, value: str, job: RowImport) -> None:
        if record.pk is None:
            record.tool_class = value
        elif value:
            raise ValueError(_("This tool's class is %s, and cannot change.") % record.tool_class)


class Config(Column):
    def write(self, record: ToolRecord, value: dict[str, Any], job: RowImport) -> None:
        if (tool_class := record.get_class()) is None:
            # The class is reported instead.
            record.config = value
            return
        options = tool_class.get_config_schema(value).get("properties", {})
        if unknown := sorted(value.keys() - {*options, *record.config, "clear_cache"}):
            raise ValueError(_("This tool has no option %s.") % quoted(unknown[0]))
        # The form has no field for these.
        fixed = {name for name, spec in options.items() if spec.get("readOnly")}
        kept = {name: item for name, item in record.config.items() if name in fixed}
        record.config = {name: item for name, item in value.items() if name not in fixed} | kept


class Memberships(Part):
    def read(self, record: ToolRecord, user: Any) -> list[str]:
        return sorted(record.groups.values_list("name", flat=True))

    def write(self, record: ToolRecord, value: list[str], job: RowImport) -> None:
        for name in sorted(set(value) ^ set(self.read(record, job.user))):
            group = ToolGroup.objects.filter(name=name).first() or add_group(name, job)
            authorize_change(group, job)
            if name in value:
                group.tools.add(record)
            else:
                group.tools.remove(record)
                drop_if_abandoned(group, job)


class ToolResource(SetupResource):
    name = Column(Word())
    tool_class = ToolClass(Word())
    enabled = Column(Switch())
    is_default = Column(Switch())
    deferred = Column(Switch())
    skip_approval = Column(Switch())
    restricted = Column(Switch())
    description = Column(Text())
    prompt = Column(Text())
    config = Config(Structure({"type": "object"}))
    groups = Memberships(Names({"type": "string"}))
    sites = Sites()
    grants = Grants("use_toolrecord")
    origin = Origin()
    known_problems = KnownProblems()

    class Meta:
        model = ToolRecord

    def match_records(self, rows: list[dict[str, Any]]) -> dict[str, ToolRecord]:
        sync_records()
        return super().match_records(rows)

    def free_name(self, name: str) -> None:
        # One that is switched off by name keeps it, so that the rule against renaming it applies.
        if name not in get_settings().DISABLED_TOOLS:
            super().free_name(name)

    def problems_of(self, record: ToolRecord) -> list[str]:
        return tool_problems(record, use_network=False)

    def after_import(self, dataset: Any, result: Any, **kwargs: Any) -> None:
        if self.renames and not result.has_validation_errors():
            follow_renames(self.renames)

    def record_errors(
        self, record: ToolRecord, changed: set[str], job: RowImport
    ) -> dict[str, str]:
        tool_class, is_new = record.get_class(), record.pk is None
        if is_new and not record.tool_class:
            message = _("There is no tool %s. To add one, give its class in the column tool_class.")
            raise ValidationError({"name": message % quoted(record.name)})
        flaw = job.known_problems and record_flaw(record)
        if flaw and f"{record}: {flaw.text}" in job.known_problems:
            return tool_errors(self.user, record)
        if tool_class is None and (is_new or "config" in changed):
            return {"tool_class": _("There is no tool class %s.") % quoted(record.tool_class)}
        # Only a new config, so that a tool that was never set up can still be switched or renamed.
        must_fit = is_new or "config" in changed
        if tool_class and must_fit and (errors := config_errors(tool_class, record.config)):
            return {"config": describe(errors)}
        return tool_errors(self.user, record)
