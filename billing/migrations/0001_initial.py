import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("orgs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Plan",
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
                ("slug", models.SlugField(unique=True)),
                ("name", models.CharField(max_length=50)),
                ("has_web_search", models.BooleanField(default=False, verbose_name="includes Web Search")),
                ("monthly_searches", models.PositiveIntegerField(default=0, verbose_name="searches a month")),
                ("max_sites", models.PositiveIntegerField(default=500, verbose_name="sites on each list")),
            ],
            options={
                "ordering": ["monthly_searches", "slug"],
            },
        ),
        migrations.CreateModel(
            name="Month",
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
                ("start", models.DateField()),
                ("used", models.PositiveIntegerField(default=0, verbose_name="searches")),
                ("allowance", models.PositiveIntegerField(default=0)),
                ("warned_percent", models.PositiveSmallIntegerField(default=0)),
                ("closed", models.BooleanField(default=False)),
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
                "ordering": ["-start"],
                "indexes": [models.Index(fields=["closed", "start"], name="billing_mon_closed_56589d_idx")],
                "constraints": [models.UniqueConstraint(fields=("org", "start"), name="one_row_a_month")],
            },
        ),
        migrations.CreateModel(
            name="Subscription",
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
                    "allowance_override",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Leave empty for the plan's number.",
                        null=True,
                        verbose_name="searches a month",
                    ),
                ),
                ("member_cap", models.PositiveIntegerField(blank=True, null=True)),
                ("personal_caps", models.JSONField(blank=True, default=dict)),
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
                (
                    "plan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="billing.plan"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("org",), name="one_subscription")],
            },
        ),
        migrations.CreateModel(
            name="Tally",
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
                ("month", models.DateField()),
                ("kind", models.CharField(max_length=10)),
                ("key", models.CharField(max_length=400)),
                ("count", models.IntegerField()),
                ("last_at", models.DateTimeField()),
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
                "constraints": [
                    models.UniqueConstraint(fields=("org", "month", "kind", "key"), name="one_tally")
                ],
            },
        ),
    ]
