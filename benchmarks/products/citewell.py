"""Citewell from this checkout, with its default settings."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp

from benchmarks import script
from benchmarks.driver import Person, session
from benchmarks.products.citewell_clients import OpenAIPerson, RestPerson, Visitor
from benchmarks.server import CHECKOUT, Server, output_of

INTERFACES: dict[str, Callable[["Citewell", aiohttp.ClientSession], Person]] = {
    "rest": lambda citewell, http: RestPerson(http),
    "page": lambda citewell, http: RestPerson(http, formatted=True),
    "openai": lambda citewell, http: OpenAIPerson(http),
    "widget": lambda citewell, http: Visitor(http, citewell.widget),
}


class Citewell:
    name = "Citewell"

    def __init__(
        self,
        home: Path,
        fakes_url: str,
        *,
        python: Path = Path(sys.executable),
        interface: str = "rest",
        workers: int = 1,
        database_url: str = "",
        redis_url: str = "",
    ) -> None:
        self.python = str(python)
        self.interface = INTERFACES[interface]
        env = {
            "CITEWELL_HOME": str(home),
            "CITEWELL_ENV_FILE": str(home / ".env"),
            "DJANGO_SETTINGS_MODULE": "config.settings",
            "DATABASE_URL": database_url,
            "REDIS_URL": redis_url,
            "LLM_BASE_URL": f"{fakes_url}/v1",
            "LLM_MODEL": script.MODEL,
            "BRAVE_BASE_URL": f"{fakes_url}/res/v1",
            "BRAVE_API_KEY": "fake",
        }
        command = [self.python, "manage.py", "serve", "--workers", str(workers), "--port"]
        self.server = Server(command, env=env, cwd=CHECKOUT, health="/healthz")

    @asynccontextmanager
    async def serving(self, people: int, *, check_claims: bool = False) -> AsyncIterator[None]:
        enrol = [self.python, "-m", "benchmarks.products.citewell_accounts", str(people)]
        enrol += ["--check-claims"] if check_claims else []
        self.widget, *self.tokens = (await asyncio.to_thread(output_of, enrol, env=self.server.env)).split()
        async with self.server.running():
            yield

    @asynccontextmanager
    async def person(self, index: int) -> AsyncIterator[Person]:
        async with session(self.server.url, self.tokens[index]) as http:
            yield self.interface(self, http)
