import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import websearch.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("orgs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="KeptQuery",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="created"
                    ),
                ),
                ("reply_id", models.UUIDField(db_index=True)),
                ("step", models.PositiveIntegerField()),
                ("text", models.TextField()),
                (
                    "org",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="orgs.organization",
                        verbose_name="organization",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SiteRule",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="created"
                    ),
                ),
                (
                    "kind",
                    models.CharField(choices=[("blocked", "Blocked"), ("allowed", "Allowed")], max_length=10),
                ),
                ("site", models.CharField(max_length=253)),
                ("note", models.CharField(blank=True, max_length=200)),
                ("added_by", models.CharField(max_length=254)),
                (
                    "org",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="orgs.organization",
                        verbose_name="organization",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AllowedSite",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("websearch.siterule",),
        ),
        migrations.CreateModel(
            name="BlockedSite",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("websearch.siterule",),
        ),
        migrations.CreateModel(
            name="SearchSettings",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="created"
                    ),
                ),
                ("enabled", models.BooleanField(default=False)),
                (
                    "provider",
                    models.CharField(
                        choices=websearch.models.provider_choices, default="brave", max_length=20
                    ),
                ),
                ("send_allow_list", models.BooleanField(default=True)),
                ("read_pages", models.BooleanField(default=True)),
                ("keep_queries", models.BooleanField(default=False)),
                ("private_terms", models.JSONField(blank=True, default=list)),
                ("agreed_by", models.CharField(blank=True, max_length=254)),
                ("agreed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "org",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="orgs.organization",
                        verbose_name="organization",
                    ),
                ),
            ],
            options={
                "verbose_name": "Web Search",
                "verbose_name_plural": "Web Search",
                "constraints": [models.UniqueConstraint(fields=("org",), name="one_search_settings")],
            },
        ),
        migrations.AddConstraint(
            model_name="siterule",
            constraint=models.UniqueConstraint(fields=("org", "kind", "site"), name="one_rule_a_site"),
        ),
    ]
