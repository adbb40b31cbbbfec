"""The index behind the sidebar's search. Its tables are no models, as no dump or export needs them.

Each word is indexed behind its audience, so a search reads nobody else's entries. The triggers that fill
the table are made after `migrate`, by conversations/search/triggers.py.
"""

from django.db import migrations


def tokens(row=""):
    return f"{row}audience || replace({row}words, ' ', ' ' || {row}audience)"


def entries(serial, uuid):
    return [
        f"""CREATE TABLE conversations_search_entry (
            id {serial},
            org_id {uuid} NOT NULL,
            kind text NOT NULL,
            row_id {uuid} NOT NULL,
            version integer NOT NULL DEFAULT 0,
            subject_id {uuid},
            audience text,
            words text,
            UNIQUE (row_id, kind)
        )""",
        "CREATE INDEX conversations_search_newest ON conversations_search_entry (org_id, id)",
        "CREATE INDEX conversations_search_waiting ON conversations_search_entry (org_id, id) WHERE words IS NULL",
    ]


ADD = f"INSERT INTO conversations_search_fts (rowid, tokens) SELECT new.id, {tokens('new.')} WHERE new.words NOTNULL"
REMOVE = (
    "INSERT INTO conversations_search_fts (conversations_search_fts, rowid, tokens) "
    f"SELECT 'delete', old.id, {tokens('old.')} WHERE old.words NOTNULL"
)
STATEMENTS = {
    "sqlite": [
        *entries("integer PRIMARY KEY AUTOINCREMENT", "char(32)"),
        "CREATE VIRTUAL TABLE conversations_search_fts USING fts5"
        "(tokens, content='', detail=none, columnsize=0, tokenize=ascii)",
        "CREATE TRIGGER conversations_search_entry_changed AFTER UPDATE ON conversations_search_entry "
        f"WHEN old.words NOTNULL OR new.words NOTNULL BEGIN {REMOVE}; {ADD}; END",
        # It counts the removed entries whose words may still be in the index's segments.
        "CREATE TABLE conversations_search_fts_removed AS SELECT 0 AS entries",
        "CREATE TRIGGER conversations_search_entry_removed AFTER DELETE ON conversations_search_entry "
        f"WHEN old.audience NOTNULL BEGIN {REMOVE}; "
        "UPDATE conversations_search_fts_removed SET entries = entries + 1; END",
    ],
    "postgresql": [
        *entries("bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "uuid"),
        "CREATE FUNCTION conversations_search_vector(audience text, words text) RETURNS tsvector "
        "LANGUAGE plpgsql IMMUTABLE STRICT AS "
        f"$$ BEGIN RETURN array_to_tsvector(string_to_array({tokens()}, ' ')); END $$",
        # Every search reads the whole list of pending entries, so that is kept short (in kB).
        "CREATE INDEX conversations_search_fts ON conversations_search_entry "
        "USING gin (conversations_search_vector(audience, words)) WITH (gin_pending_list_limit = 256) "
        "WHERE words IS NOT NULL",
        # A scan of the table, or a bitmap that outgrows its memory, would make every row's vector anew.
        """CREATE FUNCTION conversations_search_matches(search tsquery, most integer) RETURNS SETOF bigint
        LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off SET work_mem = '64MB'
        SET max_parallel_workers_per_gather = 0 AS $$ BEGIN
            RETURN QUERY SELECT max(id) FROM conversations_search_entry
            WHERE words IS NOT NULL AND conversations_search_vector(audience, words) @@ search
            GROUP BY subject_id ORDER BY 1 DESC LIMIT most;
        END $$""",
    ],
}


def add_index(apps, schema_editor):
    for statement in STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("conversations", "0006_message_kind"), ("projects", "0003_search_moves_and_origins")]
    operations = [migrations.RunPython(add_index)]
