"""The MCP server, through the official client, with and without the older protocols' handshake."""

import asyncio
import json
import threading

import httpx
import httpx2
import pytest
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from tests.fakes.brave import error
from tests.fakes.site import article
from tests.people import eventually, http

ACCEPT = {"Accept": "application/json, text/event-stream"}


class Assistant:
    def __init__(self, person, mode):
        self.person, self.mode = person, mode

    def do(self, action):
        async def connected():
            async with (
                httpx2.AsyncClient(headers=self.person.headers, trust_env=False, timeout=30) as own,
                Client(
                    streamable_http_client(f"{self.person.server}/mcp", http_client=own), mode=self.mode
                ) as c,
            ):
                try:
                    return await action(c)
                except MCPError as refusal:
                    return refusal

        return asyncio.run(connected())

    def call(self, tool, **arguments):
        result = self.do(lambda client: client.call_tool(tool, arguments))
        assert json.loads(result.content[0].text) == result.structured_content
        assert result.is_error == ("error" in result.structured_content)
        return result.structured_content

    def search(self, query="tea", **arguments):
        return self.call("web_search", query=query, **arguments)


@pytest.fixture(params=["auto", "legacy"])
def mode(request):
    return request.param


@pytest.fixture
def assistant(member, mode):
    return Assistant(member, mode)


def post(person, method, params, headers=None, **options):
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    headers = ACCEPT | person.headers | (headers or {})
    return http.post(f"{person.server}/mcp", json=body, headers=headers, **options)


def test_it_offers_two_tools_that_only_read(assistant, mode):
    async def look(client):
        return client.protocol_version, (await client.list_tools()).tools

    version, tools = assistant.do(look)
    assert version == {"auto": "2026-07-28", "legacy": "2025-11-25"}[mode]
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
        "web_search": True,
        "web_fetch": True,
    }


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18"])
def test_older_protocols_search_without_a_session(member, version):
    hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    greeted = post(member, "initialize", hello)
    assert greeted.json()["result"]["protocolVersion"] == version
    assert "mcp-session-id" not in greeted.headers
    search = {"name": "web_search", "arguments": {"query": "tea"}}
    found = post(member, "tools/call", search, {"MCP-Protocol-Version": version}).json()["result"]
    assert len(json.loads(found["content"][0]["text"])["results"]) == 2


def test_a_search_gives_what_rest_gives_with_numbers(org, assistant):
    org.configure(blocked_domains=["a.example"])
    [result] = org.admin.ok("POST", "search/", query="tea")["results"]
    assert assistant.search() == {"results": [{"number": 1, **result}], "removed": 1}
    assert (result["site"], assistant.person.ok("GET", "usage/")["used_by_you"]) == ("b.example", 1)


def test_a_clients_own_list_only_narrows_the_rules(org, assistant):
    assert [each["site"] for each in assistant.search(never_domains=["a.example"])["results"]] == [
        "b.example"
    ]
    org.configure(allowed_domains=["b.example"])
    assert assistant.search(only_domains=["a.example"])["results"] == []


def test_searches_side_by_side_never_overspend(org, assistant, brave):
    async def six(client):
        return await asyncio.gather(*(client.call_tool("web_search", {"query": "tea"}) for _ in range(6)))

    org.set_plan(allowance=2)
    errors = [each.structured_content["error"] for each in assistant.do(six) if each.is_error]
    assert (errors, org.used, len(brave.requests)) == (["monthly_limit"] * 4, 2, 2)


def test_each_token_searches_as_its_own_organization(assistant, new_org, mode, site):
    other = Assistant(new_org().admin, mode)
    assert assistant.search()["results"]
    assert other.search()["error"] == "search_off"
    assert other.call("web_fetch", urls=[site.url])["error"] == "search_off"


def test_the_query_is_screened(assistant, brave):
    assert assistant.search("tea for jo@example.com")["notices"][0]["code"] == "query_screened"
    assert assistant.search("jo@example.com")["error"] == "query_screened"
    assert len(brave.requests) == 1 and "jo@" not in str(brave.requests)


def test_a_failed_search_costs_nothing_and_still_tells_of_screening(org, assistant, brave):
    brave.will(error(422, "SUBSCRIPTION_TOKEN_INVALID"))
    failed = assistant.search("tea for jo@example.com")
    assert (failed["error"], org.used) == ("invalid_key", 0)
    assert "Removed from the search" in failed["detail"]


