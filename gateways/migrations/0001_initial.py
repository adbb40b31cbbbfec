from django.db import migrations

from core.migration_operations import CopyModel

STATE = [CopyModel("Widget", from_app="conversations")]


class Migration(migrations.Migration):
    dependencies = [("conversations", "0001_initial")]

    operations = [migrations.SeparateDatabaseAndState(state_operations=STATE)]
