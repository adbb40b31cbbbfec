"""The full-text index of passages, which Django's models cannot describe for both databases.

SQLite rebuilds a table to alter it, and that drops its triggers: a migration that alters Passage has to make
them again.
"""

from django.db import migrations

ADD = "INSERT INTO agents_passage_fts (rowid, agent_id, words) VALUES (new.id, new.agent_id, new.words)"
REMOVE = (
    "INSERT INTO agents_passage_fts (agents_passage_fts, rowid, agent_id, words) "
    "VALUES ('delete', old.id, old.agent_id, old.words)"
)
STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE agents_passage_fts USING fts5"
        "(agent_id, words, content=agents_passage, content_rowid=id, tokenize='porter unicode61')",
        f"CREATE TRIGGER agents_passage_added AFTER INSERT ON agents_passage BEGIN {ADD}; END",
        f"CREATE TRIGGER agents_passage_removed AFTER DELETE ON agents_passage BEGIN {REMOVE}; END",
        f"CREATE TRIGGER agents_passage_changed AFTER UPDATE ON agents_passage BEGIN {REMOVE}; {ADD}; END",
    ],
    "postgresql": [
        "ALTER TABLE agents_passage ADD vector tsvector GENERATED ALWAYS AS (to_tsvector('english', words)) STORED",
        "CREATE INDEX agents_passage_vector ON agents_passage USING gin (vector)",
    ],
}


def add_index(apps, schema_editor):
    for statement in STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("agents", "0001_initial")]
    operations = [migrations.RunPython(add_index)]
