from django.db import migrations, models

# The tables and the column keep their names.
STATE = [
    migrations.AlterField(
        "conversation",
        "project",
        models.ForeignKey(
            "projects.project", models.CASCADE, null=True, related_name="conversations", db_index=False
        ),
    ),
    migrations.RenameField("conversation", "door", "channel"),
    migrations.AlterField(
        "conversation",
        "channel",
        models.CharField(
            choices=[("app", "App"), ("playground", "Playground"), ("widget", "Widget"), ("api", "Api")],
            db_column="door",
            default="app",
            max_length=10,
        ),
    ),
    *(migrations.DeleteModel(name) for name in ("FileVersion", "File", "ProjectMember", "Project", "Widget")),
]


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0001_initial"),
        ("projects", "0001_initial"),
        ("gateways", "0001_initial"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(state_operations=STATE),
        migrations.AddField("reply", "model", models.TextField(blank=True)),
        migrations.AddField("reply", "usage", models.JSONField(default=dict)),
    ]