def test_the_rate_limit_is_shared_with_rest(assistant, one_a_minute, site):
    assistant.person.ok("POST", "search/", query="tea")
    assert assistant.search()["error"] == "rate_limited"
    assert assistant.call("web_fetch", urls=[site.url])["error"] == "rate_limited"


def test_reading_a_page_uses_no_allowance(org, assistant, site):
    url = site.serve("/tea", article("Tea is a drink made from leaves. " * 10))
    read = assistant.call("web_fetch", urls=[url, f"{site.url}/gone"])
    assert "made from leaves" in read["results"][0]["passages"][0]
    assert ([each["url"] for each in read["failed"]], org.used) == ([f"{site.url}/gone"], 0)


@pytest.mark.parametrize("why", ["rules", "switch", "private"])
def test_a_page_that_may_not_be_read_is_never_asked_for(org, assistant, site, settings, why):
    if why == "private":
        settings.OUTBOUND_PRIVATE_HOSTS = []
    else:
        org.configure(**{"rules": {"allowed_domains": ["b.example"]}, "switch": {"read_pages": False}}[why])
    assert not assistant.call("web_fetch", urls=[site.serve("/tea", article("Tea"))]).get("results")
    assert site.requests == []


def test_bad_arguments_are_errors_that_a_model_can_read(assistant, brave):
    for tool, arguments in [("web_search", {}), ("web_search", {"query": 7}), ("web_fetch", {"urls": []})]:
        assert assistant.call(tool, **arguments)["error"] == "invalid_arguments"
    assert brave.requests == []


def test_an_unknown_tool_is_a_protocol_error(assistant):
    assert assistant.do(lambda client: client.call_tool("write_file", {})).code == types.INVALID_PARAMS


def test_a_fault_of_ours_is_logged_and_quotes_nothing(assistant, monkeypatch, caplog):
    async def broken(caller, ask):
        raise ValueError(ask.query)

    monkeypatch.setattr("gateways.mcp_server.search", broken)
    refusal = assistant.do(lambda client: client.call_tool("web_search", {"query": "zzquery"}))
    assert refusal.code == types.INTERNAL_ERROR
    assert "An MCP call failed: ValueError" in caplog.text
    assert "zzquery" not in caplog.text + refusal.message


def test_a_wrong_missing_or_revoked_token_is_a_401(org, member):
    with org.scope():
        member.member.tokens.all().delete()
    for headers in ({}, {"Authorization": "Bearer wrong"}, member.headers):
        response = http.post(f"{org.server}/mcp", json={}, headers=headers)
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize(
    "method, body, status",
    [("GET", "", 405), ("DELETE", "", 405), ("POST", "{", 400), ("POST", "[]", 400), ("POST", None, 413)],
)
def test_a_bad_request_is_refused(member, method, body, status):
    headers = ACCEPT | member.headers | {"Content-Type": "application/json"}
    content = " " * (2**20 + 1) if body is None else body
    assert (
        http.request(method, f"{member.server}/mcp", content=content, headers=headers).status_code == status
    )


def test_a_search_that_fails_after_its_client_has_left_is_given_back(org, brave):
    left = threading.Event()

    async def fail_late(body):
        await asyncio.to_thread(left.wait, 10)
        return error(422, "SUBSCRIPTION_TOKEN_INVALID")

    brave.will(fail_late)
    with pytest.raises(httpx.ReadTimeout):
        post(org.admin, "tools/call", {"name": "web_search", "arguments": {"query": "tea"}}, timeout=0.3)
    eventually(lambda: brave.requests)
    assert org.used == 1
    left.set()
    assert eventually(lambda: org.used == 0)


def test_the_query_is_in_no_log(at_debug, mode, brave):
    server, person = at_debug
    brave.will(["a.example/tea"], error(422, "VALIDATION"))
    assistant = Assistant(person, mode)
    assert ["error" in assistant.search("zzquery") for _ in range(2)] == [False, True]
    assert "error" in post(person, "tools/call", {"name": "web_search", "arguments": "zzquery"}).json()
    assert "DEBUG" in server.output and "zzquery" not in server.output


def test_long_page_gives_its_start_or_what_is_asked_for(assistant, site):
    url = site.serve(
        "/a", "\f".join(["Tea is a drink. " * 100] * 40 + ["The fee is 450 euros."]), "text/plain"
    )

    def passages(**more):
        return assistant.call("web_fetch", urls=[url], **more)["results"][0]["passages"]

    assert len(passages()[0]) == 20_000 and "cut at 20,000 characters" in passages()[1]
    assert passages(find="fee") == passages(pages="41") == ["[p. 41] The fee is 450 euros."]
