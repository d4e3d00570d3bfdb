"""Queries whose SQL is written once. Their rows are read anew each time.

The ORM takes about five times as long to write a query as the database takes to answer it, and
the loop asks the same few for every call.
"""

from collections.abc import Callable
from typing import Any

from django.db import connections, router
from django.db.models import Expression, Field, QuerySet
from django.db.models.query import ModelIterable


class _Slot(Expression):
    """Stands in the SQL's parameters for the argument at its position."""

    def __init__(self, position: int, field: Field) -> None:
        super().__init__(output_field=field)
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", (self,)


class Prepared:
    """Call it with a value for each slot. It gives instances, or the tuples of a values_list."""

    def __init__(self, build: Callable[..., QuerySet[Any, Any]], fields: tuple[Any, ...]) -> None:
        self._build, self._fields = build, fields
        self._queryset: Any = None
        self._written: dict[str, tuple[Any, str, Any, Any]] = {}

    def __call__(self, *values: Any) -> list[Any]:
        if self._queryset is None:
            self._queryset = self._build(*(_Slot(*item) for item in enumerate(self._fields)))
        model = self._queryset.model
        connection = connections[alias := router.db_for_read(model)]
        compiler, sql, parameters, converters = self._written.get(alias) or self._write(alias)
        given = [
            field.get_db_prep_value(value, connection)
            for field, value in zip(self._fields, values, strict=True)
        ]
        with connection.cursor() as cursor:
            cursor.execute(sql, [given[p.position] if type(p) is _Slot else p for p in parameters])
            rows = list(compiler.apply_converters(cursor.fetchall(), converters))
        if self._queryset._iterable_class is not ModelIterable:
            return rows
        names = [column.target.attname for column, _, _ in compiler.select]
        return [model.from_db(alias, names, row) for row in rows]

    def _write(self, alias: str) -> tuple[Any, str, Any, Any]:
        compiler = self._queryset.query.chain().get_compiler(alias)
        sql, parameters = compiler.as_sql()
        converters = compiler.get_converters([column for column, _, _ in compiler.select])
        self._written[alias] = compiler, sql, parameters, converters
        return self._written[alias]


def prepared(*columns: Any) -> Callable[[Callable[..., QuerySet[Any, Any]]], Prepared]:
    """For a function that builds a queryset. Each argument is compared with one of the columns."""
    return lambda build: Prepared(build, tuple(column.field for column in columns))
