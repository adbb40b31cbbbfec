from django.apps import AppConfig
from django.db.models.signals import post_migrate


class ConversationsConfig(AppConfig):
    name = "conversations"

    def ready(self) -> None:
        from conversations.search.triggers import install_triggers

        post_migrate.connect(install_triggers, sender=self)
