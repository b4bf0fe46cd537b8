"""The database as one SQLite file, whichever kind it is, and back again."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.core.management import CommandError
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import FileField, Model
from django.db.utils import load_backend

from apps.inference.models import InstalledModel
from pulmoscan.database import copy_sqlite, migrate

SNAPSHOT = "snapshot"
ROWS_AT_ONCE = 500
HASH_FIELDS = {"original": "sha256", "pdf": "pdf_sha256"}


@contextmanager
def opened(path: Path) -> Iterator[None]:
    """Makes the file the database SNAPSHOT."""
    wanted = {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
    configured = connections.configure_settings({DEFAULT_DB_ALIAS: wanted})[DEFAULT_DB_ALIAS]
    connections[SNAPSHOT] = load_backend(configured["ENGINE"]).DatabaseWrapper(configured, SNAPSHOT)
    connections.settings[SNAPSHOT] = configured
    try:
        yield
    finally:
        connections[SNAPSHOT].close()
        del connections[SNAPSHOT], connections.settings[SNAPSHOT]


def take(path: Path) -> None:
    path.unlink(missing_ok=True)
    if connection.vendor == "sqlite":
        copy_sqlite(path)
        return
    with opened(path):
        migrate(SNAPSHOT)
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("set transaction isolation level repeatable read, read only")
            _copy_rows(DEFAULT_DB_ALIAS, SNAPSHOT)


def check() -> None:
    with connections[SNAPSHOT].cursor() as cursor:
        cursor.execute("PRAGMA quick_check(1)")
        (verdict,) = cursor.fetchone()
    if verdict != "ok":
        raise CommandError(f"The database is damaged, so the last backup is kept: {verdict}")


def put_back() -> None:
    """Replaces every row with those of the open snapshot, all at once."""
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(connections[SNAPSHOT].settings_dict["NAME"])) as source:
            source.backup(connection.connection)
    else:
        _copy_rows(SNAPSHOT, DEFAULT_DB_ALIAS)


def files_named(alias: str) -> dict[str, str]:
    """Every clinic's file that a row names, with its hash if the row has one."""
    named: dict[str, str] = {}
    for model in _tables():
        names = {field.name for field in model._meta.fields}
        for field in model._meta.fields:
            if isinstance(field, FileField):
                hashed = [name for name in [HASH_FIELDS.get(field.name)] if name in names]
                rows = model._base_manager.using(alias).order_by().values_list(field.name, *hashed)
                named |= {name: "".join(known) for name, *known in rows.iterator() if name}
    return named


def model_folders(alias: str) -> list[str]:
    return [f"models/{model.hash}" for model in InstalledModel.objects.using(alias)]


def _tables() -> list[type[Model]]:
    return [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]


def _copy_rows(source: str, target: str) -> None:
    """Both kinds of database check foreign keys only at the commit, so any order will do."""
    operations, tables = connections[target].ops, _tables()
    with transaction.atomic(target), connections[target].cursor() as cursor:
        for statement in operations.sql_flush(no_style(), [t._meta.db_table for t in tables]):
            cursor.execute(statement)
        for model in tables:
            fields = [field for field in model._meta.concrete_fields if not field.generated]
            rows = model._base_manager.using(source).order_by().iterator(ROWS_AT_ONCE)
            while some := list(islice(rows, ROWS_AT_ONCE)):
                # Raw, as loaddata saves, since bulk_create would renew each automatic date.
                model._base_manager._insert(some, fields, raw=True, using=target)  # type: ignore
        for statement in operations.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
