import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("billing", "0002_token_budget"),
        ("orgs", "0004_names"),
    ]

    operations = [
        migrations.CreateModel(
            name="StripeCustomer",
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
                ("stripe_id", models.CharField(max_length=255, unique=True)),
                ("checkout_id", models.CharField(blank=True, max_length=255)),
                ("checkout_terms", models.CharField(blank=True, max_length=300)),
                ("retrievals", models.PositiveIntegerField(default=0)),
                ("recent_events", models.JSONField(blank=True, default=list)),
            ],
        ),
        migrations.CreateModel(
            name="StripeSubscription",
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
                ("stripe_id", models.CharField(max_length=255, unique=True)),
                ("status", models.CharField(max_length=30)),
                ("started_at", models.DateTimeField()),
                ("period_ends_at", models.DateTimeField()),
                ("cancels_at", models.DateTimeField(null=True)),
                ("had_trial", models.BooleanField(default=False)),
                ("grace_ends_at", models.DateTimeField(null=True)),
                ("grace_is_over", models.BooleanField(default=False)),
                ("retrieval", models.PositiveIntegerField(default=0)),
            ],
            options={
                "ordering": ["-started_at", "-created_at"],
            },
        ),
        migrations.AddField(
            model_name="plan",
            name="shown_price",
            field=models.CharField(
                blank=True,
                help_text="Such as $49 a month. Stripe charges its own.",
                max_length=60,
                verbose_name="price to show",
            ),
        ),
        migrations.AddField(
            model_name="plan",
            name="stripe_price_id",
            field=models.CharField(
                blank=True,
                help_text="Of a recurring price. Leave empty if the plan is not sold through Stripe.",
                max_length=255,
                validators=[
                    django.core.validators.RegexValidator(
                        "^price_\\w+\\Z", "A price's id starts with price_."
                    )
                ],
                verbose_name="Stripe price id",
            ),
        ),
        migrations.AddField(
            model_name="plan",
            name="trial_days",
            field=models.PositiveSmallIntegerField(
                blank=True,
                help_text="An organization gets one trial, of any plan. Leave empty for none.",
                null=True,
                validators=[django.core.validators.MaxValueValidator(730)],
            ),
        ),
        migrations.AddField(
            model_name="subscription",
            name="set_by",
            field=models.CharField(
                blank=True, choices=[("operator", "Operator"), ("stripe", "Stripe")], max_length=10
            ),
        ),
        migrations.AddConstraint(
            model_name="plan",
            constraint=models.UniqueConstraint(
                condition=models.Q(("stripe_price_id", ""), _negated=True),
                fields=("stripe_price_id",),
                name="one_plan_a_price",
                violation_error_message="Another plan has that Stripe price.",
            ),
        ),
        migrations.AddField(
            model_name="stripecustomer",
            name="org",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="orgs.organization",
                verbose_name="organization",
            ),
        ),
        migrations.AddField(
            model_name="stripesubscription",
            name="org",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="orgs.organization",
                verbose_name="organization",
            ),
        ),
        migrations.AddField(
            model_name="stripesubscription",
            name="plan",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="billing.plan"
            ),
        ),
        migrations.AddConstraint(
            model_name="stripecustomer",
            constraint=models.UniqueConstraint(fields=("org",), name="one_stripe_customer"),
        ),
        migrations.AddIndex(
            model_name="stripesubscription",
            index=models.Index(fields=["org", "-started_at"], name="billing_str_org_id_e54a20_idx"),
        ),
    ]
