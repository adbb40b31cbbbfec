"""A real MCP server, built with the official SDK."""

import asyncio
import socket
import threading
from functools import cache

import pytest
import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from tests.people import eventually


class Crm:
    def __init__(self):
        self.reset()
        self.server = MCPServer("crm")
        for tool in (self.lookup, self.create, self.slow, self.broken, self.long):
            self.server.add_tool(tool)
        self.app = self.server.streamable_http_app()

    def reset(self):
        self.calls = []
        self.token = None
        self.moved_to = None
        self.challenge = b""
        self.hosts = set()
        self.may_answer = threading.Event()

    async def lookup(self, name: str) -> str:
        """Finds a customer."""
        self.calls.append(("lookup", name))
        return f"{name} is a customer."

    async def create(self, name: str) -> str:
        """Adds a customer."""
        self.calls.append(("create", name))
        return f"Created {name}."

    async def slow(self) -> str:
        """Answers when the test lets it."""
        self.calls.append(("slow", ""))
        await asyncio.to_thread(self.may_answer.wait, 60)
        return "Done."

    async def broken(self) -> str:
        """Always fails."""
        raise ToolError("The ledger is locked.")

    async def long(self) -> str:
        """Says too much."""
        return "x" * 50_000

    async def guarded(self, scope, receive, send):
        given = dict(scope.get("headers", ())).get(b"authorization", b"").decode()
        if scope["type"] == "http" and self.token and given != f"Bearer {self.token}":
            await send(
                {
                    "type": "http.response.start",
                    "status": 401,
                    "headers": [(b"www-authenticate", self.challenge)],
                }
            )
            return await send({"type": "http.response.body"})
        if scope["type"] == "http" and self.moved_to:
            headers = [(b"location", self.moved_to.encode())]
            await send({"type": "http.response.start", "status": 307, "headers": headers})
            return await send({"type": "http.response.body"})
        if scope["type"] == "http":
            # The SDK's server answers only to its own address.
            headers = dict(scope["headers"])
            self.hosts.add(headers[b"host"].decode())
            scope = scope | {"headers": list((headers | {b"host": self.host.encode()}).items())}
        await self.app(scope, receive, send)

    def start(self):
        listener = socket.create_server(("127.0.0.1", 0))
        running = uvicorn.Server(uvicorn.Config(self.guarded, interface="asgi3", log_config=None, ws="none"))
        threading.Thread(target=running.run, args=([listener],), daemon=True).start()
        eventually(lambda: running.started)
        self.host = f"127.0.0.1:{listener.getsockname()[1]}"
        self.url = f"http://{self.host}/mcp"
        return self


@cache
def _running():
    return Crm().start()


@pytest.fixture
def crm(settings):
    """The server, at an address that Citewell may reach."""
    server = _running()
    server.reset()
    settings.OUTBOUND_PRIVATE_HOSTS = [server.host]
    yield server
    server.may_answer.set()


def connect(admin, server, **fields):
    """Adds it as the integration `crm`, with `lookup` marked read-only."""
    admin.ok("POST", "integrations/", name="crm", url=server.url, **fields)
    return admin.ok("PATCH", "integrations/crm/", read_only_tools=["lookup"])
