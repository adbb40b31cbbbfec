from uuid import UUID

from celery import shared_task
from django.db.models import Q, QuerySet
from django_scopes import scope

from agents.knowledge import indexing
from agents.models import Agent, Document
from core import background
from core.erasing import delete_in_batches, empty_log, forget_removed_words

# After this many the task requeues itself, so that one large site does not delay other tasks.
DOCUMENTS_PER_TASK = 10


@shared_task
def index_knowledge(org_id: str, agent_id: str) -> None:
    with scope(org=org_id):
        for _ in range(DOCUMENTS_PER_TASK):
            if not (indexing.index_next(agent_id) or indexing.restem_next(agent_id)):
                return
        background.after_commit(index_knowledge, org_id, agent_id)


def start_indexing(agent: Agent) -> None:
    background.after_commit(index_knowledge, str(agent.org_id), str(agent.id))


@shared_task
def resume_indexing() -> None:
    """Queues the indexing and erasing left unfinished by a restart, a lost task message or an upgrade."""
    with scope(org=None):
        waiting = indexing.waiting_documents().values("agent_id")
        outdated = indexing.outdated_documents().values("agent_id")
        for agent in Agent.objects.filter(Q(id__in=waiting) | Q(id__in=outdated)):
            start_indexing(agent)
        for org_id in set(_orphans().values_list("org_id", flat=True)):
            start_erasing(org_id)


@shared_task
def erase_knowledge(org_id: str) -> None:
    """Erases deleted agents' documents, and the words of whatever was removed from the full-text index."""
    with scope(org=org_id):
        delete_in_batches(_orphans())
    forget_removed_words("agents_passage_fts")
    empty_log()


def start_erasing(org_id: UUID) -> None:
    background.after_commit(erase_knowledge, str(org_id))


def _orphans() -> QuerySet[Document]:
    return Document.objects.exclude(agent__in=Agent.objects.all())
