"""Database triggers note each change for the index, so that no write needs a query for it or can forget it.

A change empties the row's entry, which `index.py` fills later. A deletion removes the entry at once.
No trigger reads another table: SQLite could not rebuild that table in a migration.
"""

from typing import Any, NamedTuple

from django.db import connection, transaction

ENTRIES = "conversations_search_entry"


class Watched(NamedTuple):
    table: str
    # The kinds of entry that each row has. See `texts.py`.
    kinds: tuple[str, ...]
    columns: tuple[str, ...]


WATCHED = (
    Watched("conversations_conversation", ("title",), ("title",)),
    Watched("conversations_message", ("exchange",), ("text", "kind")),
    Watched("conversations_attachment", ("attachment",), ("name",)),
    Watched("conversations_attachmentpage", ("page",), ("text",)),
    Watched("conversations_file", ("path", "file"), ("path", "version")),
)


def install_triggers(**kwargs: Any) -> None:
    """Runs after `migrate`, as SQLite alters a table by rebuilding it, which drops its triggers."""
    if ENTRIES not in connection.introspection.table_names():
        return
    names = (
        "SELECT name FROM sqlite_master" if connection.vendor == "sqlite" else "SELECT tgname FROM pg_trigger"
    )
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(names)
        present = {name for (name,) in cursor.fetchall()}
        missing = {key: body for key, body in _triggers().items() if _name(*key) not in present}
        for (table, event), body in missing.items():
            for statement in _create(table, event, body):
                cursor.execute(statement)
        if missing:
            start_afresh()


def start_afresh() -> None:
    """Gives every row an empty entry. Oldest first, because results are ordered by the entries' ids."""
    rows = " UNION ALL ".join(
        f"SELECT org_id, '{kind}' AS kind, id, created_at FROM {each.table}"
        for each in WATCHED
        for kind in each.kinds
    )
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {ENTRIES}")
        cursor.execute(
            f"INSERT INTO {ENTRIES} (org_id, kind, row_id) "
            f"SELECT org_id, kind, id FROM ({rows}) every_row ORDER BY created_at"
        )


def _triggers() -> dict[tuple[str, str], str]:
    """The body for each table and event."""
    bodies = {}
    for table, kinds, columns in WATCHED:
        bodies[table, "insert"] = "".join(_note_change(kind, "new.id", "true") for kind in kinds)
        bodies[table, "update"] = "".join(_note_change(kind, "new.id", _differs(*columns)) for kind in kinds)
        bodies[table, "delete"] = f"DELETE FROM {ENTRIES} WHERE row_id = old.id;"
    # A reply is part of its message's entry.
    has_ended = "new.status <> 'running'"
    has_changed = f"{has_ended} AND ({_differs('status', 'text', 'sources')})"
    return bodies | {
        ("conversations_reply", "insert"): _note_change("exchange", "new.message_id", has_ended),
        ("conversations_reply", "update"): _note_change("exchange", "new.message_id", has_changed),
        ("conversations_reply", "delete"): f"UPDATE {ENTRIES} SET {_EMPTY} WHERE row_id = old.message_id;",
    }


_EMPTY = f"words = NULL, version = {ENTRIES}.version + 1"


def _note_change(kind: str, row_id: str, condition: str) -> str:
    return (
        f"INSERT INTO {ENTRIES} (org_id, kind, row_id) SELECT new.org_id, '{kind}', {row_id} "
        f"WHERE {condition} ON CONFLICT (row_id, kind) DO UPDATE SET {_EMPTY};"
    )


def _differs(*columns: str) -> str:
    return " OR ".join(f"old.{column} <> new.{column}" for column in columns)


def _name(table: str, event: str) -> str:
    return f"{table}_search_{event}"


def _create(table: str, event: str, body: str) -> list[str]:
    name = _name(table, event)
    trigger = f"CREATE TRIGGER {name} AFTER {event} ON {table} FOR EACH ROW"
    if connection.vendor == "sqlite":
        return [f"{trigger} BEGIN {body} END"]
    return [
        f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql "
        f"AS $$ BEGIN {body} RETURN NULL; END $$",
        f"{trigger} EXECUTE FUNCTION {name}()",
    ]
