"""Tests a provider, for the Test button and `doctor`: one fixed search, which uses no allowance."""

from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import HttpResponse

from core.deferred import DeferredResponse
from core.forms import note_response
from orgs import keys
from orgs.models import Member
from orgs.throttle import count
from websearch.cures import cure
from websearch.keys import find_key
from websearch.providers import PROVIDERS, SearchService
from websearch.providers.base import ProviderError, Query
from websearch.search import ask_provider

MAX_TESTS_PER_HOUR = 30


async def check_provider(service: SearchService, key: str) -> str:
    """What is wrong and how to fix it, or "" if the search works."""
    if not service.is_configured_with(key):
        return cure("not_configured", service)
    try:
        await ask_provider(service, Query("weather", count=1), key=key)
    except ProviderError as error:
        return cure(error.code, service, error.hint)
    return ""


def key_test_response(
    actor: Member, provider: str, *, typed: str, agent_id: UUID | None = None
) -> HttpResponse:
    """Tests the key typed in the form or, if there is none, the key that a search would use."""
    try:
        key = keys.clean(typed) or find_key(provider, agent_id=agent_id)
    except ValidationError as error:
        return note_response("error", error.messages[0])
    if count(f"key-tests:{actor.org_id}", seconds=3600) > MAX_TESTS_PER_HOUR:
        return note_response("error", f"You can make {MAX_TESTS_PER_HOUR} tests an hour.")

    async def answer() -> HttpResponse:
        service = PROVIDERS[provider]
        if problem := await check_provider(service, key):
            return note_response("error", problem)
        return note_response("success", f"It works: {service.name} answered a test search for “weather”.")

    return DeferredResponse(answer)
