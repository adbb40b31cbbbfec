"""Runs `doctor`'s checks on an organization's own models, for its admin, and counts the calls."""

import asyncio
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db import transaction

from agents.llm.calls import UsageLog
from agents.llm.endpoint import Endpoint
from agents.llm.errors import ModelError
from agents.llm.own_errors import TELL_AN_ADMIN
from agents.models import OwnModel
from agents.own_model.choice import OrgModels
from billing.models import Subscription
from billing.tokens import Budget
from console.model_checks import (
    CheckFailed,
    CheckSkipped,
    ModelCheck,
    check_answers,
    check_context,
    check_tool_calling,
)
from core.text import storable
from core.threads import in_org
from orgs.models import Member
from orgs.throttle import count

MAX_TESTS_PER_HOUR = 20
CHECK_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Outcome:
    check: str
    # "passed", "skipped" or "failed".
    status: str
    text: str


async def probe(*, actor: Member, own: OwnModel, key: str) -> dict[str, list[Outcome]]:
    """By model. Without `key` it uses the one that is stored for this address, if any."""
    endpoints = await in_org(actor.org_id, _begin, actor, own, key)
    logs = [UsageLog() for _ in endpoints]
    try:
        outcomes = await asyncio.gather(*map(_try_model, endpoints, logs))
    finally:
        await in_org(actor.org_id, _count, actor, logs)
    return dict(zip(own.names, outcomes, strict=True))


def _begin(actor: Member, own: OwnModel, key: str) -> list[Endpoint]:
    actor.require_admin()
    if count(f"model-tests:{actor.org_id}", seconds=3600) > MAX_TESTS_PER_HOUR:
        raise ValidationError(f"You can make {MAX_TESTS_PER_HOUR} tests an hour.")
    models = OrgModels(own, key) if key else OrgModels(own).with_key()
    return [models.endpoint(name) for name in own.names]


async def _try_model(endpoint: Endpoint, log: UsageLog) -> list[Outcome]:
    outcomes = [await _run("Model", check_answers, endpoint, log)]
    if outcomes[0].status == "passed":
        outcomes.append(await _run("Tool calling", check_tool_calling, endpoint, log))
        outcomes.append(await _run("Context", check_context, endpoint, log))
    return outcomes


async def _run(name: str, check: ModelCheck, endpoint: Endpoint, log: UsageLog) -> Outcome:
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            return Outcome(name, "passed", await check(endpoint, log))
    except CheckSkipped as note:
        return Outcome(name, "skipped", str(note))
    except CheckFailed as error:
        return Outcome(name, "failed", str(error))
    except ModelError as error:
        return Outcome(name, "failed", storable(_explain(error, endpoint.key)))
    except TimeoutError:
        return Outcome(name, "failed", f"It did not finish in {CHECK_SECONDS} seconds.")


def _explain(error: ModelError, key: str) -> str:
    parts = [str(error).removesuffix(TELL_AN_ADMIN), error.advice]
    if error.status:
        parts.append(f"(HTTP {error.status})")
    # Only an API's error: any other body may be a page of a private host that the operator has listed.
    if error.has_json_body:
        parts.append(f"The server said: {error.server_message(key)}")
    return " ".join(filter(None, parts))


def _count(actor: Member, logs: list[UsageLog]) -> None:
    spends = [call.spend() for log in logs for call in log.calls if call.has_tokens]
    # The operator acts as an unsaved member, who has no row to be counted under.
    member_id = actor.if_active().values_list("id", flat=True).first()
    if spends:
        with transaction.atomic():
            Budget.of(Subscription.current(), member_id).count(None, spends)
