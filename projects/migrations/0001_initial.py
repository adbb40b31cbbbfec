from django.db import migrations

from core.migration_operations import CopyModel

STATE = [
    CopyModel(name, from_app="conversations") for name in ("Project", "ProjectMember", "File", "FileVersion")
]


class Migration(migrations.Migration):
    dependencies = [("conversations", "0001_initial")]

    operations = [migrations.SeparateDatabaseAndState(state_operations=STATE)]
