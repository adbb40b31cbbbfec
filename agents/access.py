"""Who may change an agent."""

from django.core.exceptions import PermissionDenied

from agents.models import Agent
from orgs.models import Member

NOT_EDITABLE = "You are neither an author nor an org admin, or the agent is built in."


def require_editable(actor: Member, agent: Agent) -> None:
    actor.require_author()
    if agent.built_in:
        raise PermissionDenied(
            f"{agent} is built in, so it cannot be changed or deleted. Duplicate it instead."
        )
