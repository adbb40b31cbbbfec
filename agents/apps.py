from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AgentsConfig(AppConfig):
    name = "agents"
    verbose_name = "Knowledge & skills"

    def ready(self) -> None:
        from agents.built_in import sync_built_ins
        from agents.knowledge.triggers import restore_triggers

        post_migrate.connect(sync_built_ins, sender=self)
        post_migrate.connect(restore_triggers, sender=self)
