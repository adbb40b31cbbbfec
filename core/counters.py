from collections.abc import Collection, Sequence
from typing import Any
from uuid import uuid4

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model
from django.utils import timezone


def add_up(
    model: type[Model], rows: Sequence[dict[str, Any]], *, key: Sequence[str], sums: Collection[str]
) -> None:
    """Inserts the rows in one statement. Where the key exists, `sums` are added to and the rest replaced.

    The ORM's upsert can only replace a value.
    """
    if not rows:
        return
    connection = connections[DEFAULT_DB_ALIAS]  # Django's proxy would look it up again for each value.
    table, names, now = model._meta.db_table, ["id", "created_at", *rows[0]], timezone.now()
    fields = [next(field for field in model._meta.fields if field.column == name) for name in names]
    # Sorted, so that concurrent calls lock rows in the same order and cannot deadlock.
    ordered = sorted(rows, key=lambda row: [row[name] for name in key])
    values = [
        field.get_db_prep_save(value, connection)
        for row in ordered
        for field, value in zip(fields, (uuid4(), now, *row.values()), strict=True)
    ]
    placeholders = ", ".join([f"({', '.join(['%s'] * len(names))})"] * len(rows))
    changes = (
        f"{name} = {f'{table}.{name} + ' if name in sums else ''}excluded.{name}"
        for name in rows[0]
        if name not in key
    )
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({', '.join(names)}) VALUES {placeholders} "
            f"ON CONFLICT ({', '.join(key)}) DO UPDATE SET {', '.join(changes)}",
            values,
        )
