import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0004_own_sites_and_removed_pages"),
        ("conversations", "0002_move_models_add_usage"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="conversation",
            name="last_agent",
        ),
        migrations.AddField(
            model_name="approval",
            name="proposer",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="agents.agent"
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="no_agent_chosen",
            field=models.BooleanField(default=False),
        ),
    ]
