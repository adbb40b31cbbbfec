from celery import shared_task
from django.core.management import call_command

from orgs import notifications, receipts


@shared_task
def clear_expired() -> None:
    call_command("clearsessions")
    receipts.delete_expired()
    notifications.delete_expired()
