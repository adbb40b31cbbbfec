from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, RegexValidator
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
    stripe_price_id = models.CharField(
        "Stripe price id",
        max_length=255,
        blank=True,
        validators=[RegexValidator(r"^price_\w+\Z", "A price's id starts with price_.")],
        help_text="Of a recurring price. Leave empty if the plan is not sold through Stripe.",
    )
    shown_price = models.CharField(
        "price to show", max_length=60, blank=True, help_text="Such as $49 a month. Stripe charges its own."
    )
    trial_days = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=[MaxValueValidator(730)],
        help_text="An organization gets one trial, of any plan. Leave empty for none.",
    )

    class Meta:
        ordering = ["monthly_searches", "slug"]
        constraints = [
            models.UniqueConstraint(
                fields=["stripe_price_id"],
                condition=~models.Q(stripe_price_id=""),
                name="one_plan_a_price",
                violation_error_message="Another plan has that Stripe price.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self.slug == self.FREE and self.stripe_price_id:
            raise ValidationError({"stripe_price_id": "This is the plan of those who do not pay."})


class Subscription(OrgOwned):
    class SetBy(models.TextChoices):
        OPERATOR = "operator"
        STRIPE = "stripe"

    plan = models.ForeignKey(Plan, models.PROTECT, related_name="+")
    # Empty while it has the plan that it was created with. Read it through `is_set_by_operator`.
    set_by = models.CharField(max_length=10, choices=SetBy, blank=True)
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
    # The two overrides of each plan that Stripe has moved it from, by slug. They return with that plan.
    earlier_overrides: "models.JSONField[dict[str, list[int | None]]]" = models.JSONField(
        default=dict, blank=True
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["org"], name="one_subscription")]

    def __str__(self) -> str:
        return f"{self.org}: {self.plan}"

    @classmethod
    def current(cls) -> "Subscription":
        return cls.objects.select_related("plan").get()

    @property
    def is_set_by_operator(self) -> bool:
        """If so, Stripe does not change the plan. Only the operator creates an organization above Free."""
        return self.set_by == self.SetBy.OPERATOR if self.set_by else self.plan.slug != Plan.FREE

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


class StripeCustomer(OrgOwned):
    """Ties an organization to Stripe, from its first Checkout on."""

    stripe_id = models.CharField(max_length=255, unique=True)
    # The only Checkout session that can still be paid, and the price and trial that it is for.
    checkout_id = models.CharField(max_length=255, blank=True)
    checkout_terms = models.CharField(max_length=300, blank=True)
    # Numbers the retrievals of its subscriptions, in the order that they began.
    retrievals = models.PositiveIntegerField(default=0)
    recent_events: "models.JSONField[list[str]]" = models.JSONField(default=list, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["org"], name="one_stripe_customer")]


class StripeSubscription(OrgOwned):
    """What Stripe last said of one subscription. Ended ones stay, as the record of a trial."""

    IN_GOOD_STANDING = ("active", "trialing")
    OVERDUE = ("past_due", "unpaid")
    ENDED = ("canceled", "incomplete_expired")

    stripe_id = models.CharField(max_length=255, unique=True)
    # None if no plan has ever had its price.
    plan = models.ForeignKey(Plan, models.PROTECT, null=True, related_name="+")
    status = models.CharField(max_length=30)
    started_at = models.DateTimeField()
    period_ends_at = models.DateTimeField()
    cancels_at = models.DateTimeField(null=True)
    had_trial = models.BooleanField(default=False)
    # Set only while a payment is overdue.
    grace_ends_at = models.DateTimeField(null=True)
    grace_is_over = models.BooleanField(default=False)
    # The number of the retrieval that this came from.
    retrieval = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["-started_at", "-created_at"]
        indexes = [models.Index(fields=["org", "-started_at"])]

    @classmethod
    def running(cls) -> "models.QuerySet[StripeSubscription]":
        """Those that Stripe may still charge for, the newest first."""
        return cls.objects.exclude(status__in=cls.ENDED).select_related("plan")

    @property
    def gives_plan(self) -> bool:
        is_in_grace = self.status in self.OVERDUE and not self.grace_is_over
        return self.status in self.IN_GOOD_STANDING or is_in_grace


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
