"""What the busy organization does. Each scenario raises if the server does not carry it out."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp

from benchmarks.neighbours import fakes, files
from benchmarks.neighbours.client import Client, Failed, browser, submit
from benchmarks.neighbours.mail import HungMailServer

MESSAGE_LENGTH = 50_000
TEXT_LENGTH = 5_000_000
# A little over the time that Citewell gives a mail server.
MAIL_SECONDS = 12


@dataclass(frozen=True, slots=True)
class Stage:
    client: Client
    mail: HungMailServer
    scale: float

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))


async def links(stage: Stage) -> None:
    """100 messages of links that end in brackets, then "hi" eight times; and the same with plain links"""
    brackets = "http://a.example/".ljust(2000, ")")
    plain = (f"https://site{number}.example/page" for number in range(MESSAGE_LENGTH))
    for text in (" ".join([brackets] * 25), " ".join(plain)):
        conversation = await stage.client.new_conversation()
        for _ in range(stage.scaled(100)):
            await stage.client.send(conversation, text[:MESSAGE_LENGTH], agent=None)
        replies = [await stage.client.send(conversation, fakes.GREETING) for _ in range(stage.scaled(8))]
        await _all(map(stage.client.wait_for, replies))


async def tables(stage: Stage) -> None:
    """a cited table of 3,000 rows, sorted until there are twenty, and then their page"""
    conversation, rows = await stage.client.new_conversation(), stage.scaled(3000)
    for verb in ["Make", *["Sort"] * stage.scaled(19)]:
        reply = await stage.client.send(conversation, f"{verb} a table of {rows} rows.")
        if (await stage.client.wait_for(reply)).count("] |") != rows:
            raise Failed("a table lost rows or citations")
    await stage.client.open_page(f"/c/{conversation}/")


async def knowledge(stage: Stage) -> None:
    """index 175 MB of knowledge, then delete its agent"""
    text = await asyncio.to_thread(files.text, TEXT_LENGTH)
    async with _new_agent(stage.client) as path:
        for number in range(stage.scaled(35)):
            await stage.client.call("POST", path, {"title": f"Manual {number}", "text": text})
        statuses = {"waiting"}
        while "waiting" in statuses:
            await asyncio.sleep(1)
            statuses = {each["status"] for each in (await stage.client.call("GET", path))["results"]}
        if statuses != {"ready"}:
            raise Failed("a text was not indexed")


async def pdfs(stage: Stage) -> None:
    """upload 30 PDFs of 300 pages at once"""
    data = await asyncio.to_thread(files.pdf, 300)
    async with _new_agent(stage.client) as path:
        await _all(_upload(stage.client, path, f"{n}.pdf", data) for n in range(stage.scaled(30)))


async def word_files(stage: Stage) -> None:
    """upload a Word file with 16 MB of XML eight times"""
    data = await asyncio.to_thread(files.word, 16 * 2**20)
    async with _new_agent(stage.client) as path:
        for number in range(stage.scaled(8)):
            await _upload(stage.client, path, f"{number}.docx", data)


async def mail(stage: Stage) -> None:
    """eight password resets and 50 invitations, while the mail server hangs"""

    async def reset_password(email: str) -> None:
        async with browser(stage.client.url) as pages:
            await submit(pages, "/accounts/password/reset/", email=email)

    emails = " ".join(f"{secrets.token_hex(4)}@guests.example" for _ in range(stage.scaled(50)))
    invitations = submit(stage.client.pages, "/admin/invite/", emails=emails)
    resets = map(reset_password, stage.client.account["colleagues"][: stage.scaled(8)])
    async with asyncio.timeout(3 * MAIL_SECONDS):
        await _all([invitations, *resets, asyncio.sleep(MAIL_SECONDS)])
    if not stage.mail.connections:
        raise Failed("no mail was sent")


SCENARIOS: dict[str, Callable[[Stage], Awaitable[None]]] = {
    "links": links,
    "tables": tables,
    "knowledge": knowledge,
    "pdfs": pdfs,
    "word": word_files,
    "mail": mail,
}


async def _all(work: Iterable[Awaitable[object]]) -> None:
    """Lets the rest finish if one fails, so that none runs into the next scenario."""
    for outcome in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome


@asynccontextmanager
async def _new_agent(client: Client) -> AsyncIterator[str]:
    """Yields the path of its knowledge, and deletes it afterwards."""
    handle = f"manuals-{secrets.token_hex(3)}"
    await client.call("POST", "agents/", {"handle": handle, "name": "Manuals"})
    try:
        yield f"agents/{handle}/knowledge/"
    finally:
        (await client.api.delete(f"/api/v1/agents/{handle}/")).release()


async def _upload(client: Client, path: str, name: str, data: bytes) -> None:
    form = aiohttp.FormData()
    form.add_field("file", data, filename=name)
    (await client.api.post(f"/api/v1/{path}", data=form)).release()
