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
from websearch.providers.base import ProviderError, Query, hint_for_admin
from websearch.search import ask_provider

_CAUSES = {
    "not_configured": "{name} is not set up.",
    "invalid_key": "{name} refused the key: it is mistyped, revoked or for another product.",
    "provider_quota": "The quota or credit at {name} is used up. Raise it in your account there.",
    "rate_limited": "People search faster than {name} allows this key to. A larger plan there cures it.",
    "timeout": "{name} did not answer in 15 seconds.",
    "provider_error": "{name} was out of reach, or gave a broken answer.",
}
_OPERATOR_CURES = {
    "not_configured": "Set {setting}.",
    "invalid_key": "Replace {setting}.",
    "timeout": "Check its status page, and the server's firewall.",
    "provider_error": "Check its status page and {url_setting}.",
}
_ADMIN_CURES = {
    "not_configured": "Add a key in the Web Search settings.",
    "invalid_key": "Replace the key in the Web Search settings or, if you added none, tell the operator.",
    "timeout": "Check its status page. If it is up, tell the operator.",
    "provider_error": "Check its status page.",
}

MAX_TESTS_PER_HOUR = 30


async def check_provider(service: SearchService, key: str) -> str:
    """For the operator: what is wrong and which setting fixes it, or "" if the search works."""
    error = await _try_search(service, key)
    if error is None:
        return ""
    cure = _OPERATOR_CURES.get(error.code, "").format(
        setting=service.key_setting or service.url_setting, url_setting=service.url_setting
    )
    return _advice(error.code, service, cure, error.hint)


def advice_for(code: str, service: SearchService, hint: str = "") -> str:
    """For an org admin or an author, so it names none of the installation's settings."""
    cure = _ADMIN_CURES.get(code, "")
    if code == "not_configured" and not service.key_setting:
        cure = "Ask the operator to set its address."
    return _advice(code, service, cure, hint_for_admin(hint))


def _advice(code: str, service: SearchService, cure: str, hint: str) -> str:
    return " ".join(filter(None, [_CAUSES[code].format(name=service.name), cure, hint]))


async def _try_search(service: SearchService, key: str) -> ProviderError | None:
    if not service.is_configured_with(key):
        return ProviderError("not_configured")
    try:
        await ask_provider(service, Query("weather", count=1), key=key)
    except ProviderError as error:
        return error
    return None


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
        if error := await _try_search(service, key):
            return note_response("error", advice_for(error.code, service, error.hint))
        return note_response("success", f"It works: {service.name} answered a test search for “weather”.")

    return DeferredResponse(answer)
