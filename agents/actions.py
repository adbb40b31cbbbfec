from collections.abc import Iterable
from itertools import count
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxLengthValidator
from django.db import transaction
from django.db.models import QuerySet

from agents.access import require_editable
from agents.built_in import SKILLS
from agents.knowledge.actions import MAX_PAGES
from agents.knowledge.indexing import copy_knowledge
from agents.knowledge.tasks import start_erasing, start_indexing
from agents.models import Agent, Integration
from agents.own_model.choice import OrgModels
from billing import tallies
from core.addresses import parse_address, with_scheme
from core.erasing import erase
from orgs import keys
from orgs.access import announce_change
from orgs.actions import lock_organization
from orgs.audit import record, record_change
from orgs.models import Member, StoredKey
from websearch.actions import valid_sites
from websearch.keys import key_name
from websearch.providers import PROVIDERS

MAX_AGENTS = 500
MAX_LINKED = 20
SITE_LIMITS = {"only_domains": 20, "never_domains": 100}
# Each many-to-many field, and the field that identifies its related rows.
RELATION_KEYS = {"helpers": "handle", "integrations": "name"}
COPIED_FIELDS = (
    *("description", "instructions", "guardrails", "model", "skills", "hold_unsupported"),
    *("depth", "max_results", "max_searches", "own_sites", "removed_pages", *SITE_LIMITS, *RELATION_KEYS),
)


@transaction.atomic
def create_agent(*, actor: Member, **fields: Any) -> Agent:
    actor.require_author()
    lock_organization(actor)
    if Agent.objects.count() >= MAX_AGENTS:
        raise ValidationError(f"An organization can have {MAX_AGENTS} agents. Delete one first.")
    agent = Agent(org_id=actor.org_id, author=actor)
    _save(agent, fields)
    record(actor, "agent.created", agent, after=field_values(agent, fields))
    return agent


@transaction.atomic
def change_agent(*, actor: Member, agent: Agent, **fields: Any) -> Agent:
    require_editable(actor, agent)
    lock_organization(actor)
    agent = Agent.objects.get(id=agent.id)
    before, old_handle = field_values(agent, fields), agent.handle
    _save(agent, fields)
    if agent.handle != old_handle:
        tallies.rename_agent(actor.org_id, old_handle, agent.handle)
    if agent.archived:
        announce_change(actor.org_id)  # Its widget closes.
    record_change(actor, "agent.changed", agent, before=before, after=field_values(agent, fields))
    return agent


def delete_agent(*, actor: Member, agent: Agent) -> None:
    require_editable(actor, agent)
    record(actor, "agent.deleted", agent, before=field_values(agent, ["name", "skills"]))
    StoredKey.objects.filter(name__startswith=f"agent:{agent.id}:").delete()
    erase(Agent.objects.filter(id=agent.id))
    start_erasing(actor.org_id)


def duplicate_agent(*, actor: Member, agent: Agent) -> Agent:
    """Copies the agent's settings and knowledge, but not its search keys."""
    taken = set(Agent.objects.values_list("handle", flat=True))
    handle = base = f"{agent.handle[:30].rstrip('-_')}-copy"
    numbers = count(2)
    while handle in taken:
        handle = f"{base}-{next(numbers)}"
    values = field_values(agent, COPIED_FIELDS)
    values["model"] = agent.model if agent.model in OrgModels.current().offered else ""
    copy = create_agent(actor=actor, **values, handle=handle, name=f"{agent.name[:70]} (copy)")
    copy_knowledge(agent, to=copy)
    start_indexing(copy)
    return copy


def set_agent_key(*, actor: Member, agent: Agent, provider: str, secret: str) -> None:
    require_editable(actor, agent)
    label = f"{PROVIDERS[provider].name} key of {agent}"
    keys.store(actor=actor, name=key_name(provider, agent.id), label=label, secret=secret)


def field_values(agent: Agent, names: Iterable[str]) -> dict[str, Any]:
    """The named fields' values as `create_agent` and `change_agent` accept them: relations by name."""
    return {
        name: [getattr(row, RELATION_KEYS[name]) for row in getattr(agent, name).all()]
        if name in RELATION_KEYS
        else getattr(agent, name)
        for name in names
    }


def agents_by_handle(handles: list[str]) -> list[Agent]:
    handles = [handle.removeprefix("@").lower() for handle in handles]
    return _get_by_names(Agent.objects.all(), "handle", handles)


def _save(agent: Agent, fields: dict[str, Any]) -> None:
    cleaned, errors = {}, {}
    for name, value in fields.items():
        try:
            cleaned[name] = _clean_field(agent, name, value)
        except ValidationError as error:
            errors[name] = error.messages
    if errors:
        raise ValidationError(errors)
    for name in cleaned.keys() - RELATION_KEYS.keys():
        setattr(agent, name, cleaned[name])
    agent.clean_fields()
    agent.save()
    for name in cleaned.keys() & RELATION_KEYS.keys():
        getattr(agent, name).set(cleaned[name])


def _clean_field(agent: Agent, name: str, value: Any) -> Any:
    if name in SITE_LIMITS:
        return valid_sites(value, limit=SITE_LIMITS[name])
    if name == "own_sites":
        return _valid_hosts(value)
    if name in RELATION_KEYS and len(value) > MAX_LINKED:
        raise ValidationError(f"An agent can have {MAX_LINKED} {name}.")
    # Django enforces a TextField's max_length only in forms.
    if name in ("instructions", "guardrails"):
        MaxLengthValidator(Agent._meta.get_field(name).max_length)(value)  # type: ignore[union-attr]
    if name == "helpers":
        if agent in (helpers := agents_by_handle(value)):
            raise ValidationError("An agent cannot be its own helper.")
        return helpers
    if name == "integrations":
        return _get_by_names(Integration.objects.all(), "name", value)
    if name == "skills":
        if unknown := set(value) - SKILLS.keys():
            raise ValidationError(f"There is no skill {min(unknown)}. The skills are {', '.join(SKILLS)}.")
        return list(dict.fromkeys(value))
    if name == "model" and value not in ("", agent.model, *OrgModels.current().offered):
        raise ValidationError(f"{value} is not one of the models that are offered here.")
    if name == "handle" and Agent.objects.filter(handle=value).exclude(id=agent.id).exists():
        raise ValidationError(f"There is already an agent called @{value}.")
    return value


def _valid_hosts(typed: list[str]) -> list[str]:
    """Exact hosts, unlike a site list's entries: strangers may write on a site's subdomains."""
    if len(typed) > MAX_PAGES:
        raise ValidationError(f"An agent can have {MAX_PAGES} own sites.")
    addresses = {each: parse_address(with_scheme(each)) for each in typed}
    if invalid := [each for each, address in addresses.items() if address is None]:
        raise ValidationError(f"Not a host: {invalid[0][:100]}")
    return sorted({address.host for address in addresses.values() if address})


def _get_by_names(rows: QuerySet[Any], key: str, names: list[str]) -> list[Any]:
    found = list(rows.filter(**{f"{key}__in": names}))
    if missing := set(names) - {getattr(row, key) for row in found}:
        raise ValidationError(f"There is no {rows.model._meta.verbose_name} called {min(missing)}.")
    return found
