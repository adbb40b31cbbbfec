"""`/mcp`: checks the token, and hands the request to the MCP server, which starts at its first use."""

import asyncio
import importlib
import json
from typing import Any

from core.threads import in_org
from orgs.auth import member_for_token


class McpGateway:
    def __init__(self) -> None:
        self._starting = asyncio.Lock()
        self._manager: Any = None
        self._running: asyncio.Task[None] | None = None

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        header = dict(scope["headers"]).get(b"authorization", b"").decode("latin-1")
        member = await in_org(None, member_for_token, header)
        if member is None:
            detail = "Send an API token as: Authorization: Bearer TOKEN"
            return await _refuse(send, 401, detail, (b"www-authenticate", b"Bearer"))
        if scope["method"] != "POST":
            # The server is stateless, so there is no stream to GET and no session to DELETE.
            return await _refuse(send, 405, "This MCP server takes only POST.", (b"allow", b"POST"))
        member.via = "mcp"
        manager = await self._started()
        await manager.handle_request(scope | {"member": member}, receive, send)

    async def _started(self) -> Any:
        async with self._starting:
            if self._manager is None:
                # The SDK is large, and many installations never use it.
                server = await asyncio.to_thread(importlib.import_module, "gateways.mcp_server")
                manager, ready = server.new_manager(), asyncio.Event()
                self._running = asyncio.create_task(_keep_running(manager, ready))
                await ready.wait()
                self._manager = manager
        return self._manager


async def _keep_running(manager: Any, ready: asyncio.Event) -> None:
    async with manager.run():
        ready.set()
        await asyncio.Future()


async def _refuse(send: Any, status: int, detail: str, header: tuple[bytes, bytes]) -> None:
    headers = [(b"content-type", b"application/json"), header]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps({"detail": detail}).encode()})
