"""Takes the widget over from `conversations`, in Django's state only."""

import uuid

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import migrations, models
from django.utils import timezone

LANGUAGES = [("en", "English"), ("de", "Deutsch"), ("fr", "Français"), ("it", "Italiano"), ("es", "Español")]

FIELDS = [
    ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
    ("created_at", models.DateTimeField("created", default=timezone.now, editable=False)),
    (
        "org",
        models.ForeignKey(
            "orgs.organization", models.CASCADE, db_index=False, related_name="+", verbose_name="organization"
        ),
    ),
    ("agent", models.OneToOneField("agents.agent", models.CASCADE, related_name="+")),
    ("published", models.BooleanField(default=False)),
    ("origins", models.JSONField(blank=True, default=list)),
    ("tools", models.JSONField(blank=True, default=list)),
    (
        "searches_a_reply",
        models.PositiveSmallIntegerField(
            "searches per reply", default=1, validators=[MinValueValidator(1), MaxValueValidator(10)]
        ),
    ),
    ("visitor_messages", models.PositiveIntegerField("messages per visitor per day", default=30)),
    ("daily_messages", models.PositiveIntegerField("messages per day, from all visitors", default=500)),
    (
        "daily_searches",
        models.PositiveIntegerField(
            "searches per day, for all visitors",
            null=True,
            blank=True,
            help_text="Empty means 1% of your organization's monthly allowance.",
        ),
    ),
    (
        "colour",
        models.CharField(
            max_length=7,
            default="#0f766e",
            validators=[RegexValidator(r"\A#[0-9a-fA-F]{6}\Z", "Write it like #0f766e.")],
        ),
    ),
    (
        "greeting",
        models.CharField(
            max_length=500, blank=True, help_text="Empty gives a plain one in the language below."
        ),
    ),
    ("language", models.CharField(max_length=2, choices=LANGUAGES, default="en")),
    (
        "show_sources",
        models.BooleanField(
            "show sources under replies",
            default=False,
            help_text="Names the agent's own knowledge that a reply used. “From the web” shows either way.",
        ),
    ),
    (
        "contact_url",
        models.CharField(
            "“Contact a person” link",
            max_length=500,
            blank=True,
            help_text="A web or e-mail address. Optional.",
        ),
    ),
]
STATE = [migrations.CreateModel("Widget", FIELDS, {"db_table": "conversations_widget"})]


class Migration(migrations.Migration):
    initial = True

    dependencies = [("conversations", "0002_reply_model_and_usage")]

    operations = [migrations.SeparateDatabaseAndState(state_operations=STATE)]
