from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction

from agents.built_in import SKILLS
from agents.models import Agent
from orgs.actions import lock_organization
from orgs.audit import record, record_change
from orgs.models import Member
from websearch.actions import valid_sites

MAX_AGENTS = 500
SITE_LIMITS = {"only_domains": 20, "never_domains": 100}


@transaction.atomic
def create_agent(*, actor: Member, **fields: Any) -> Agent:
    actor.require_author()
    lock_organization(actor)
    if Agent.objects.count() >= MAX_AGENTS:
        raise ValidationError(f"An organization can have {MAX_AGENTS} agents. Delete one first.")
    agent = Agent(org_id=actor.org_id)
    record(actor, "agent.created", agent, after=_save(agent, fields))
    return agent


@transaction.atomic
def change_agent(*, actor: Member, agent: Agent, **fields: Any) -> Agent:
    require_editable(actor, agent)
    lock_organization(actor)
    agent = Agent.objects.get(id=agent.id)
    before = {name: getattr(agent, name) for name in fields}
    record_change(actor, "agent.changed", agent, before=before, after=_save(agent, fields))
    return agent


@transaction.atomic
def delete_agent(*, actor: Member, agent: Agent) -> None:
    require_editable(actor, agent)
    record(actor, "agent.deleted", agent, before={"name": agent.name, "skills": agent.skills})
    agent.delete()


def require_editable(actor: Member, agent: Agent) -> None:
    actor.require_author()
    if agent.built_in:
        raise PermissionDenied(f"{agent} is built in, so it cannot be changed or deleted.")


def _save(agent: Agent, fields: dict[str, Any]) -> dict[str, Any]:
    """Checks and stores the fields, and returns them as they were stored."""
    errors: dict[str, Any] = {}
    for name, value in fields.items():
        try:
            setattr(agent, name, _cleaned(agent, name, value))
        except ValidationError as error:
            errors[name] = error.messages
    if errors:
        raise ValidationError(errors)
    agent.clean_fields()
    agent.save()
    return {name: getattr(agent, name) for name in fields}


def _cleaned(agent: Agent, name: str, value: Any) -> Any:
    if name in SITE_LIMITS:
        return valid_sites(value, limit=SITE_LIMITS[name])
    if name == "skills":
        if unknown := set(value) - SKILLS.keys():
            raise ValidationError(f"There is no skill {min(unknown)}. The skills are {', '.join(SKILLS)}.")
        return list(dict.fromkeys(value))
    if name == "handle" and Agent.objects.filter(handle=value).exclude(id=agent.id).exists():
        raise ValidationError(f"There is already an agent called @{value}.")
    return value
