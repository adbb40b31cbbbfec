"""Takes these models over from `conversations`, in Django's state only."""

import uuid

from django.db import migrations, models
from django.utils import timezone


def org_owned(name, fields, **options):
    common = [
        ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
        ("created_at", models.DateTimeField("created", default=timezone.now, editable=False)),
        (
            "org",
            models.ForeignKey(
                "orgs.organization",
                models.CASCADE,
                db_index=False,
                related_name="+",
                verbose_name="organization",
            ),
        ),
    ]
    options["db_table"] = f"conversations_{name.lower()}"
    return migrations.CreateModel(name, [*common, *fields], options)


STATE = [
    org_owned(
        "Project",
        [
            ("name", models.CharField(max_length=100)),
            ("agents", models.ManyToManyField("agents.agent", related_name="+")),
        ],
        ordering=["name"],
    ),
    org_owned(
        "ProjectMember",
        [
            ("project", models.ForeignKey("projects.project", models.CASCADE, related_name="people")),
            ("member", models.ForeignKey("orgs.member", models.CASCADE, related_name="+")),
            ("is_admin", models.BooleanField(default=False)),
        ],
        ordering=["created_at"],
        constraints=[models.UniqueConstraint(fields=("project", "member"), name="once_in_a_project")],
    ),
    org_owned(
        "File",
        [
            (
                "project",
                models.ForeignKey("projects.project", models.CASCADE, db_index=False, related_name="files"),
            ),
            ("path", models.CharField(max_length=255)),
            ("version", models.PositiveIntegerField(default=0)),
            ("deleted", models.BooleanField(default=True)),
            ("from_web", models.BooleanField(default=False)),
            ("named_from_web", models.BooleanField(default=False)),
            ("size", models.PositiveIntegerField(default=0)),
            ("updated_at", models.DateTimeField(auto_now=True)),
        ],
        constraints=[models.UniqueConstraint(fields=("project", "path"), name="one_file_a_path")],
    ),
    org_owned(
        "FileVersion",
        [
            (
                "file",
                models.ForeignKey("projects.file", models.CASCADE, db_index=False, related_name="versions"),
            ),
            ("number", models.PositiveIntegerField()),
            ("content", models.TextField(blank=True)),
            ("deleted", models.BooleanField(default=False)),
            ("from_web", models.BooleanField(default=False)),
            ("addresses", models.JSONField(default=list)),
            ("author", models.CharField(max_length=254)),
            ("agent", models.CharField(blank=True, max_length=40)),
            ("approved_by", models.CharField(blank=True, max_length=254)),
            ("remark", models.CharField(blank=True, max_length=100)),
        ],
        constraints=[models.UniqueConstraint(fields=("file", "number"), name="one_version_a_number")],
    ),
]


class Migration(migrations.Migration):
    initial = True

    dependencies = [("conversations", "0002_reply_model_and_usage")]

    operations = [migrations.SeparateDatabaseAndState(state_operations=STATE)]
