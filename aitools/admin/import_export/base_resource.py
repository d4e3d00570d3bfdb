"""What the imports of tools and of agents share: one row's way from its cells to its record."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.contrib.admin.models import ADDITION, CHANGE, LogEntry
from django.contrib.auth import get_permission_codename
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils.text import normalize_newlines
from django.utils.translation import gettext as _
from import_export.fields import Field
from import_export.instance_loaders import BaseInstanceLoader
from import_export.resources import Resource
from import_export.results import Result, RowResult
from tablib import Dataset

from aitools.admin.escalation import holds
from aitools.admin.import_export.cells import Cell, Mark, Structure, Word, quoted
from aitools.admin.import_export.formats import NUMBER, FileError, column_key
from aitools.admin.import_export.preview import Difference

logger = logging.getLogger("aitools")


class Column(Field):
    """A field of the record itself."""

    def __init__(self, cell: Cell) -> None:
        super().__init__(widget=cell)

    def read(self, record: Any, user: Any) -> Any:
        return getattr(record, self.column_name)

    def check(self, value: Any, job: "RowImport") -> None:
        """Raise ValueError for a value that contradicts another row."""

    def write(self, record: Any, value: Any, job: "RowImport") -> None:
        """Raise ValueError or ValidationError for a value that is refused."""
        old = self.read(record, job.user)
        # Spreadsheets change line ends and outer spaces on their own.
        if not (isinstance(old, str) and _plain(old) == _plain(value)):
            setattr(record, self.column_name, value)


class Part(Column):
    """Rows that hang on the record, and so are written after it is saved."""


class Origin(Column):
    def __init__(self) -> None:
        super().__init__(Word())

    def write(self, record: Any, value: str, job: "RowImport") -> None:
        # A row that was copied in a spreadsheet repeats the origin of another.
        if record.pk is None and value and not type(record).objects.filter(origin=value).exists():
            record.origin = value[: record._meta.get_field("origin").max_length]


class KnownProblems(Column):
    """What was broken when the file was made, which an import tells from a mistake in the file."""

    def __init__(self) -> None:
        super().__init__(Structure({"type": "array", "items": {"type": "string"}}))


def _plain(text: str) -> str:
    return normalize_newlines(text).strip()


class RowImport(RowResult):
    """The import of one row, and its outcome."""

    def __init__(self, resource: "SetupResource", row: dict[str, Any]) -> None:
        super().__init__()
        self.resource, self.user, self.row = resource, resource.user, row
        self.number = row[NUMBER]
        self.differences: list[Difference] = []
        self.notes: list[str] = []
        self.known_problems: list[str] = []
        self.warnings: list[str] = []
        self.problems: dict[str, list[str]] = {}

    def run(self) -> None:
        values = self._values()
        record = self.instance = self.resource.record_for(self.row)
        is_new = record.pk is None
        self.require("add" if is_new else "change", record)
        self._write(record, {c: v for c, v in values.items() if not isinstance(c, Part)})
        if is_new or self.differences:
            self._validate(record)
            record.save()
        self._write(record, {c: v for c, v in values.items() if isinstance(c, Part)})
        self._stop_at_problems()
        if self.differences:
            self.warnings = self.resource.problems_of(record)
        changed = self.IMPORT_TYPE_UPDATE if self.differences else self.IMPORT_TYPE_SKIP
        self.import_type = self.IMPORT_TYPE_NEW if is_new else changed
        self.add_instance_info(record)
        if self.differences:
            columns = ", ".join(difference.column for difference in self.differences)
            self.log(record, " ".join([_("Imported: %s.") % columns, *self.notes]), is_new)

    def require(self, action: str, record: Model) -> None:
        opts = record._meta
        permission = f"{opts.app_label}.{get_permission_codename(action, opts)}"
        if not holds(self.user, permission, record):
            raise ValidationError(_("You lack the permission %s.") % permission)

    def log(self, record: Model, message: str, is_new: bool = False) -> None:
        if self.user.pk is None:
            # The record's history in the admin cannot hold an entry with no user.
            transaction.on_commit(partial(logger.info, "%r: %s", record, message))
        else:
            flag = ADDITION if is_new else CHANGE
            LogEntry.objects.log_actions(self.user.pk, [record], flag, message)

    def _values(self) -> dict[Column, Any]:
        values = {}
        for name, column in self.resource.fields.items():
            with self._column(name):
                value = column.widget.clean(self.row.get(name, Mark.BLANK))
                if value is Mark.BLANK:
                    continue
                if isinstance(column, KnownProblems):
                    self.known_problems = value
                else:
                    column.check(value, self)
                    values[column] = value
        if not values.get(self.resource.fields["name"]):
            self.problems.setdefault("name", [_("This is required.")])
        elif (first := self.resource.first_rows[name_in(self.row)]) != self.number:
            self.problems["name"] = [_("Row %d has this name already.") % first]
        self._stop_at_problems()
        return values

    def _write(self, record: Model, values: dict[Column, Any]) -> None:
        for column, value in values.items():
            with self._column(column.column_name):
                before = column.read(record, self.user)
                if value != before:
                    column.write(record, value, self)
                    if (after := column.read(record, self.user)) != before:
                        # A new record had no values, only defaults.
                        before = before if record.pk else None
                        self.differences.append(Difference(column.column_name, before, after))

    def _validate(self, record: Model) -> None:
        self._stop_at_problems()
        changed = {difference.column for difference in self.differences}
        for name, message in self.resource.record_errors(record, changed, self).items():
            self.problems[name] = [str(message)]
        try:
            record.full_clean(exclude=self.problems.keys())
        except ValidationError as error:
            self.problems |= error.message_dict
        self._stop_at_problems()

    @contextmanager
    def _column(self, name: str) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            self.problems[name] = error.messages
        except ValueError as error:
            self.problems[name] = [str(error)]

    def _stop_at_problems(self) -> None:
        if self.problems:
            raise ValidationError(self.problems)


def name_in(row: dict[str, Any], column: str = "name") -> str:
    cell = row.get(column)
    return "" if cell is None or isinstance(cell, Mark) else str(cell).strip()


class Report(Result):
    def problems(self) -> list[str]:
        """Each reason why nothing was imported."""
        found = [str(error.error) for error in self.base_errors]
        for job in self.rows:
            errors = job.validation_error.message_dict if job.validation_error else {}
            for column, messages in errors.items():
                place = _("Row %(row)d, column %(column)s")
                if column == NON_FIELD_ERRORS:
                    place = _("Row %(row)d")
                found.append(
                    f"{place % {'row': job.number, 'column': column}}: {' '.join(messages)}"
                )
        return found

    def summary(self) -> str:
        return _("%(new)d new, %(update)d changed, %(skip)d unchanged.") % self.totals

    def notable_rows(self) -> list[RowImport]:
        return [job for job in self.rows if job.differences or job.notes]


class SetupResource(Resource):
    """Imports all rows or none, with the rights of `user`."""

    class Meta:
        import_id_fields = ["name"]
        instance_loader_class = BaseInstanceLoader
        use_transactions = True

    def __init__(self, *, user: Any, **kwargs: Any) -> None:
        super().__init__()
        self.user = user
        self.new_groups: set[int] = set()
        self.group_descriptions: dict[str, tuple[int, str]] = {}

    @classmethod
    def get_display_name(cls) -> str:
        return cls._meta.model._meta.verbose_name_plural

    @classmethod
    def get_result_class(cls) -> type[Report]:
        return Report

    def record_for(self, row: dict[str, Any]) -> Any:
        """The record that the row is about, or a new one."""
        return self.records.get(name_in(row)) or self._meta.model()

    def record_errors(self, record: Any, changed: set[str], job: RowImport) -> dict[str, str]:
        """What the admin's form would refuse beyond the model's own checks, by column."""
        raise NotImplementedError

    def problems_of(self, record: Any) -> list[str]:
        """What keeps a stored record from working."""
        raise NotImplementedError

    def match_records(self, rows: list[dict[str, Any]]) -> dict[str, Any]:
        """The stored records by their name in the file. By origin first, so none gets a twin."""
        stored = {record.name: record for record in self._meta.model.objects.all()}
        by_origin = {record.origin: record for record in stored.values() if record.origin}
        matches = {}
        # Of several rows with one origin, the one that also has the record's name is the original.
        for row in sorted(rows, key=lambda row: not _is_original(row, by_origin)):
            if record := by_origin.pop(name_in(row, "origin"), None):
                matches[name_in(row)] = stored.pop(record.name)
        self.renames = {r.name: name for name, r in matches.items() if r.name != name}
        for name in self.renames:
            self.free_name(name)
        return stored | matches

    def free_name(self, name: str) -> None:
        """Another row, even an earlier one, may take the name that a record gives up."""
        record = self._meta.model.objects.get(name=name)
        record.name = f"#{record.pk}"
        # Saved, not updated, so that what follows a rename follows this step too.
        record.save(update_fields=["name"])

    def import_data(self, dataset: Dataset, *args: Any, **kwargs: Any) -> Report:
        try:
            dataset.headers = self._column_names(dataset.headers)
        except FileError as error:
            report = Report()
            self.handle_import_error(report, error)
            return report
        return super().import_data(dataset, *args, **kwargs, rollback_on_validation_errors=True)

    def _column_names(self, headers: list[str]) -> list[str]:
        """The headers, with a label of the admin such as "default" as its column's name."""
        labels = {column_key(f.verbose_name): f.name for f in self._meta.model._meta.fields}
        names = [NUMBER]
        for header in headers[1:]:
            name = header if header in self.fields else labels.get(header, "")
            if name not in self.fields:
                message = _("There is no column %(header)s. The columns are: %(known)s.")
                raise FileError(
                    message % {"header": quoted(header), "known": ", ".join(self.fields)}
                )
            if name in names:
                raise FileError(_("The column %s is there twice.") % quoted(name))
            names.append(name)
        return names

    def import_data_inner(self, dataset: Dataset, *args: Any, **kwargs: Any) -> Report:
        rows = [dict(zip(dataset.headers, row, strict=True)) for row in dataset]
        self.first_rows = {name_in(row): row[NUMBER] for row in reversed(rows)}
        self.records = self.match_records(rows)
        return super().import_data_inner(dataset, *args, **kwargs)

    def import_row(self, row: dict[str, Any], instance_loader: Any, **kwargs: Any) -> RowImport:
        job = RowImport(self, row)
        try:
            with transaction.atomic(using=self.get_db_connection_name()):
                job.run()
        except ValidationError as error:
            job.import_type = job.IMPORT_TYPE_INVALID
            job.validation_error = ValidationError(error.update_error_dict({}))
        return job

    def filter_export(self, queryset: QuerySet[Any], **kwargs: Any) -> QuerySet[Any]:
        return queryset.prefetch_related(None)

    def export_field(self, field: Column, instance: Model, **kwargs: Any) -> Any:
        if isinstance(field, KnownProblems):
            return self.problems_of(instance)
        return field.read(instance, self.user)


def _is_original(row: dict[str, Any], by_origin: dict[str, Any]) -> bool:
    record = by_origin.get(name_in(row, "origin"))
    return record is not None and record.name == name_in(row)
