from django.db import models

from orgs.models import Identified, Member, OrgOwned


class Plan(Identified):
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=50)
    has_web_search = models.BooleanField("includes Web Search", default=False)
    monthly_searches = models.PositiveIntegerField("searches a month", default=0)
    max_sites = models.PositiveIntegerField("sites on each list", default=500)

    class Meta:
        ordering = ["monthly_searches", "slug"]

    def __str__(self) -> str:
        return self.name


class Subscription(OrgOwned):
    plan = models.ForeignKey(Plan, models.PROTECT, related_name="+")
    allowance_override = models.PositiveIntegerField(
        "searches a month", null=True, blank=True, help_text="Leave empty for the plan's number."
    )
    member_cap = models.PositiveIntegerField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["org"], name="one_subscription")]

    def __str__(self) -> str:
        return f"{self.org}: {self.plan}"

    @classmethod
    def current(cls) -> "Subscription":
        return cls.objects.select_related("plan").get()

    @property
    def allowance(self) -> int:
        if not self.plan.has_web_search:
            return 0
        return self.plan.monthly_searches if self.allowance_override is None else self.allowance_override


class Month(OrgOwned):
    """One calendar month in UTC. Its first search makes the row, so the reset needs no scheduler."""

    start = models.DateField()
    used = models.PositiveIntegerField("searches", default=0)

    class Meta:
        ordering = ["-start"]
        constraints = [models.UniqueConstraint(fields=["org", "start"], name="one_row_a_month")]

    def __str__(self) -> str:
        return f"{self.start:%B %Y}"


class Search(OrgOwned):
    """That a search was made, by whom and how it ended. Never what it was for."""

    month = models.DateField()
    member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+", db_index=False)
    agent = models.CharField(max_length=40, blank=True)
    failure = models.CharField(max_length=30, blank=True)
    hint = models.CharField(max_length=300, blank=True)

    class Meta:
        indexes = [models.Index(fields=["org", "month", "member"])]
