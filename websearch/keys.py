"""A provider's key is the agent's, else the organization's, else the installation's."""

from uuid import UUID

from orgs import keys
from orgs.models import Member
from websearch.providers import PROVIDERS


def key_name(provider: str, agent_id: UUID | None = None) -> str:
    return f"agent:{agent_id}:{provider}" if agent_id else provider


def find_key(provider: str, *, agent_id: UUID | None = None) -> str:
    service = PROVIDERS[provider]
    if not service.key_setting:
        return ""
    try:
        return keys.first_stored(key_name(provider, agent_id), key_name(provider)) or service.installation_key
    except keys.CannotDecrypt:
        # Do not fall back to the next key: queries would go to an account that nobody chose.
        return ""


def set_org_key(*, actor: Member, provider: str, secret: str) -> None:
    actor.require_admin()
    keys.store(actor=actor, name=key_name(provider), label=f"{PROVIDERS[provider].name} key", secret=secret)
