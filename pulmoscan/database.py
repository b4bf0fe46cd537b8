"""Brings the database up to this version's tables, safely."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

LOCK = int.from_bytes(b"PulmoScn")


@contextmanager
def alone() -> Iterator[None]:
    """No other process, on any machine, is inside this at the same time."""
    if connection.vendor == "sqlite":
        with FileLock(settings.HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("select pg_advisory_lock(%s)", [LOCK])
        try:
            yield
        finally:
            cursor.execute("select pg_advisory_unlock(%s)", [LOCK])


def upgrade() -> None:
    with alone():
        migrate(DEFAULT_DB_ALIAS, copy_into=settings.HOME)


def migrate(alias: str, copy_into: Path | None = None) -> None:
    executor = MigrationExecutor(connections[alias])
    loader = executor.loader
    applied = set(loader.applied_migrations)
    squashed = {name for each in loader.disk_migrations.values() for name in each.replaces}
    unknown = applied - set(loader.disk_migrations) - squashed
    if any(f"apps.{app}" in settings.INSTALLED_APPS for app, _ in unknown):
        raise CommandError("The database is from a newer PulmoScan. Upgrade this one to open it.")
    if executor.migration_plan(loader.graph.leaf_nodes()):
        if applied and copy_into and connections[alias].vendor == "sqlite":
            # Named by how far it had come, so that a second try can't replace the first's copy
            copy_sqlite(copy_into / f"before-upgrade-{len(applied)}.sqlite3")
        call_command("migrate", database=alias, verbosity=0, skip_checks=True)


def copy_sqlite(path: Path) -> None:
    """A consistent copy in one file, though others are writing."""
    connection.ensure_connection()
    with closing(sqlite3.connect(path)) as copy:
        connection.connection.backup(copy)
        copy.execute("PRAGMA journal_mode=DELETE")
