"""Opens data/site.sql.gz, the SQLite database that make_data.py wrote with version 1.

That version needed django CMS 5.1, so its data is never opened on 5.0.
"""

import gzip
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.core.management.color import no_style
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.test import override_settings

DATA = Path(__file__).with_name("data")
RELEASED_MIGRATIONS = {"aitools": "0001_initial", "aitools_cms": "0001_initial"}


def restore(file=":memory:"):
    database = sqlite3.connect(file)
    database.executescript(gzip.decompress((DATA / "site.sql.gz").read_bytes()).decode())
    return database


@contextmanager
def upgraded_database():
    """The test database holds the stored rows, migrated to today, until all is rolled back.

    Only our own migrations run. Those of the other apps would take most of a minute.
    """
    # SQLite changes tables inside a transaction only if its checks were switched off before.
    with connection.constraint_checks_disabled(), transaction.atomic():
        with override_settings(MIGRATION_MODULES={}):
            _go_back_to_the_released_tables()
            _copy_rows()
            executor = MigrationExecutor(connection)
            leaves = executor.loader.graph.leaf_nodes()
            state = executor.migrate([leaf for leaf in leaves if leaf[0] in RELEASED_MIGRATIONS])
        ContentType.objects.clear_cache()
        emit_post_migrate_signal(0, False, connection.alias, apps=state.apps, plan=[])
        yield
        transaction.set_rollback(True)
    ContentType.objects.clear_cache()
    # PostgreSQL does not roll sequences back.
    _reset_sequences()


def _go_back_to_the_released_tables():
    # Before any table goes: importing the CMS's migrations reads the stored templates.
    migrations = MigrationExecutor(connection).loader.disk_migrations
    with connection.schema_editor() as editor:
        for label in RELEASED_MIGRATIONS:
            for model in apps.get_app_config(label).get_models():
                if model._meta.managed and not model._meta.proxy:
                    editor.delete_model(model)
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    recorder.flush()
    recorder.migration_qs.bulk_create(
        recorder.Migration(app=app, name=name)
        for app, name in migrations
        # The tests' own app builds on our models.
        if app not in (*RELEASED_MIGRATIONS, "testapp")
    )
    MigrationExecutor(connection).migrate(list(RELEASED_MIGRATIONS.items()))


def _copy_rows():
    quote, introspection = connection.ops.quote_name, connection.introspection
    # Migrations leave some of PostgreSQL's checks immediate, and this defers them again.
    connection.check_constraints()
    with closing(restore()) as stored, connection.cursor() as cursor:
        for table in set(introspection.table_names()) - {"django_migrations"}:
            cursor.execute(f"DELETE FROM {quote(table)}")
            types = dict(stored.execute("SELECT name, type FROM pragma_table_info(?)", [table]))
            # Other releases of the packages may have other columns.
            present = introspection.get_table_description(cursor, table)
            if not (columns := [column.name for column in present if column.name in types]):
                continue
            names = ", ".join(map(quote, columns))
            marks = ", ".join("%s <> 0" if types[name] == "bool" else "%s" for name in columns)
            rows = stored.execute(f"SELECT {names} FROM {quote(table)}").fetchall()
            cursor.executemany(f"INSERT INTO {quote(table)} ({names}) VALUES ({marks})", rows)
    # PostgreSQL alters no table whose deferred checks are still open.
    connection.check_constraints()
    _reset_sequences()


def _reset_sequences():
    tables = connection.introspection.table_names()
    models = apps.get_models(include_auto_created=True)
    present = [model for model in models if model._meta.db_table in tables]
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), present):
            cursor.execute(statement)
