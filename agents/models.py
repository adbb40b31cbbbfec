import hashlib
import re
import zlib
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django_scopes import ScopedManager

from agents.tool_schemas import normalize_schema
from core.addresses import MAX_URL
from orgs.models import Member, Organization, OrgOwned
from websearch.search import MAX_RESULTS
from websearch.sites import Rules

MAX_SEARCHES = 10
HANDLE = r"[a-z0-9](?:[a-z0-9_-]*[a-z0-9])?"


class Skill(models.Model):
    """A capability that an agent can be given. All organizations share the same skills."""

    WEB_SEARCH = "web_search"
    WEB_FETCH = "web_fetch"
    FILES = "files"

    slug = models.SlugField(primary_key=True)
    name = models.CharField(max_length=50)
    description = models.CharField(max_length=200)

    class Meta:
        ordering = ["-slug"]

    def __str__(self) -> str:
        return self.name


class Integration(OrgOwned):
    """An MCP server. `tools` is a snapshot that only an admin refreshes, so no tool changes unnoticed."""

    name = models.CharField(
        max_length=30,
        help_text="Agents see its tools as NAME__tool.",
        validators=[
            RegexValidator(
                r"\A[A-Za-z0-9]+(?:[_-][A-Za-z0-9]+)*\Z", "Use letters and digits, with - or _ between."
            )
        ],
    )
    url = models.CharField("address", max_length=500)
    tools: "models.JSONField[list[dict[str, Any]]]" = models.JSONField(default=list, blank=True)
    read_only: "models.JSONField[list[str]]" = models.JSONField(default=list, blank=True)
    problem = models.CharField(max_length=300, blank=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["org", "name"], name="one_integration_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def key_name(self) -> str:
        return f"integration:{self.id}"

    @cached_property
    def offered_tools(self) -> list[tuple[dict[str, Any], dict[str, Any]]]:
        """The tools whose input schema a model accepts, each with its normalized schema."""
        return [(tool, schema) for tool in self.tools if (schema := normalize_schema(tool["schema"]))]

    def qualified_tool_name(self, tool: str) -> str:
        """The tool's name in the form that model APIs require: up to 64 letters, digits, - and _."""
        label = f"{self.name}__{tool}"
        plain = re.sub(r"[^A-Za-z0-9_-]", "_", label)
        return label if plain[:64] == label else f"{plain[:55]}_{zlib.crc32(tool.encode()):08x}"


class OwnModel(OrgOwned):
    """A model server that gets all of the organization's calls, in place of the operator's."""

    class Api(models.TextChoices):
        CHAT = "chat", "Chat Completions"
        RESPONSES = "responses", "OpenAI Responses"
        ANTHROPIC = "anthropic", "Anthropic Messages"

    # One-to-one, so that a reply reads it in the query for its subscription.
    org = models.OneToOneField(Organization, models.CASCADE, related_name="own_model")
    url = models.CharField("address", max_length=500)
    default_model = models.CharField(max_length=200)
    other_models: "models.JSONField[list[str]]" = models.JSONField(default=list, blank=True)
    # Empty: by the host.
    api = models.CharField(max_length=10, choices=Api, blank=True)
    # None: by the model's name.
    context_tokens = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(2_000), MaxValueValidator(1_000_000)]
    )
    calls_tools = models.BooleanField(default=True)

    def __str__(self) -> str:
        return self.host

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def names(self) -> list[str]:
        return [self.default_model, *self.other_models]

    @property
    def key_name(self) -> str:
        """Named after the address, so that a key is never found for another one."""
        return f"model:{hashlib.sha256(self.url.encode()).hexdigest()}"


