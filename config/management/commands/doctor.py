import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.core.management import CommandError
from django.db import DatabaseError, connection

from agents.llm.base import Json, ModelError, StepEnd
from agents.llm.client import ChatModel, model_is_set
from config.management import base
from conversations.engine.tools.web import WEB_SEARCH
from websearch import outbound
from websearch.probe import problem_with
from websearch.providers import PROVIDERS, Service


class Failed(Exception):
    """Says what is wrong and names the cure."""


class NotSet(Exception):
    pass


class Command(base.Command):
    help = "Tries the database, Redis, the model, its tool calling and the search keys, and names each cure."
    needs_tables = False

    def handle(self, **options: Any) -> None:
        services = [each for each in PROVIDERS.values() if each.is_set_up and each.url]
        checks: dict[str, Callable[[], str]] = {
            "Database": database,
            "Redis": redis,
            "Model": lambda: _run(model()),
            "Tool calling": lambda: _run(tool_calling()),
            **({each.name: partial(search, each) for each in services} or {"Search": no_search}),
        }
        failures = 0
        for name, check in checks.items():
            try:
                self.stdout.write(f"ok    {name}: {check()}")
            except NotSet as note:
                self.stdout.write(f"-     {name}: {note}")
            except Failed as error:
                self.stdout.write(f"FAIL  {name}: {error}")
                failures += 1
        if failures:
            raise CommandError(f"{failures} of {len(checks)} checks failed.")


def _run(check: Awaitable[str]) -> str:
    async def then_close() -> str:
        try:
            return await check
        finally:
            await outbound.close()

    return asyncio.run(then_close())


def database() -> str:
    try:
        if base.migrations_wait():
            raise Failed("it is not prepared. Run `citewell migrate`.")
    except DatabaseError:
        raise Failed("it cannot be opened. Check DATABASE_URL, and that its server is running.") from None
    return f"{connection.display_name}, up to date."


def redis() -> str:
    if not settings.REDIS_URL:
        raise NotSet("not set. One process needs none.")
    try:
        cache.set("doctor", 1, 1)
    except Exception as error:
        raise Failed(f"{type(error).__name__}. Check REDIS_URL, and that its server is running.") from None
    return "it answers."


async def _step(question: str, tools: list[Json]) -> StepEnd:
    if not model_is_set():
        raise NotSet("not set, so replies quote passages. Set LLM_BASE_URL, LLM_MODEL and LLM_API_KEY.")
    try:
        async with asyncio.timeout(90):
            parts = [part async for part in ChatModel().step([{"role": "user", "content": question}], tools)]
    except ModelError as error:
        raise Failed(f"{error} (LLM_BASE_URL is {base.shown(settings.LLM_BASE_URL) or 'empty'}.)") from None
    except TimeoutError:
        raise Failed("no whole answer in 90 seconds. Check the server at LLM_BASE_URL.") from None
    return next(part for part in parts if isinstance(part, StepEnd))


async def model() -> str:
    await _step("Reply with the one word: ready", [])
    return f"{settings.LLM_MODEL or 'the default model'} answers."


async def tool_calling() -> str:
    if not settings.LLM_TOOLS:
        raise NotSet("off (LLM_TOOLS=false). The model is asked for a query, then for the answer.")
    end = await _step("Use the web_search tool to find today's weather in Oslo.", [WEB_SEARCH.offer])
    if not end.calls:
        raise Failed("the model did not call the tool. Choose one that can, or set LLM_TOOLS=false.")
    return "the model calls tools."


def search(service: Service) -> str:
    async def try_it() -> str:
        if problem := await problem_with(service, service.installation_key):
            raise Failed(problem)
        return "a test search worked."

    return _run(try_it())


def no_search() -> str:
    raise NotSet("no key is set, so only the offline index works. Set BRAVE_API_KEY.")
