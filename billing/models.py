from uuid import UUID

from django.db import models

from orgs.models import OrgOwned, UUIDModel


class Plan(UUIDModel):
    FREE = "free"

    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=50)
    has_web_search = models.BooleanField("includes Web Search", default=False)
    monthly_searches = models.PositiveIntegerField("searches a month", default=0)
    monthly_tokens = models.PositiveBigIntegerField(
        "model tokens a month", null=True, blank=True, help_text="Input and output. Leave empty for no limit."
    )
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
    # Keyed by member id. Every search reads them, so they are not a table of their own.
    personal_caps: "models.JSONField[dict[str, int]]" = models.JSONField(default=dict, blank=True)
    # The same three for model tokens.
    token_override = models.PositiveBigIntegerField(null=True, blank=True)
    member_token_cap = models.PositiveBigIntegerField(null=True, blank=True)
    personal_token_caps: "models.JSONField[dict[str, int]]" = models.JSONField(default=dict, blank=True)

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

    def cap_of(self, member_id: UUID | None) -> int | None:
        return self.personal_caps.get(str(member_id), self.member_cap) if member_id else None

    @property
    def token_allowance(self) -> int | None:
        return self.plan.monthly_tokens if self.token_override is None else self.token_override

    def token_cap_of(self, member_id: UUID | None) -> int | None:
        return self.personal_token_caps.get(str(member_id), self.member_token_cap) if member_id else None


class Month(OrgOwned):
    """One calendar month in UTC. Its first search makes the row, so the reset needs no scheduler."""

    start = models.DateField()
    used = models.PositiveIntegerField("searches", default=0)
    # A copy for the usage history. Searches are checked against the subscription's allowance.
    allowance = models.PositiveIntegerField(default=0)
    warned_percent = models.PositiveSmallIntegerField(default=0)
    closed = models.BooleanField(default=False)

    class Meta:
        ordering = ["-start"]
        constraints = [models.UniqueConstraint(fields=["org", "start"], name="one_row_a_month")]
        indexes = [models.Index(fields=["closed", "start"])]

    def __str__(self) -> str:
        return f"{self.start:%B %Y}"


class Tally(OrgOwned):
    """A monthly counter, such as the searches of one day or one agent. It never stores a search query."""

    DAY, AGENT, MEMBER, FAILURE, CITED, SCREENED = "day", "agent", "member", "failure", "cited", "screened"
    # WIDGET counts answered widget messages. TODAY rows enforce daily limits and are erased after their day.
    WIDGET, TODAY = "widget", "today"

    month = models.DateField()
    kind = models.CharField(max_length=10)
    key = models.CharField(max_length=400)
    count = models.IntegerField()
    last_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["org", "month", "kind", "key"], name="one_tally")]


class TokenTally(OrgOwned):
    """A month's model tokens for one day, agent or member. It never stores any text."""

    DAY, AGENT, MEMBER = "day", "agent", "member"
    # Only these spend the budget: the calls of the operator's model, in all (no key) and for each member.
    BUDGET = "budget"

    month = models.DateField()
    kind = models.CharField(max_length=10)
    key = models.CharField(max_length=40)
    # Input and output, and how much of that is input, cached input, and of a model whose price is known.
    tokens = models.BigIntegerField()
    input = models.BigIntegerField()
    cached = models.BigIntegerField()
    priced = models.BigIntegerField()
    # In billionths of a US dollar, at list prices.
    cost = models.BigIntegerField()
    warned_percent = models.PositiveSmallIntegerField(db_default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["org", "month", "kind", "key"], name="one_token_tally")
        ]
        indexes = [models.Index(fields=["month", "kind", "key"])]


class FreeTokens(UUIDModel):
    """What all the Free organizations that one person founded have used. It outlasts them, for its month."""

    month = models.DateField()
    # A keyed hash of their address.
    founder = models.CharField(max_length=64)
    tokens = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["month", "founder"], name="one_free_count")]
