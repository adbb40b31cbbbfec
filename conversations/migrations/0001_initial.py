import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import conversations.models.approvals
import conversations.models.chat


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents", "0001_initial"),
        ("orgs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Conversation",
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
                    "door",
                    models.CharField(
                        choices=[
                            ("app", "App"),
                            ("playground", "Playground"),
                            ("widget", "Widget"),
                            ("api", "Api"),
                        ],
                        default="app",
                        max_length=10,
                    ),
                ),
                ("temporary", models.BooleanField(default=False)),
                ("title", models.CharField(blank=True, max_length=200)),
                ("last_agent", models.CharField(blank=True, max_length=40)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents.agent",
                    ),
                ),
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
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="orgs.member",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Message",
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
                ("text", models.TextField()),
                ("is_report", models.BooleanField(default=False)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="orgs.member",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="conversations.conversation",
                    ),
                ),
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
            name="Project",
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
                ("name", models.CharField(max_length=100)),
                ("agents", models.ManyToManyField(related_name="+", to="agents.agent")),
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
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="File",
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
                ("path", models.CharField(max_length=255)),
                ("version", models.PositiveIntegerField(default=0)),
                ("deleted", models.BooleanField(default=True)),
                ("from_web", models.BooleanField(default=False)),
                ("named_from_web", models.BooleanField(default=False)),
                ("size", models.PositiveIntegerField(default=0)),
                ("updated_at", models.DateTimeField(auto_now=True)),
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
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="conversations.project",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="conversation",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="conversations",
                to="conversations.project",
            ),
        ),
        migrations.CreateModel(
            name="ProjectMember",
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
                ("is_admin", models.BooleanField(default=False)),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="orgs.member"
                    ),
                ),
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
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="people",
                        to="conversations.project",
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.CreateModel(
            name="Reply",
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
                ("handle", models.CharField(max_length=40)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("stopped", "Stopped"),
                            ("held", "Held"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("html", models.TextField(blank=True)),
                ("sources", models.JSONField(default=list)),
                ("notices", models.JSONField(default=list)),
                ("activity", models.JSONField(default=list)),
                ("claims", models.JSONField(default=list)),
                ("held", models.JSONField(default=dict)),
                ("from_web", models.BooleanField(default=False)),
                ("exposed", models.BooleanField(default=False)),
                ("rating", models.SmallIntegerField(default=0)),
                ("lease_until", models.DateTimeField(default=conversations.models.chat.new_lease)),
                ("stop_requested", models.BooleanField(default=False)),
                ("retried", models.BooleanField(default=False)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="agents.agent",
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replies",
                        to="conversations.message",
                    ),
                ),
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
                "verbose_name_plural": "replies",
                "ordering": ["created_at"],
            },
        ),
        migrations.CreateModel(
            name="Approval",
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
                ("agent", models.CharField(max_length=40)),
                ("asked_by", models.CharField(max_length=254)),
                ("hosts", models.JSONField(default=list)),
                ("decision", models.CharField(default="pending", max_length=10)),
                ("decided_by", models.CharField(blank=True, max_length=254)),
                ("expires_at", models.DateTimeField(default=conversations.models.approvals.new_expiry)),
                ("path", models.CharField(blank=True, max_length=255)),
                ("base_version", models.PositiveIntegerField(default=0)),
                ("content", models.TextField(blank=True)),
                ("deletes", models.BooleanField(default=False)),
                ("addresses", models.JSONField(default=list)),
                ("diff", models.TextField(blank=True)),
                ("tool", models.CharField(blank=True, max_length=200)),
                ("label", models.CharField(blank=True, max_length=64)),
                ("arguments", models.TextField(blank=True)),
                ("outcome", models.TextField(blank=True)),
                (
                    "integration",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="agents.integration",
                    ),
                ),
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
                    "reply",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="approvals",
                        to="conversations.reply",
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.CreateModel(
            name="Widget",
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
                ("published", models.BooleanField(default=False)),
                ("origins", models.JSONField(blank=True, default=list)),
                ("tools", models.JSONField(blank=True, default=list)),
                (
                    "searches_a_reply",
                    models.PositiveSmallIntegerField(
                        default=1,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10),
                        ],
                        verbose_name="searches per reply",
                    ),
                ),
                (
                    "visitor_messages",
                    models.PositiveIntegerField(default=30, verbose_name="messages per visitor per day"),
                ),
                (
                    "daily_messages",
                    models.PositiveIntegerField(
                        default=500, verbose_name="messages per day, from all visitors"
                    ),
                ),
                (
                    "daily_searches",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Empty means 1% of your organization's monthly allowance.",
                        null=True,
                        verbose_name="searches per day, for all visitors",
                    ),
                ),
                (
                    "colour",
                    models.CharField(
                        default="#0f766e",
                        max_length=7,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A#[0-9a-fA-F]{6}\\Z", "Write it like #0f766e."
                            )
                        ],
                    ),
                ),
                (
                    "greeting",
                    models.CharField(
                        blank=True, help_text="Empty gives a plain one in the language below.", max_length=500
                    ),
                ),
                (
                    "language",
                    models.CharField(
                        choices=[
                            ("en", "English"),
                            ("de", "Deutsch"),
                            ("fr", "Français"),
                            ("it", "Italiano"),
                            ("es", "Español"),
                        ],
                        default="en",
                        max_length=2,
                    ),
                ),
                (
                    "show_sources",
                    models.BooleanField(
                        default=False,
                        help_text="Names the agent's own knowledge that a reply used. “From the web” shows either way.",
                        verbose_name="show sources under replies",
                    ),
                ),
                (
                    "contact_url",
                    models.CharField(
                        blank=True,
                        help_text="A web or e-mail address. Optional.",
                        max_length=500,
                        verbose_name="“Contact a person” link",
                    ),
                ),
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.agent"
                    ),
                ),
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
            name="FileVersion",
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
                ("number", models.PositiveIntegerField()),
                ("content", models.TextField(blank=True)),
                ("deleted", models.BooleanField(default=False)),
                ("from_web", models.BooleanField(default=False)),
                ("addresses", models.JSONField(default=list)),
                ("author", models.CharField(max_length=254)),
                ("agent", models.CharField(blank=True, max_length=40)),
                ("approved_by", models.CharField(blank=True, max_length=254)),
                ("remark", models.CharField(blank=True, max_length=100)),
                (
                    "file",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="conversations.file",
                    ),
                ),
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
                    models.UniqueConstraint(fields=("file", "number"), name="one_version_a_number")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["conversation", "created_at"], name="conversatio_convers_4b968d_idx"),
        ),
        migrations.AddConstraint(
            model_name="file",
            constraint=models.UniqueConstraint(fields=("project", "path"), name="one_file_a_path"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["owner", "-updated_at"], name="conversatio_owner_i_0bb8cd_idx"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["project", "-updated_at"], name="conversatio_project_164f21_idx"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["agent", "-updated_at"], name="conversatio_agent_i_5c34b0_idx"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("temporary", True)), fields=["created_at"], name="temporary_chats"
            ),
        ),
        migrations.AddConstraint(
            model_name="projectmember",
            constraint=models.UniqueConstraint(fields=("project", "member"), name="once_in_a_project"),
        ),
        migrations.AddIndex(
            model_name="reply",
            index=models.Index(condition=models.Q(("status", "held")), fields=["org"], name="held_replies"),
        ),
        migrations.AddIndex(
            model_name="reply",
            index=models.Index(fields=["agent", "rating"], name="conversatio_agent_i_5f7ecb_idx"),
        ),
        migrations.AddIndex(
            model_name="approval",
            index=models.Index(
                fields=["org", "decision", "expires_at"], name="conversatio_org_id_ace88d_idx"
            ),
        ),
    ]
