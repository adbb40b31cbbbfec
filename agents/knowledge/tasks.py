from celery import shared_task
from django.db.models import Q
from django_scopes import scope

from agents.knowledge import indexing
from agents.models import Agent
from core import background

# Then the task queues itself again, so that one large site does not keep other work waiting.
DOCUMENTS_A_TURN = 10


@shared_task
def index_knowledge(org_id: str, agent_id: str) -> None:
    with scope(org=org_id):
        if all(
            indexing.index_next(agent_id) or indexing.restem_next(agent_id) for _ in range(DOCUMENTS_A_TURN)
        ):
            background.after_commit(index_knowledge, org_id, agent_id)


def start_indexing(agent: Agent) -> None:
    background.after_commit(index_knowledge, str(agent.org_id), str(agent.id))


@shared_task
def resume_indexing() -> None:
    """Picks up what a restart, a lost message or an upgrade left to do."""
    with scope(org=None):
        waiting, outdated = indexing.unclaimed().values("agent_id"), indexing.outdated().values("agent_id")
        for agent in Agent.objects.filter(Q(id__in=waiting) | Q(id__in=outdated)):
            start_indexing(agent)
