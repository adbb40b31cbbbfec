"""Projects and their files. The tables keep the `conversations_` prefix that they were released with."""

from urllib.parse import quote

from django.db import models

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

    class Meta:
        db_table = "conversations_file"
        constraints = [models.UniqueConstraint(fields=["project", "path"], name="one_file_a_path")]

    def __str__(self) -> str:
        return self.path

    def get_absolute_url(self) -> str:
        return f"/projects/{self.project_id}/file/{quote(self.path)}"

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
    remark = models.CharField(max_length=100, blank=True)

    class Meta:
        db_table = "conversations_fileversion"
        constraints = [models.UniqueConstraint(fields=["file", "number"], name="one_version_a_number")]

    @property
    def byline(self) -> str:
        who = f"@{self.agent} for {self.author}" if self.agent else self.author
        return f"{who}, approved by {self.approved_by}" if self.approved_by else who
