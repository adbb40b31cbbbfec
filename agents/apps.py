from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AgentsConfig(AppConfig):
    name = "agents"
    verbose_name = "Knowledge & skills"

    def ready(self) -> None:
        from agents.built_in import bring_up_to_date
        from agents.knowledge.triggers import restore_triggers

        post_migrate.connect(bring_up_to_date, sender=self)
        post_migrate.connect(restore_triggers, sender=self)
