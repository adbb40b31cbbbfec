"""The full-text index of passages, which Django's models cannot describe for both databases.

Each word is indexed behind its agent's id, so a search never reads, counts or waits for another agent's
passages. The opening words, which are the title's, are indexed once more, with "t" for "w".

SQLite rebuilds a table to alter it, and that drops its triggers: a migration that alters Passage has to make
them again.
"""

from django.db import migrations


def tokens(agent, words):
    marked = "replace(' ' || {}, ' ', ' ' || " + agent + " || '{}')"
    return f"ltrim({marked.format(words, 'w')} || {marked.format(f'substr({words}, 1, 60)', 't')})"


ADD = f"INSERT INTO agents_passage_fts (rowid, tokens) VALUES (new.id, {tokens('new.agent_id', 'new.words')})"
REMOVE = (
    "INSERT INTO agents_passage_fts (agents_passage_fts, rowid, tokens) "
    f"VALUES ('delete', old.id, {tokens('old.agent_id', 'old.words')})"
)
HEX = "replace(agent::text, '-', '')"
STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE agents_passage_fts USING fts5"
        "(tokens, content='', detail=none, columnsize=0, tokenize=ascii)",
        f"CREATE TRIGGER agents_passage_added AFTER INSERT ON agents_passage BEGIN {ADD}; END",
        f"CREATE TRIGGER agents_passage_removed AFTER DELETE ON agents_passage BEGIN {REMOVE}; END",
        f"CREATE TRIGGER agents_passage_changed AFTER UPDATE ON agents_passage BEGIN {REMOVE}; {ADD}; END",
    ],
    "postgresql": [
        "CREATE FUNCTION agents_passage_vector(agent uuid, words text) RETURNS tsvector "
        "LANGUAGE plpgsql IMMUTABLE AS "
        f"$$ BEGIN RETURN array_to_tsvector(string_to_array({tokens(HEX, 'words')}, ' ')); END $$",
        # Every search reads the whole list of pending entries, so that is kept short (in kB).
        "CREATE INDEX agents_passage_fts ON agents_passage USING gin (agents_passage_vector(agent_id, words)) "
        "WITH (gin_pending_list_limit = 256)",
        # For a common word the planner would rather scan the table, which makes every row's vector anew.
        """CREATE FUNCTION agents_passage_matches(search text, most integer) RETURNS text
        LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off AS $$ BEGIN
            RETURN array_to_json(ARRAY(
                SELECT id FROM agents_passage
                WHERE agents_passage_vector(agent_id, words) @@ replace(search, ' ', '&')::tsquery LIMIT most
            ));
        END $$""",
    ],
}


def add_index(apps, schema_editor):
    for statement in STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("agents", "0001_initial")]
    operations = [migrations.RunPython(add_index)]
