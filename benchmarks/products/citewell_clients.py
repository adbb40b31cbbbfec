"""A Person for each of Citewell's interfaces."""

import json
from collections.abc import Callable

import aiohttp

from benchmarks import script
from benchmarks.driver import call


class RestPerson:
    """Makes the three requests of a reply: a conversation, a message and its stream."""

    def __init__(self, http: aiohttp.ClientSession, *, formatted: bool = False) -> None:
        self.http, self.query = http, "?preview" if formatted else ""

    async def ask(self, on_text: Callable[[str], None]) -> str:
        conversation = await call(self.http, "POST", "/api/v1/conversations/", {})
        question = {"text": script.QUESTION, "agent": "researcher"}
        sent = await call(
            self.http, "POST", f"/api/v1/conversations/{conversation['id']}/messages/", question
        )
        await follow(self.http, f"/api/v1/replies/{sent['reply']}/events/{self.query}", on_text)
        return sent["reply"]

    async def is_saved(self, reply_id: str) -> bool:
        reply = await call(self.http, "GET", f"/api/v1/replies/{reply_id}/")
        cited = [source["url"] for source in reply["sources"]]
        return (reply["status"], reply["text"], cited) == ("done", script.ANSWER, script.CITED)


class OpenAIPerson(RestPerson):
    """Makes one streamed request."""

    async def ask(self, on_text: Callable[[str], None]) -> str:
        messages = [{"role": "user", "content": script.QUESTION}]
        body = {"model": "researcher", "messages": messages, "stream": True}
        choice = {}
        async with self.http.post("/v1/chat/completions", json=body) as response:
            async for line in response.content:
                if line.startswith(b"data: {"):
                    chunk = json.loads(line.removeprefix(b"data: "))
                    choice = chunk.get("choices", [{"delta": {}}])[0]
                    text = choice["delta"].get("content", "")
                    on_text("" if text.startswith("\n\nSources:") else text)
        if not choice.get("finish_reason"):
            raise ConnectionError
        return chunk["id"].removeprefix("chatcmpl-")


class Visitor:
    """Makes the two requests of the widget's script: the message and its stream."""

    def __init__(self, http: aiohttp.ClientSession, widget: str) -> None:
        self.http, self.path = http, f"/widget/{widget}"

    async def ask(self, on_text: Callable[[str], None]) -> str:
        async with self.http.post(f"{self.path}/send/", data={"text": script.QUESTION}) as response:
            sent = await response.json()
        await follow(self.http, f"{self.path}/replies/{sent['reply']}/events/", on_text)
        return sent["chat"]

    async def is_saved(self, reply_id: str) -> bool:
        """A visitor is shown no markers, so this looks for the answer's last paragraph and the links."""
        thread = await self._thread(reply_id)
        return all(part in thread for part in (script.ANSWER.rpartition("\n")[2], *script.CITED))

    async def _thread(self, chat: str) -> str:
        async with self.http.get(f"{self.path}/thread/", headers={"X-Chat": chat}) as response:
            return await response.text()


async def follow(http: aiohttp.ClientSession, path: str, on_text: Callable[[str], None]) -> None:
    async with http.get(path) as response:
        kind, is_formatted = "", False
        async for line in response.content:
            name, _, value = line.decode().rstrip("\n").partition(": ")
            if name == "event":
                kind = value
            elif name == "data" and kind == "delta":
                on_text(json.loads(value)["text"])
            elif name == "data" and kind == "preview" and not is_formatted:
                # HTML is not put together here: its start is timed, and the text is taken from the end.
                is_formatted = True
                on_text(script.ANSWER[0])
            elif name == "data" and kind == "done" and is_formatted:
                on_text(json.loads(value)["text"][1:])
    if kind != "done":
        raise ConnectionError
