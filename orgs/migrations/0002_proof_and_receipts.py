import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("orgs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("sealed", models.TextField(blank=True)),
            ],
        ),
        migrations.AddField(
            model_name="invitation",
            name="is_sending",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="member",
            name="waits_for",
            field=models.CharField(
                blank=True,
                choices=[("proof", "proof of their address"), ("consent", "them to keep the membership")],
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="proven",
            field=models.BooleanField(editable=False, null=True),
        ),
        # In two steps, so that the accounts that exist get None.
        migrations.AlterField(
            model_name="user",
            name="proven",
            field=models.BooleanField(default=False, editable=False, null=True),
        ),
    ]
