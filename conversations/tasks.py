from datetime import timedelta

from celery import shared_task
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django_scopes import scope

from billing.models import Tally
from conversations.models import Attachment, Conversation, Message, Reply
from core.erasing import delete_in_batches, empty_log
from orgs.models import Organization
from websearch.models import KeptQuery, SearchSettings

# The task runs several times an hour, so a temporary chat is erased within a day.
TEMPORARY_FOR = timedelta(hours=23)


@shared_task
def erase_expired() -> None:
    with scope(org=None):
        _erase(Conversation.objects.filter(temporary=True, created_at__lt=timezone.now() - TEMPORARY_FOR))
        for org_id, days in Organization.objects.exclude(keep_days=None).values_list("id", "keep_days"):
            since = timezone.now() - timedelta(days or 1)
            # A watch's run is a message too, though it leaves the conversation where it is in the list.
            runs = Message.objects.filter(
                conversation=OuterRef("id"), kind=Message.Kind.STEP, created_at__gte=since
            )
            _erase(Conversation.objects.filter(~Exists(runs), org=org_id, updated_at__lt=since))
        # Left by a process that stopped while it wrote or erased them.
        an_hour_ago = timezone.now() - timedelta(hours=1)
        delete_in_batches(Attachment.objects.filter(is_whole=False, created_at__lt=an_hour_ago))
        Tally.objects.filter(kind=Tally.TODAY, last_at__lt=timezone.now() - timedelta(days=1)).delete()
        KeptQuery.objects.exclude(Exists(Reply.objects.filter(id=OuterRef("reply_id")))).delete()
        KeptQuery.objects.filter(
            org__in=SearchSettings.objects.filter(keep_queries=False).values("org")
        ).delete()
    empty_log()


def _erase(conversations: QuerySet[Conversation]) -> None:
    while batch := list(conversations.values_list("id", flat=True)[:50]):
        # Filter again, to keep a conversation that has just received a message.
        delete_in_batches(conversations.filter(id__in=batch))
