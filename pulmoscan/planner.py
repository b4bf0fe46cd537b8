"""Tells SQLite what a busy clinic's tables look like, so that its plans are right at any size.

With no statistics it takes "clinic = ?" for a narrow search, and reads every row of the clinic.
ANALYZE would cure that only until a small clinic imports its archive. See sqlite.org/lang_analyze.
"""

from django.apps import apps
from django.db import connections, models

ROWS, ROWS_IN_A_PARTIAL_INDEX = 200_000, 100_000
FEW = ("clinic", "model", "machine", "user", "sent_by", "signed_by")  # Keys with few values


def describe_tables(using: str, **signal: object) -> None:
    connection = connections[using]
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE sqlite_schema")  # Makes sqlite_stat1, and later reloads it.
        cursor.execute("DELETE FROM sqlite_stat1")
        for model in apps.get_models():
            fields = {field.column: field for field in model._meta.local_concrete_fields}
            if "clinic_id" not in fields:
                continue
            table = model._meta.db_table
            indexes = 'SELECT name, "unique", partial FROM pragma_index_list(%s)'
            for name, unique, partial in cursor.execute(indexes, [table]).fetchall():
                columns = cursor.execute(
                    "SELECT name FROM pragma_index_info(%s)", [name]
                ).fetchall()
                rows = [ROWS_IN_A_PARTIAL_INDEX if partial else ROWS]
                for (column,) in columns:
                    rows.append(max(2, rows[-1] // _values(fields.get(column))))
                stat = " ".join(map(str, [*rows[:-1], 1 if unique else rows[-1]]))
                cursor.execute("INSERT INTO sqlite_stat1 VALUES (%s, %s, %s)", [table, name, stat])
        cursor.execute("ANALYZE sqlite_schema")


def _values(field: models.Field | None) -> int:
    """Roughly how many different ones the column holds."""
    if field is None or field.name in FEW:
        return 1
    if field.choices or isinstance(field, models.BooleanField | models.GeneratedField):
        return 4
    return 1000 if type(field) is models.DateField else ROWS
