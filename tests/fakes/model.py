"""A scriptable model server. It speaks all three APIs, and refuses what the real ones refuse.

A step is what one request is answered with: an aiohttp response, or a list of parts. A part is text, a
`call(...)`, `THINKING`, `CUT_SHORT`, raw `bytes` (which also leaves the ending to the script), seconds to
wait, or a `threading.Event` to wait for.

`requests` has each request in the shape of chat completions, whichever API it came by. `bodies` has them as
they were sent. The second reader's requests are kept apart, in `checks`, and `judge` answers them.
"""

import asyncio
import json
import re
import threading
from dataclasses import dataclass

from aiohttp import web

from tests.fakes import model_apis
from tests.fakes.model_apis import chunk
from tests.fakes.server import Loopback

__all__ = ["chunk"]

THINKING, CUT_SHORT = object(), object()


@dataclass
class Call:
    name: str
    arguments: str


def call(name, /, **arguments):
    return Call(name, json.dumps(arguments))


def search(query="tea", **arguments):
    return call("web_search", query=query, **arguments)


def verdicts(*each):
    """(support, quote) for claims 1, 2 and so on."""
    rows = [{"claim": n, "support": support, "quote": quote} for n, (support, quote) in enumerate(each, 1)]
    return call("judge_claims", verdicts=rows)


def confirm_all(shown):
    """Quotes the excerpt that has most of each claim's words."""
    excerpts = {source["source"]: source["excerpts"] for source in shown["sources"]}
    rows = []
    for claim in shown["claims"]:
        texts = [text for name in claim["sources"] for text in excerpts[name]]
        quote = max(texts, key=lambda text: sum(word in text for word in claim["text"].split()), default="")
        rows.append(
            {"claim": claim["claim"], "support": "full", "quote": "" if "uncited" in claim else quote}
        )
    return call("judge_claims", verdicts=rows)


def refusal(status, message, headers=None, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status, headers=headers)


def search_then_answer(body):
    if body["messages"][-1]["role"] == "user" and "web_search" in offered(body):
        return search()
    return "Tea is a drink [cite:1]."


def offered(body):
    """The tools that may be called."""
    return [tool["function"]["name"] for tool in body.get("tools", []) if body.get("tool_choice") != "none"]


class FakeModel(Loopback):
    def __init__(self):
        super().__init__()
        self.app.router.add_post("/{base:.*}v1/{api:chat/completions|responses|messages}", self.complete)

    def reset(self):
        self.requests, self.bodies, self.headers = [], [], []
        self.steps = []
        # The parsed messages, the next answers, and what answers after those.
        self.checks, self.judgements, self.judge = [], [], confirm_all
        self.otherwise = search_then_answer
        # Input, cached and output tokens for each call. None reports no usage.
        self.usage = lambda body: (len(json.dumps(body)) // 4, 0, 20)
        # A reply that has overflowed may drop all of its signed reasoning. No other may.
        self.allows_rebuild = False
        self.signed = {}

    def will(self, *steps):
        """The next answers, in order. After them, `otherwise(body)` answers."""
        self.steps += steps

    @property
    def tool_results(self):
        """Those in the latest request."""
        return [json.loads(m["content"]) for m in self.requests[-1]["messages"] if m["role"] == "tool"]

    async def complete(self, request):
        api, sent = model_apis.BY_PATH[request.match_info["api"]](), await request.json()
        body = api.as_chat(sent)
        is_check = "judge_claims" in offered(body) or '"verdicts"' in body["messages"][0]["content"]
        if not is_check:
            self.requests.append(body)
            self.bodies.append(sent)
            self.headers.append(request.headers)
        if problem := api.problem(sent, request.headers) or tool_problem(body) or self.echo_problem(body):
            return refusal(400, problem, type="invalid_request_error")
        if is_check:
            self.checks.append(json.loads(body["messages"][-1]["content"]) | {"body": body})
            step = self.judgements.pop(0) if self.judgements else self.judge
            step = step(self.checks[-1]) if callable(step) else step
        else:
            step = self.steps.pop(0) if self.steps else self.otherwise
            step = step(body) if callable(step) else step
        if isinstance(step, web.StreamResponse):
            return step
        # Checks run beside other calls, and no two may share an id.
        number = f"check{len(self.checks)}" if is_check else len(self.requests)
        return await self.stream(request, api, body, step if isinstance(step, list) else [step], number)

    def echo_problem(self, body):
        """Reasoning has to come back with its calls, after the very prefix that it was signed with."""
        for place, message in enumerate(body["messages"]):
            if not (signed := self.signed.get(message.get("tool_calls", [{}])[0].get("id"))):
                continue
            if not message["signature"] and not self.allows_rebuild:
                return "Expected `thinking`, but found `tool_use`."
            if message["signature"] and (message["signature"], prefix(body, place)) != signed:
                return "Invalid signature in `thinking` block: what comes before it has changed."

    async def stream(self, request, api, body, parts, number):
        usage = self.usage and self.usage(body)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(api.start(usage))
        signature = f"signature-{number}"
        if any(isinstance(part, Call) for part in parts):
            await response.write(api.thinking() + api.sign(signature))
        for place, part in enumerate(parts):
            match part:
                case str():
                    await response.write(api.text(part))
                case bytes():
                    await response.write(part)
                case Call(name, arguments):
                    self.signed[f"call-{number}-{place}"] = (signature, prefix(body, len(body["messages"])))
                    await response.write(api.call(f"call-{number}-{place}", name, arguments))
                case threading.Event():
                    while not part.is_set():  # noqa: ASYNC110
                        await asyncio.sleep(0.01)
                case int() | float():
                    await asyncio.sleep(part)
                case _ if part is THINKING:
                    await response.write(api.thinking())
        if not any(isinstance(part, bytes) for part in parts):
            await response.write_eof(api.end(usage, cut_short=CUT_SHORT in parts))
        return response


def prefix(body, length):
    return json.dumps([body.get("tools"), body["messages"][:length]])


def tool_problem(body):
    tools, messages = [tool["function"] for tool in body.get("tools", [])], body["messages"]
    asked = [call["id"] for message in messages for call in message.get("tool_calls", ())]
    if asked and not tools:
        return "Requests that include tool calls must define `tools`."
    if asked != [message["tool_call_id"] for message in messages if message["role"] == "tool"]:
        return "Each tool call must be followed by its result."
    if len(tools) > 128:
        return "Invalid 'tools': array too long. Expected an array with maximum length 128."
    for place, tool in enumerate(tools):
        is_plain = tool["parameters"].get("type") == "object" and not {"anyOf", "oneOf", "allOf"} & {
            *tool["parameters"]
        }
        if not (re.fullmatch(r"[\w-]{1,64}", tool["name"]) and is_plain and is_whole(tool["parameters"])):
            return f"Invalid schema for tools[{place}]."


def is_whole(schema):
    if not isinstance(schema, dict):
        return not isinstance(schema, list) or all(map(is_whole, schema))
    needed = {"object": "properties", "array": "items"}.get(str(schema.get("type")))
    return (not needed or needed in schema) and all(map(is_whole, schema.values()))
