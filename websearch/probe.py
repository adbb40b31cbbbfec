"""Tests a provider with one fixed search, which uses no allowance, and says how to fix a failure."""

from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import HttpResponse

from core.deferred import DeferredResponse
from core.forms import note_response
from orgs import keys
from orgs.models import Member
from orgs.throttle import count
from websearch.keys import find_key
from websearch.providers import PROVIDERS, SearchService
from websearch.providers.base import ProviderError, Query
from websearch.search import ask_provider

_ADVICE = {
    "not_configured": "{name} is not set up. Set {key}.",
    "invalid_key": "{name} refused the key: it is mistyped, revoked or for another product. Replace {key}.",
    "provider_quota": "The quota or credit at {name} is used up. Raise it in your account there.",
    "rate_limited": "People search faster than {name} allows this key to. A larger plan there cures it.",
    "timeout": "{name} did not answer in 15 seconds. Check its status page, and the server's firewall.",
    "provider_error": "{name} was out of reach, or gave a broken answer. Check its status page and {url}.",
}

MAX_TESTS_PER_HOUR = 30


async def check_provider(service: SearchService, key: str) -> str:
    """What is wrong and how to fix it, or "" if the search works."""
    if not service.is_configured_with(key):
        return advice_for("not_configured", service)
    try:
        await ask_provider(service, Query("weather", count=1), key=key)
    except ProviderError as error:
        return advice_for(error.code, service, error.hint)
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


def advice_for(code: str, service: SearchService, hint: str = "") -> str:
    key = service.url_setting
    if service.key_setting:
        key = f"the key in the Web Search settings, or {service.key_setting}"
    return f"{_ADVICE[code].format(name=service.name, key=key, url=service.url_setting)} {hint}".strip()
