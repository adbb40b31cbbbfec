from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0002_full_text"),
        ("orgs", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="document",
            name="stems_version",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["agent", "stems_version"], name="agents_docu_agent_i_c6d2e7_idx"),
        ),
    ]
