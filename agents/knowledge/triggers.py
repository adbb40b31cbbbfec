"""SQLite alters a table by rebuilding it, which drops the triggers that keep the full-text index."""

from importlib import import_module
from typing import Any

from django.db import connection, transaction


def restore_triggers(**kwargs: Any) -> None:
    """Runs after `migrate`."""
    if connection.vendor != "sqlite" or "agents_passage_fts" not in connection.introspection.table_names():
        return
    migration = import_module("agents.migrations.0002_full_text")
    triggers = [sql for sql in migration.STATEMENTS["sqlite"] if sql.startswith("CREATE TRIGGER")]
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT sql FROM sqlite_master WHERE type = 'trigger'")
        present = {sql for (sql,) in cursor.fetchall()}
        if missing := [sql for sql in triggers if sql not in present]:
            for sql in missing:
                cursor.execute(sql)
            # Rows may have changed while the triggers were gone.
            cursor.execute("INSERT INTO agents_passage_fts (agents_passage_fts) VALUES ('delete-all')")
            tokens = migration.tokens("agent_id", "words")
            cursor.execute(
                f"INSERT INTO agents_passage_fts (rowid, tokens) SELECT id, {tokens} FROM agents_passage"
            )
