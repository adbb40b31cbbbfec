from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404

from agents.addresses import checked_address
from agents.integrations.client import CallOutcome, IntegrationError, McpServer, call_tool, list_tools
from agents.models import Agent, Integration
from core.text import shorten
from core.threads import in_org
from orgs import keys
from orgs.actions import lock_organization
from orgs.audit import record, record_change
from orgs.models import Member, StoredKey

MAX_INTEGRATIONS = 100


async def add_integration(*, actor: Member, name: str, url: str, token: str = "") -> Integration:
    """A server that is down is still added, with the error saved in `problem`."""
    actor.require_admin()
    address = await checked_address(url)
    integration = await in_org(actor.org_id, _create, actor, name, address.url, token)
    return await refresh_tools(actor=actor, integration_id=integration.id)


@transaction.atomic
def _create(actor: Member, name: str, url: str, token: str) -> Integration:
    lock_organization(actor)
    if Integration.objects.filter(name=name).exists():
        raise ValidationError({"name": f"There is already an integration called {name}."})
    if Integration.objects.count() >= MAX_INTEGRATIONS:
        raise ValidationError(f"An organization can have {MAX_INTEGRATIONS} integrations.")
    integration = Integration(org_id=actor.org_id, name=name, url=url)
    integration.clean_fields()
    integration.save()
    record(actor, "integration.added", integration, after={"host": urlsplit(url).netloc})
    set_token(actor=actor, integration=integration, token=token)
    return integration


def set_token(*, actor: Member, integration: Integration, token: str) -> None:
    actor.require_admin()
    keys.store(actor=actor, name=integration.key_name, label=f"{integration} token", secret=token)


async def refresh_tools(*, actor: Member, integration_id: UUID) -> Integration:
    actor.require_admin()
    tools, problem = None, ""
    try:
        tools = await list_tools(await in_org(actor.org_id, _load_server, integration_id))
    except IntegrationError as error:
        problem = str(error)
    return await in_org(actor.org_id, _save_tools, actor, integration_id, tools, problem)


@transaction.atomic
def _save_tools(actor: Member, id: UUID, tools: list[dict[str, Any]] | None, problem: str) -> Integration:
    integration: Integration = get_object_or_404(Integration.objects.select_for_update(), id=id)
    integration.problem = problem
    if tools is not None:
        # A read-only mark applies to the tool as the admin saw it, so a changed tool loses its mark.
        unchanged = [tool["name"] for tool in tools if tool in integration.tools]
        integration.tools = tools
        integration.problem = _invalid_schemas_problem(integration)
        still_read_only = set(integration.read_only) & set(unchanged)
        mark_read_only(actor=actor, integration=integration, tools=still_read_only)
    integration.save()
    return integration


def _invalid_schemas_problem(integration: Integration) -> str:
    offered = {tool["name"] for tool, _ in integration.offered_tools}
    names = ", ".join(tool["name"] for tool in integration.tools if tool["name"] not in offered)
    if not names:
        return ""
    return shorten(f"No agent is offered these, as their input schemas are not valid: {names}", 300)


@transaction.atomic
def mark_read_only(*, actor: Member, integration: Integration, tools: Collection[str]) -> None:
    actor.require_admin()
    if unknown := set(tools) - {tool["name"] for tool in integration.tools}:
        raise ValidationError({"read_only": f"{integration} has no tool called {min(unknown)}."})
    before, integration.read_only = integration.read_only, sorted(set(tools))
    integration.save(update_fields=["read_only"])
    after = {"read_only": integration.read_only}
    record_change(actor, "integration.changed", integration, before={"read_only": before}, after=after)


@transaction.atomic
def remove_integration(*, actor: Member, integration: Integration) -> None:
    actor.require_admin()
    record(actor, "integration.removed", integration)
    StoredKey.objects.filter(name=integration.key_name).delete()
    integration.delete()


async def run_tool(
    org_id: UUID,
    integration_id: UUID | None,
    tool: str,
    arguments: dict[str, Any],
    agent_id: UUID | None = None,
) -> CallOutcome:
    """Checks no permission: call it only once the tool gate has allowed the call or a person approved it."""
    try:
        return await call_tool(await in_org(org_id, _load_server, integration_id, agent_id), tool, arguments)
    except IntegrationError as error:
        return CallOutcome(str(error), failed=True)


def _load_server(integration_id: UUID | None, agent_id: UUID | None = None) -> McpServer:
    """With `agent_id`, only if that agent still has the integration."""
    rows = Agent(id=agent_id).integrations if agent_id else Integration.objects
    integration = rows.filter(id=integration_id).first() if integration_id else None
    if integration is None:
        raise IntegrationError("The integration has been removed.")
    try:
        return McpServer(integration.url, keys.first_stored(integration.key_name))
    except keys.CannotDecrypt:
        raise IntegrationError(
            "The integration's token can no longer be read. An org admin can replace it."
        ) from None
