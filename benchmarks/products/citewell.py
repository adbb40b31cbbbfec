"""Citewell from this checkout, with its default settings, and a Person for each of its doors."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp

from benchmarks import script
from benchmarks.driver import Person, call, session
from benchmarks.server import CHECKOUT, Server, output_of


class RestPerson:
    """Makes the three requests of a reply: a conversation, a message and its stream."""

    def __init__(self, http: aiohttp.ClientSession) -> None:
        self.http = http

    async def ask(self, on_text: Callable[[str], None]) -> str:
        conversation = await call(self.http, "POST", "/api/v1/conversations/", {})
        question = {"text": script.QUESTION, "agent": "researcher"}
        sent = await call(
            self.http, "POST", f"/api/v1/conversations/{conversation['id']}/messages/", question
        )
        async with self.http.get(f"/api/v1/replies/{sent['reply']}/events/") as response:
            kind = ""
            async for line in response.content:
                name, _, value = line.decode().rstrip("\n").partition(": ")
                if name == "event":
                    kind = value
                elif name == "data" and kind == "delta":
                    on_text(json.loads(value)["text"])
        if kind != "done":
            raise ConnectionError
        return sent["reply"]

    async def is_saved(self, reply_id: str) -> bool:
        reply = await call(self.http, "GET", f"/api/v1/replies/{reply_id}/")
        cited = [source["url"] for source in reply["sources"]]
        return (reply["status"], reply["text"], cited) == ("done", script.ANSWER, script.CITED)


DOORS: dict[str, Callable[[aiohttp.ClientSession], Person]] = {"rest": RestPerson}


class Citewell:
    name = "Citewell"

    def __init__(
        self,
        home: Path,
        fakes_url: str,
        *,
        python: Path = Path(sys.executable),
        door: str = "rest",
        workers: int = 1,
        database_url: str = "",
        redis_url: str = "",
    ) -> None:
        self.python = str(python)
        self.door = DOORS[door]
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
    async def serving(self, people: int) -> AsyncIterator[None]:
        enrol = [self.python, "-m", "benchmarks.products.citewell_accounts", str(people)]
        self.tokens = (await asyncio.to_thread(output_of, enrol, env=self.server.env)).split()
        async with self.server.running():
            yield

    @asynccontextmanager
    async def person(self, index: int) -> AsyncIterator[Person]:
        async with session(self.server.url, self.tokens[index]) as http:
            yield self.door(http)
