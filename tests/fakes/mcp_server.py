"""A real MCP server, built with the official SDK."""

import asyncio
import socket
import threading

import uvicorn
from mcp.server.mcpserver import MCPServer

from tests.people import eventually


class Crm:
    def __init__(self):
        self.reset()
        self.server = MCPServer("crm")
        for tool in (self.lookup, self.create, self.slow):
            self.server.add_tool(tool)
        self.app = self.server.streamable_http_app()

    def reset(self):
        self.calls = []
        self.token = None

    async def lookup(self, name: str) -> str:
        """Finds a customer."""
        self.calls.append(("lookup", name))
        return f"{name} is a customer."

    async def create(self, name: str) -> str:
        """Adds a customer."""
        self.calls.append(("create", name))
        return f"Created {name}."

    async def slow(self) -> str:
        """Takes a minute."""
        await asyncio.sleep(60)
        return "Done."

    async def guarded(self, scope, receive, send):
        given = dict(scope.get("headers", ())).get(b"authorization", b"").decode()
        if scope["type"] == "http" and self.token and given != f"Bearer {self.token}":
            await send({"type": "http.response.start", "status": 401})
            return await send({"type": "http.response.body"})
        await self.app(scope, receive, send)

    def start(self):
        listener = socket.create_server(("127.0.0.1", 0))
        running = uvicorn.Server(uvicorn.Config(self.guarded, interface="asgi3", log_config=None, ws="none"))
        threading.Thread(target=running.run, args=([listener],), daemon=True).start()
        eventually(lambda: running.started)
        self.host = f"127.0.0.1:{listener.getsockname()[1]}"
        self.url = f"http://{self.host}/mcp"
        return self
