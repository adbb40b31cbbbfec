from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from orgs.models import OrgOwned
from websearch.providers import PROVIDERS, SearchService

MAX_STEPS, MAX_ROWS, MAX_COLUMNS = 12, 50, 12


def _limit(most: int) -> "models.PositiveSmallIntegerField[int, int]":
    validators = [MinValueValidator(1), MaxValueValidator(most)]
    return models.PositiveSmallIntegerField(default=most, validators=validators)


def provider_choices() -> list[tuple[str, str]]:
    return [(slug, service.name) for slug, service in PROVIDERS.items()]


class SearchSettings(OrgOwned):
    enabled = models.BooleanField(default=False)
    provider = models.CharField(max_length=20, choices=provider_choices, default="brave")
    send_allow_list = models.BooleanField(default=True)
    read_pages = models.BooleanField(default=True)
    keep_queries = models.BooleanField(default=False)
    keep_pages = models.BooleanField(default=True)
    check_claims = models.BooleanField(default=True)
    studies = models.BooleanField(default=True)
    watches = models.BooleanField(default=True)
    max_steps = _limit(MAX_STEPS)
    max_rows = _limit(MAX_ROWS)
    max_columns = _limit(MAX_COLUMNS)
    private_terms: "models.JSONField[list[str]]" = models.JSONField(default=list, blank=True)
    agreed_by = models.CharField(max_length=254, blank=True)
    agreed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = verbose_name_plural = "Web Search"
        constraints = [models.UniqueConstraint(fields=["org"], name="one_search_settings")]

    def __str__(self) -> str:
        return "Web Search"

    @property
    def service(self) -> SearchService:
        return PROVIDERS[self.provider]


class Kind(models.TextChoices):
    BLOCKED = "blocked"
    ALLOWED = "allowed"


class SiteRule(OrgOwned):
    kind = models.CharField(max_length=10, choices=Kind)
    site = models.CharField(max_length=253)
    note = models.CharField(max_length=200, blank=True)
    added_by = models.CharField(max_length=254)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["org", "kind", "site"], name="one_rule_a_site")]

    def __str__(self) -> str:
        return self.site

    @classmethod
    def sites(cls, kind: str) -> list[str]:
        return list(cls.objects.filter(kind=kind).order_by("created_at").values_list("site", flat=True))


class BlockedSite(SiteRule):
    class Meta:
        proxy = True


class AllowedSite(SiteRule):
    class Meta:
        proxy = True


class KeptQuery(OrgOwned):
    """A query as it was sent. There are rows here only while the organization has `keep_queries` on."""

    reply_id = models.UUIDField(db_index=True)
    step = models.PositiveIntegerField()
    text = models.TextField()
