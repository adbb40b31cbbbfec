from celery import shared_task
from django.db.models import Q
from django_scopes import scope

from agents.knowledge import indexing
from agents.models import Agent
from core import background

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
    """Queues the indexing left unfinished by a restart, a lost task message or an upgrade."""
    with scope(org=None):
        waiting = indexing.waiting_documents().values("agent_id")
        outdated = indexing.outdated_documents().values("agent_id")
        for agent in Agent.objects.filter(Q(id__in=waiting) | Q(id__in=outdated)):
            start_indexing(agent)
