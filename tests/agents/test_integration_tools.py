"""One integration cannot break an agent."""

import json

import pytest
from aiohttp import web

from agents.tool_schemas import normalize_schema
from tests.fakes import mcp_server
from tests.fakes.model import offered

crm = mcp_server.crm

TEXT = {"type": "string"}


def of(**properties):
    return {"type": "object", "properties": properties}


@pytest.fixture
def integrate(admin, site):
    """Adds a hand-written MCP server with these schemas, by tool name."""

    def add(name, schemas):
        tools = [{"name": tool, "inputSchema": schema} for tool, schema in schemas.items()]
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "serverInfo": {"name": name, "version": "1"},
        }

        async def answer(request):
            message = await request.json() if request.method == "POST" else {}
            if "id" not in message:
                return web.Response(status=202 if message else 405)
            result = {"initialize": hello, "tools/list": {"tools": tools}}.get(message["method"])
            outcome = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown"}}
            return web.json_response({"jsonrpc": "2.0", "id": message["id"], **outcome})

        return admin.ok("POST", "integrations/", name=name, url=site.handle(f"/{name}", answer))

    return add


def ask_agent_with(admin, *integrations):
    admin.ok(
        "POST", "agents/", handle="clerk", name="Clerk", skills=["web_search"], integrations=integrations
    )
    return list(admin.events(admin.send("@clerk go")))


def left_out(events):
    return [data["label"] for _, kind, data in events if kind == "step" and data["status"] == "off"]


@pytest.mark.parametrize(
    ("schema", "mended"),
    [
        ({}, of()),
        ({"type": "object", "properties": None, "required": None}, of()),
        (of(a={"type": "array"}), of(a={"type": "array", "items": {}})),
        (
            of(a={"anyOf": [{"type": ["object", "null"]}]}),
            of(a={"anyOf": [{**of(), "type": ["object", "null"]}]}),
        ),
        (of(a={"type": "array", "items": [TEXT]}), of(a={"type": "array", "items": {"anyOf": [TEXT]}})),
        (of(a=TEXT | {"required": True}), of(a=TEXT)),
        (of(type={"default": {"type": "array"}}), of(type={"default": {"type": "array"}})),
        ({"oneOf": [of(a=TEXT), of(b=TEXT)]}, of(a=TEXT, b=TEXT)),
        ({"$ref": "#/$defs/A", "$defs": {"A": of(a=TEXT)}}, of(a=TEXT) | {"$defs": {"A": of(a=TEXT)}}),
        (TEXT, None),
        (of(a={"type": "text"}), None),
        ({"type": "object", "properties": ["a"]}, None),
    ],
)
def test_schema_is_mended_or_given_up(schema, mended):
    assert normalize_schema(json.dumps(schema)) == mended


@pytest.mark.every_api
def test_loose_schemas_are_mended_and_hopeless_ones_named(admin, model, integrate):
    schemas = {"bare": {"type": "object"}, "list": of(a={"type": "array"}), "untyped": {}}
    added = integrate("crm", schemas | {"bad": of(a={"type": "text"}), "word": TEXT, "none": None})

    events = ask_agent_with(admin, "crm")

    assert added["problem"].endswith(": bad, word") and events[-1][2]["status"] == "done"
    assert offered(model.requests[0]) == ["web_search", "crm__bare", "crm__list", "crm__untyped", "crm__none"]


@pytest.mark.parametrize("api", ["anthropic"])
def test_tool_that_the_models_server_refuses_is_left_out_and_named(admin, model, integrate):
    integrate("crm", {"odata": of(**{"$filter": TEXT}), "plain": of()})

    events = ask_agent_with(admin, "crm")

    assert events[-1][2]["status"] == "done" and left_out(events) == ["Could not offer crm__odata"]
    assert offered(model.requests[-1]) == ["web_search", "crm__plain"]


def test_agent_stays_within_128_tools_and_a_small_integration_keeps_its_own(admin, model, integrate):
    integrate("big", {f"tool{n}": of() for n in range(128)})
    integrate("small", {"only": of()})

    events = ask_agent_with(admin, "big", "small")

    names = offered(model.requests[0])
    assert (len(names), names[0], names[-1]) == (128, "web_search", "small__only")
    assert left_out(events) == ["Could not offer big__tool126, big__tool127"]


def test_huge_schema_cannot_fill_the_context(admin, model, integrate):
    integrate("crm", {"huge": of(a={"description": "word " * 20_000}), "plain": of()})

    assert left_out(ask_agent_with(admin, "crm")) == ["Could not offer crm__huge"]
    assert offered(model.requests[0]) == ["web_search", "crm__plain"]


@pytest.mark.parametrize(
    ("challenge", "words"),
    [
        (b'Bearer resource_metadata="https://crm.example/meta"', "wants an OAuth sign-in"),
        (b"Bearer", "needs a token"),
    ],
)
def test_server_that_wants_a_sign_in_says_so(admin, crm, challenge, words):
    crm.token, crm.challenge = "token", challenge

    assert words in admin.ok("POST", "integrations/", name="crm", url=crm.url)["problem"]


@pytest.mark.parametrize(
    ("first_event", "words"), [("endpoint", "older SSE"), ("other", "could not be reached")]
)
def test_server_that_speaks_only_sse_says_so(admin, site, first_event, words):
    def answer(request):
        if request.method != "GET":
            return web.Response(status=405)
        return web.Response(
            text=f"event: {first_event}\ndata: /messages\n\n", content_type="text/event-stream"
        )

    assert words in admin.ok("POST", "integrations/", name="old", url=site.handle("/sse", answer))["problem"]
