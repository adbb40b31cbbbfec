from functools import cached_property

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from orgs.models import OrgOwned
from websearch.search import MAX_RESULTS
from websearch.sites import Rules

MAX_SEARCHES = 10
HANDLE = r"[a-z0-9](?:[a-z0-9_-]*[a-z0-9])?"


class Skill(models.Model):
    """Something that an agent can be given. The list is the same in every organization."""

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
    instructions = models.TextField(blank=True, max_length=20_000)
    built_in = models.BooleanField(default=False, editable=False)
    # Skills' slugs. They are read for every reply, so they are not a table of their own.
    skills: "models.JSONField[list[str]]" = models.JSONField(default=list, blank=True)
    only_domains: "models.JSONField[list[str]]" = models.JSONField(default=list, blank=True)
    never_domains: "models.JSONField[list[str]]" = models.JSONField(default=list, blank=True)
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

    @cached_property
    def rules(self) -> Rules:
        return Rules().narrowed(only=self.only_domains, never=self.never_domains)
