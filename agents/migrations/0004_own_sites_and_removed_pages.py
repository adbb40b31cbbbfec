import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0003_document_stems_version"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="own_sites",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="agent",
            name="removed_pages",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="document",
            name="changed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="document",
            name="agent",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="documents",
                to="agents.agent",
            ),
        ),
    ]
