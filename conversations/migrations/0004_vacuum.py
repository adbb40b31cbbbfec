"""0.1.0 left the text of deleted rows in SQLite's free pages. Rewriting the file drops them."""

from django.db import migrations


def vacuum(apps, schema_editor):
    if schema_editor.connection.vendor == "sqlite":
        schema_editor.execute("VACUUM")
        schema_editor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("conversations", "0003_agents_by_id")]
    operations = [migrations.RunPython(vacuum, migrations.RunPython.noop)]
