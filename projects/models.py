"""Projects and their files. The tables keep the `conversations_` prefix that they were released with."""

from typing import TYPE_CHECKING
from urllib.parse import quote

from django.db import models
from django_scopes import ScopedManager

from agents.models import Agent
from orgs.models import Member, OrgOwned


class Project(OrgOwned):
    name = models.CharField(max_length=100)
    agents = models.ManyToManyField(Agent, related_name="+")

    class Meta:
        db_table = "conversations_project"
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/projects/{self.id}/"


class ProjectMember(OrgOwned):
    project = models.ForeignKey(Project, models.CASCADE, related_name="people")
    member = models.ForeignKey(Member, models.CASCADE, related_name="project_roles")
    is_admin = models.BooleanField(default=False)

    class Meta:
        db_table = "conversations_projectmember"
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["project", "member"], name="once_in_a_project")]


class FileManager(models.Manager["File"]):
    def get_queryset(self) -> "models.QuerySet[File]":
        return super().get_queryset().defer("terms")  # It is large, and only a search reads it.


class File(OrgOwned):
    """A path, with a summary of its latest version. A deleted file keeps its history."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="files", db_index=False)
    path = models.CharField(max_length=255)
    version = models.PositiveIntegerField(default=0)
    deleted = models.BooleanField(default=True)
    from_web = models.BooleanField(default=False)
    # An agent chose the name after reading web text, so listing it exposes other agents to that text.
    named_from_web = models.BooleanField(default=False)
    size = models.PositiveIntegerField(default=0)
    updated_at = models.DateTimeField(auto_now=True)
    # Set on the deleted file that a move leaves at the old path, until a new file takes the path.
    moved_to = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    # The STEMS_VERSION of `terms`. 0 until the latest version is indexed.
    stems_version = models.PositiveSmallIntegerField(default=0)
    # What the latest version can be found by. See index.py.
    terms = models.TextField(blank=True)

    if not TYPE_CHECKING:
        objects = ScopedManager(org="org_id", _manager_class=FileManager)

    class Meta:
        db_table = "conversations_file"
        constraints = [models.UniqueConstraint(fields=["project", "path"], name="one_file_a_path")]

    def __str__(self) -> str:
        return self.path

    def get_absolute_url(self) -> str:
        return f"/projects/{self.project_id}/file/{quote(self.path)}"

    @property
    def permalink(self) -> str:
        """It outlasts a move. Add `?version=n` for one version."""
        return f"/files/{self.id}/"

    def latest(self) -> "FileVersion":
        return self.versions.get(number=self.version)


class FileVersion(OrgOwned):
    file = models.ForeignKey(File, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    content = models.TextField(blank=True)
    deleted = models.BooleanField(default=False)
    from_web = models.BooleanField(default=False)
    # The addresses in it that a person typed or Citewell received. Only those become links.
    addresses: "models.JSONField[list[str]]" = models.JSONField(default=list)
    author = models.CharField(max_length=254)
    agent = models.CharField(max_length=40, blank=True)
    approved_by = models.CharField(max_length=254, blank=True)
    remark = models.TextField(blank=True)
    # The address, within Citewell, of the reply that it was saved from.
    origin = models.CharField(max_length=200, blank=True)
    # It is the text of an uploaded document, and `unread` says what could not be read of that.
    converted = models.BooleanField(default=False)
    unread = models.TextField(blank=True)

    class Meta:
        db_table = "conversations_fileversion"
        constraints = [models.UniqueConstraint(fields=["file", "number"], name="one_version_a_number")]
