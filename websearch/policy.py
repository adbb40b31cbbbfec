"""An organization's current web policy: whether it may search, and its site rules."""

from dataclasses import dataclass

from django.conf import settings

from billing.models import Plan, Subscription
from core.addresses import parse_address
from websearch.models import Kind, SearchSettings, SiteRule
from websearch.notices import SWITCH_PATH, Notice, SearchRefused
from websearch.sites import Rules


@dataclass(frozen=True, slots=True)
class Policy:
    settings: SearchSettings
    subscription: Subscription

    @classmethod
    def current(cls, subscription: Subscription | None = None) -> "Policy":
        return cls(SearchSettings.objects.get(), subscription or Subscription.current())

    def disabled_notice(self) -> Notice | None:
        if not self.subscription.plan.has_web_search:
            return Notice("plan_lacks_search", plan_lacks_search(self.subscription.plan))
        return None if self.settings.enabled else Notice.of("search_off")

    def require_on(self) -> None:
        if notice := self.disabled_notice():
            raise SearchRefused(notice.code, notice.detail)


def plan_lacks_search(plan: Plan) -> str:
    others = " or ".join(Plan.objects.filter(has_web_search=True).values_list("name", flat=True))
    return (
        f"Web Search is not part of your organization's {plan} plan. An org admin can get the "
        f"{others or 'right'} plan under Org settings → Plans & Billing, then turn it on under {SWITCH_PATH}."
    )


def own_sites() -> list[str]:
    address = parse_address(settings.SITE_URL)
    return [*settings.OWN_DOMAINS, *([address.host] if address else [])]


def org_rules(*, with_own_sites: bool = False) -> Rules:
    """`with_own_sites` leaves the installation's own sites unblocked: agent knowledge often uses them."""
    listed = list(SiteRule.objects.values_list("kind", "site"))
    blocked = [site for kind, site in listed if kind == Kind.BLOCKED]
    allowed = [site for kind, site in listed if kind == Kind.ALLOWED]
    if not with_own_sites:
        blocked += own_sites()
    return Rules().narrowed(never=blocked, only=allowed)
