from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate

STANDARD_PLANS = {"free": 0, "team": 0, "business": 5_000, "enterprise": 50_000}


class BillingConfig(AppConfig):
    name = "billing"
    verbose_name = "Operator"

    def ready(self) -> None:
        post_migrate.connect(self.add_plans, sender=self)

    def add_plans(self, **kwargs: Any) -> None:
        for slug, searches in STANDARD_PLANS.items():
            defaults = {"name": slug.title(), "has_web_search": searches > 0, "monthly_searches": searches}
            self.get_model("Plan")._default_manager.get_or_create(slug=slug, defaults=defaults)
