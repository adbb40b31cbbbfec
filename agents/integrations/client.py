"""Calls an MCP server through the official SDK, with a timeout and only at a validated IP address."""

import asyncio
import importlib
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from core.text import storable
from websearch.reading.network import NotPublic

T = TypeVar("T")

DEADLINE = 20.0
MAX_TOOLS = 500
MAX_RESULT_CHARS = 20_000
WRAPPED_SCHEMA = "x-citewell-wrapped"


class IntegrationError(Exception):
    """The message is Citewell's own, never the server's, so it is safe to show to agents and admins."""


@dataclass(frozen=True, slots=True)
class McpServer:
    url: str
    token: str = field(default="", repr=False)


@dataclass(frozen=True, slots=True)
class CallOutcome:
    text: str
    failed: bool


async def list_tools(server: McpServer) -> list[dict[str, Any]]:
    async def list_all_pages(client: Any) -> list[Any]:
        page = await client.list_tools()
        tools = list(page.tools)
        while page.next_cursor and len(tools) <= MAX_TOOLS:
            page = await client.list_tools(cursor=page.next_cursor)
            tools += page.tools
        return tools

    tools = await _with_client(server, list_all_pages)
    if len(tools) > MAX_TOOLS:
        raise IntegrationError(f"The server has more than {MAX_TOOLS} tools.")
    return [
        {
            "name": storable(tool.name)[:200],
            "description": storable(tool.description or "")[:2000],
            # Stored as a string: a JSON column would reorder its keys and reject NUL characters.
            "schema": json.dumps(tool.input_schema.get(WRAPPED_SCHEMA, tool.input_schema)),
        }
        for tool in tools
    ]


async def call_tool(server: McpServer, tool: str, arguments: dict[str, Any]) -> CallOutcome:
    result = await _with_client(server, lambda client: client.call_tool(tool, arguments))
    text = "\n".join(_text_of(part) for part in result.content)
    text = storable(text or json.dumps(result.structured_content, ensure_ascii=False))
    if len(text) > MAX_RESULT_CHARS:
        text = f"{text[:MAX_RESULT_CHARS]}\n[Cut at {MAX_RESULT_CHARS:,} characters.]"
    return CallOutcome(text, failed=bool(result.is_error))


def _text_of(part: Any) -> str:
    text = getattr(getattr(part, "resource", part), "text", None)
    return text if isinstance(text, str) else f"[{part.type}, which Citewell does not pass on]"


async def _with_client(server: McpServer, use: Callable[[Any], Awaitable[T]]) -> T:
    # Importing the SDK takes half a second, which would block other replies on the event loop.
    connection = await asyncio.to_thread(importlib.import_module, "agents.integrations.connection")
    try:
        async with asyncio.timeout(DEADLINE), connection.connect(server.url, server.token) as client:
            return await use(client)
    except TimeoutError:
        raise IntegrationError(
            f"The integration did not answer in {DEADLINE:.0f} seconds. It may still have acted."
        ) from None
    except (NotPublic, IntegrationError) as error:
        raise IntegrationError(str(error)) from None
    except Exception:
        raise IntegrationError(
            "The integration could not be reached, or gave an error or a broken answer."
        ) from None