class Agent(OrgOwned):
    RESEARCHER = "researcher"
    ASSISTANT = "assistant"

    handle = models.CharField(
        max_length=40,
        validators=[
            RegexValidator(rf"\A{HANDLE}\Z", "Use lower-case letters and digits, with - or _ between.")
        ],
    )
    name = models.CharField(max_length=80)
    description = models.CharField(max_length=200, blank=True, help_text="What it is for. Everyone sees it.")
    instructions = models.TextField(blank=True, max_length=20_000)
    guardrails = models.TextField(blank=True, max_length=10_000)
    model = models.CharField(max_length=200, blank=True, help_text="Empty for the installation's default.")
    author = models.ForeignKey(Member, models.SET_NULL, null=True, editable=False, related_name="+")
    archived = models.BooleanField(default=False)
    hold_unsupported = models.BooleanField(default=False)
    built_in = models.BooleanField(default=False, editable=False)
    # Skills' slugs. They are read for every reply, so they are not a table of their own.
    skills: "models.JSONField[list[str]]" = models.JSONField(default=list, blank=True)
    helpers = models.ManyToManyField("self", symmetrical=False, blank=True, related_name="+")
    integrations = models.ManyToManyField(Integration, blank=True, related_name="+")
    only_domains: "models.JSONField[list[str]]" = models.JSONField(default=list, blank=True)
    never_domains: "models.JSONField[list[str]]" = models.JSONField(default=list, blank=True)
    # The hosts in its knowledge that an author has marked as the organization's own. The gate trusts them.
    own_sites: "models.JSONField[list[str]]" = models.JSONField(default=list, blank=True)
    # The addresses of pages that an author took out of its knowledge, which a sitemap must not bring back.
    removed_pages: "models.JSONField[list[str]]" = models.JSONField(default=list, blank=True)
    depth = models.CharField(
        max_length=10, choices=[("basic", "Basic"), ("advanced", "Advanced")], default="basic"
    )
    max_searches = models.PositiveSmallIntegerField(
        default=MAX_SEARCHES, validators=[MinValueValidator(1), MaxValueValidator(MAX_SEARCHES)]
    )
    max_results = models.PositiveSmallIntegerField(
        default=5, validators=[MinValueValidator(1), MaxValueValidator(MAX_RESULTS)]
    )

    class Meta:
        ordering = ["-built_in", "handle"]
        constraints = [models.UniqueConstraint(fields=["org", "handle"], name="one_agent_a_handle")]

    def __str__(self) -> str:
        return f"@{self.handle}"

    def get_absolute_url(self) -> str:
        return f"/agents/{self.id}/"

    @classmethod
    def active(cls) -> models.QuerySet["Agent"]:
        return cls.objects.filter(archived=False)

    @cached_property
    def rules(self) -> Rules:
        return Rules().narrowed(only=self.only_domains, never=self.never_domains)


class Document(OrgOwned):
    """One piece of an agent's own knowledge."""

    class Kind(models.TextChoices):
        TEXT = "text"
        QA = "qa", "Q&A"
        FILE = "file"
        PAGE = "page"

    class Status(models.TextChoices):
        WAITING = "waiting"
        READY = "ready"
        FAILED = "failed"

    # A deleted agent's documents may be very large, so a task erases them afterwards.
    agent = models.ForeignKey(Agent, models.DO_NOTHING, related_name="documents", db_constraint=False)
    kind = models.CharField(max_length=10, choices=Kind)
    title = models.CharField(max_length=300)
    text = models.TextField(blank=True)
    url = models.CharField(max_length=MAX_URL, blank=True)
    # The host that the text came from, after redirects.
    site = models.CharField(max_length=253, blank=True)
    sitemap = models.CharField(max_length=MAX_URL, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING, db_index=True)
    problem = models.CharField(max_length=300, blank=True)
    # What the reader could not read of the file or page, in sentences for the author.
    unread = models.TextField(blank=True, default="")
    passage_count = models.PositiveIntegerField(default=0)
    # When its text was last replaced. A reply from before then can no longer be cited from.
    changed_at = models.DateTimeField(null=True)
    # When an indexing task claimed it. Another task may take over after CLAIM_TIMEOUT.
    taken_at = models.DateTimeField(null=True)
    # The STEMS_VERSION of its passages. 0 until it is indexed.
    stems_version = models.PositiveSmallIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["agent", "stems_version"])]

    def __str__(self) -> str:
        return self.title


class Passage(models.Model):
    """A chunk of a document. SQLite's full-text index needs its integer key (agents/knowledge/index.py)."""

    org = models.ForeignKey(Organization, models.CASCADE, related_name="+", db_index=False)
    agent = models.ForeignKey(Agent, models.DO_NOTHING, related_name="+", db_constraint=False)
    document = models.ForeignKey(Document, models.CASCADE, related_name="passages")
    text = models.TextField()
    # What is indexed: the stems of the title and the text.
    words = models.TextField()

    if TYPE_CHECKING:
        objects = models.Manager()
    else:
        objects = ScopedManager(org="org_id")
