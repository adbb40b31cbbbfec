import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.core.cache import cache
from django.core.management import CommandError
from django.db import DatabaseError, connection
from django.template.defaultfilters import pluralize
from django_scopes import scopes_disabled

from agents.llm.calls import UsageLog
from agents.llm.endpoint import Endpoint, check_endpoint, installation_endpoint, model_is_set
from agents.llm.errors import TELL_THE_OPERATOR, ModelError
from console.management import base
from console.management.commands.reseal_keys import sealed_fields
from console.model_checks import (
    CheckFailed,
    CheckSkipped,
    ModelCheck,
    check_answers,
    check_context,
    check_tool_calling,
)
from console.stripe_check import check_stripe
from orgs.keys import CannotDecrypt, decrypt
from orgs.models import StoredKey
from websearch import outbound
from websearch.probe import check_provider
from websearch.providers import PROVIDERS, SearchService

model_log = logging.getLogger("agents.llm")


class Command(base.Command):
    help = "Tries the database, SECRET_KEY, Redis, the models and the search keys, and names each cure."
    needs_tables = False

    def handle(self, **options: Any) -> None:
        services = [each for each in PROVIDERS.values() if each.is_set_up and each.url]
        self.checks = self.failures = 0
        if self.report("Database", check_database):
            self.report("SECRET_KEY", check_secret_key)
            if settings.STRIPE_SECRET_KEY or settings.STRIPE_WEBHOOK_SECRET:
                self.report("Stripe", check_stripe)
        self.report("Redis", check_redis)
        model_log.setLevel(logging.ERROR)  # Each failure is printed in full.
        endpoints = [*map(installation_endpoint, ["", *settings.LLM_MODELS]), check_endpoint()]
        for each in dict.fromkeys(endpoints):
            self.try_model(each, "" if each.model == settings.LLM_MODEL else f" ({each.model})")
        model_log.setLevel(logging.NOTSET)
        for service in services:
            self.report(service.name, partial(check_search, service))
        if not services:
            self.report("Search", skip_search)
        if self.failures:
            raise CommandError(f"{self.failures} of {self.checks} checks failed.")

    def try_model(self, endpoint: Endpoint, suffix: str) -> None:
        if self.report(f"Model{suffix}", partial(run_model_check, check_answers, endpoint)):
            self.report(f"Tool calling{suffix}", partial(run_model_check, check_tool_calling, endpoint))
            self.report(f"Context{suffix}", partial(run_model_check, check_context, endpoint))

    def report(self, name: str, check: Callable[[], str]) -> bool:
        """Prints the outcome, and returns whether it passed."""
        self.checks += 1
        try:
            self.stdout.write(f"ok    {name}: {check()}")
        except CheckSkipped as note:
            self.stdout.write(f"-     {name}: {note}")
        except CheckFailed as error:
            self.stdout.write(f"FAIL  {name}: {error}")
            self.failures += 1
        else:
            return True
        return False


def _run(check: Awaitable[str]) -> str:
    async def run_and_close() -> str:
        try:
            return await check
        finally:
            await outbound.close()

    return asyncio.run(run_and_close())


def check_database() -> str:
    try:
        if base.has_pending_migrations():
            raise CheckFailed("it is not prepared. Run `citewell migrate`.")
    except DatabaseError:
        raise CheckFailed(
            "it cannot be opened. Check DATABASE_URL, and that its server is running."
        ) from None
    return f"{connection.display_name}, up to date."


def check_secret_key() -> str:
    with scopes_disabled():
        keys = [_can_read([key.sealed]) for key in StoredKey.objects.all()]
    factors = [
        _can_read(factor.data[name] for name in sealed_fields(factor))
        for factor in Authenticator.objects.iterator()
    ]
    if not (keys or factors):
        raise CheckSkipped("nothing is encrypted under it yet.")
    if not all(keys + factors):
        raise CheckFailed(
            f"it cannot read {_counts(keys.count(False), factors.count(False))}. Restore the earlier "
            "SECRET_KEY (or the file secret_key in CITEWELL_HOME), or put it in OLD_SECRET_KEY and run "
            "`citewell reseal_keys`. If it is lost, enter those keys again and remove those second factors."
        )
    return f"{_counts(len(keys), len(factors))} can be read."


def _can_read(sealed: Iterable[str]) -> bool:
    try:
        for value in sealed:
            decrypt(value)
    except CannotDecrypt:
        return False
    return True


def _counts(keys: int, factors: int) -> str:
    return f"{keys:,} stored key{pluralize(keys)} and {factors:,} second factor{pluralize(factors)}"


def check_redis() -> str:
    if not settings.REDIS_URL:
        raise CheckSkipped("not set. One process needs none.")
    try:
        cache.ping()  # type: ignore[attr-defined]
    except Exception as error:
        raise CheckFailed(
            f"{type(error).__name__}. Check REDIS_URL, and that its server is running."
        ) from None
    return "it answers."


def run_model_check(check: ModelCheck, endpoint: Endpoint) -> str:
    if not model_is_set():
        raise CheckSkipped("not set, so replies quote passages. Set LLM_BASE_URL, LLM_MODEL and LLM_API_KEY.")
    try:
        return _run(check(endpoint, UsageLog()))
    except ModelError as error:
        lines = [f"{str(error).removesuffix(TELL_THE_OPERATOR)} {error.advice}".strip()]
        if message := error.server_message(endpoint.key):
            label = f"HTTP {error.status}" if error.status else "The error"
            lines.append(f"{label}: {message}")
        lines.append(
            f"LLM_BASE_URL is {base.without_password(endpoint.url) or 'empty'}, on the {endpoint.api} API."
        )
        raise CheckFailed("\n      ".join(lines)) from None


def check_search(service: SearchService) -> str:
    async def test_search() -> str:
        if problem := await check_provider(service, service.installation_key):
            raise CheckFailed(problem)
        return "a test search worked."

    return _run(test_search())


def skip_search() -> str:
    raise CheckSkipped("no key is set, so only the offline index works. Set BRAVE_API_KEY.")
