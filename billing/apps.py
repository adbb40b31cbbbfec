from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate

# Searches and model tokens a month.
STANDARD_PLANS = {
    "free": (0, 200_000),
    "team": (0, 10_000_000),
    "business": (5_000, 100_000_000),
    "enterprise": (50_000, None),
}


class BillingConfig(AppConfig):
    name = "billing"
    verbose_name = "Operator"

    def ready(self) -> None:
        post_migrate.connect(self.add_plans, sender=self)

    def add_plans(self, **kwargs: Any) -> None:
        for slug, (searches, tokens) in STANDARD_PLANS.items():
            defaults = {
                "name": slug.title(),
                "has_web_search": searches > 0,
                "monthly_searches": searches,
                "monthly_tokens": tokens,
            }
            self.get_model("Plan")._default_manager.get_or_create(slug=slug, defaults=defaults)
