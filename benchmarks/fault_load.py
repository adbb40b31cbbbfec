"""The load that the faults are made under, and the promises that are checked afterwards."""

import asyncio
import json
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import aiohttp

from benchmarks import script
from benchmarks.products.citewell_accounts import enrol

ALLOWANCE = 10
APPROVALS = 8
ENDS_WITHIN = 30
CUT_OFF = (aiohttp.ClientError, TimeoutError)


@dataclass(frozen=True, slots=True)
class Tokens:
    people: list[str]
    # Of another organization, which has only ALLOWANCE searches.
    thrifty: str


def accounts(count: int, people: int) -> list[Tokens]:
    """Needs Django. Each fault gets its own organizations."""
    from django_scopes import scope

    from billing.models import Subscription
    from orgs.auth import member_for_token
    from orgs.models import Member, Role

    made = [Tokens(enrol(people)[1], enrol(1)[1][0]) for _ in range(count)]
    with scope(org=None):
        Member.objects.update(role=Role.AUTHOR)
        thrifty = [member_for_token(f"Bearer {tokens.thrifty}").org_id for tokens in made]
        Subscription.objects.filter(org__in=thrifty).update(allowance_override=ALLOWANCE)
    return made


class Client:
    """Goes to the web processes in turn, as a load balancer would."""

    def __init__(self, http: aiohttp.ClientSession, urls: list[str], token: str, seen: Counter[str]) -> None:
        self.http, self.urls, self.seen = http, urls, seen
        self.headers = {"Authorization": f"Bearer {token}"}

    def request(self, method: str, path: str, body: Any = None) -> Any:
        self.urls = [*self.urls[1:], self.urls[0]]
        return self.http.request(method, f"{self.urls[0]}/api/v1/{path}", json=body, headers=self.headers)

    async def attempt(self, method: str, path: str, body: Any = None) -> tuple[int, Any]:
        """The status is 0 where there was no answer."""
        status, answer = 0, None
        with suppress(*CUT_OFF):
            async with self.request(method, path, body) as response:
                status, answer = response.status, await response.json() if response.ok else None
        if not 0 < status < 500:
            self.seen[f"HTTP {status}" if status else "no connection"] += 1
            await asyncio.sleep(0.5)
        return status, answer

    async def insist(self, method: str, path: str, body: Any = None) -> Any:
        """None if it is refused."""
        while True:
            status, answer = await self.attempt(method, path, body)
            if 0 < status < 500:
                return answer

    async def read_to_the_end(self, reply: str) -> dict[str, Any]:
        while True:
            with suppress(*CUT_OFF):
                async with self.request("GET", f"replies/{reply}/events/") as response:
                    if done := (await response.text()).partition("event: done\ndata: ")[2]:
                        return json.loads(done)
            await asyncio.sleep(0.5)


class Crowd:
    """People who ask, one who approves every change twice at once, and one who searches past the limit."""

    def __init__(self, http: aiohttp.ClientSession, urls: list[str], tokens: Tokens) -> None:
        self.errors: Counter[str] = Counter()
        self.people = [
            Client(http, urls[:: 1 if n % 2 else -1], token, self.errors)
            for n, token in enumerate(tokens.people)
        ]
        self.owner = Client(http, urls, tokens.people[0], self.errors)
        self.thrifty = Client(http, urls, tokens.thrifty, self.errors)
        self.conversations: list[tuple[Client, str]] = []
        self.accepted: set[str] = set()
        self.approved: Counter[str] = Counter()
        self.endings: Counter[str] = Counter()
        self.searches_served = 0
        self.longest_reply = 0.0
        self.is_leaving = False

    async def prepare(self) -> None:
        insist = self.owner.insist
        await insist(
            "POST", "agents/", {"handle": "clerk", "name": "Clerk", "skills": ["web_search", "files"]}
        )
        self.project = (await insist("POST", "projects/", {"name": "Notes", "agents": ["clerk"]}))["id"]
        self.approvals = await asyncio.gather(*(self._held_change() for _ in range(APPROVALS)))

    async def _held_change(self) -> str:
        conversation = await self.owner.insist("POST", "conversations/", {"project": self.project})
        path = f"conversations/{conversation['id']}/messages/"
        sent = await self.owner.insist("POST", path, {"text": "@clerk take notes"})
        return (await self.owner.read_to_the_end(sent["reply"]))["approvals"][0]

    async def work(self) -> None:
        asking = (self._ask(person, place / 2) for place, person in enumerate(self.people))
        await asyncio.gather(*asking, self._search(), self._approve())

    async def _ask(self, person: Client, delay: float) -> None:
        await asyncio.sleep(delay % script.IDEAL_TOTAL)
        while not self.is_leaving:
            conversation = (await person.insist("POST", "conversations/", {}))["id"]
            self.conversations.append((person, conversation))
            question = {"text": script.QUESTION, "agent": "researcher"}
            sent = await person.insist("POST", f"conversations/{conversation}/messages/", question)
            self.accepted.add(sent["id"])
            started = time.monotonic()
            await person.read_to_the_end(sent["reply"])
            self.longest_reply = max(self.longest_reply, time.monotonic() - started)

    async def _search(self) -> None:
        while not self.is_leaving:
            twice = [self.thrifty.attempt("POST", "search/", {"query": script.QUERY}) for _ in range(2)]
            self.searches_served += [status for status, _ in await asyncio.gather(*twice)].count(200)
            await asyncio.sleep(1)

    async def _approve(self) -> None:
        for approval in self.approvals:
            await asyncio.sleep(1.2)
            twice = [self.owner.insist("POST", f"approvals/{approval}/approve/") for _ in range(2)]
            self.approved[approval] = sum(answer is not None for answer in await asyncio.gather(*twice))

    async def broken_promises(self) -> list[str]:
        lost = self.accepted - await self._stored_messages()
        used = (await self.thrifty.insist("GET", "usage/"))["used"]
        files = (await self.owner.insist("GET", f"projects/{self.project}/files/"))["results"]
        once = [file["version"] for file in files] == [1] * APPROVALS and max(self.approved.values()) <= 1
        checks = {
            f"{len(lost)} accepted messages are lost": not lost,
            "a reply is still running": "running" not in self.endings,
            f"{self.searches_served} searches served, {used} counted": self.searches_served
            <= used
            <= ALLOWANCE,
            "an approval did not apply exactly once": once,
        }
        return [problem for problem, holds in checks.items() if not holds]

    async def _stored_messages(self) -> set[str]:
        stored, deadline = set(), time.monotonic() + ENDS_WITHIN
        for person, conversation in self.conversations:
            for message in (await person.insist("GET", f"conversations/{conversation}/messages/"))["results"]:
                reply = message["replies"][0]
                # Its sender may have lost the answer to the message, so that nobody has waited for it.
                while reply["status"] == "running" and time.monotonic() < deadline:
                    await asyncio.sleep(1)
                    reply = await person.insist("GET", f"replies/{reply['id']}/")
                stored.add(message["id"])
                self.endings[_ending(reply)] += 1
        return stored


def _ending(reply: dict[str, Any]) -> str:
    if reply["status"] == "failed":
        return f"failed {'with' if reply['text'] else 'before any'} text"
    return " with ".join([reply["status"], *(notice["code"] for notice in reply["notices"])])
