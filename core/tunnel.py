"""Connects to an already validated IP address through the corporate proxy.

The proxy never gets the host name, which it could resolve to another address. Nor does it get a plain request
for the IP address: it would replace the Host header, and another site on that server would answer. So we
always use CONNECT. Neither of our HTTP clients does that for http://, so both go through a local relay.
"""

import asyncio
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from dataclasses import dataclass

from yarl import URL

from core.network import proxy_for, tls_context


@dataclass(slots=True)
class Route:
    """Where to connect. The request keeps its own Host header and TLS name."""

    addresses: list[str]
    port: int
    is_relayed: bool = False
    proxy_refused: bool = False


@asynccontextmanager
async def route_to(url: str, checked_ips: list[str], port: int) -> AsyncIterator[Route]:
    if not (proxy := proxy_for(url, *checked_ips)):
        yield Route(checked_ips, port)
        return
    route, relay_tasks = Route(["127.0.0.1"], 0, is_relayed=True), []

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            for ip in checked_ips:
                target = f"[{ip}]:{port}" if ":" in ip else f"{ip}:{port}"
                if tunnel := await _open_tunnel(URL(proxy), target):
                    proxy_reader, proxy_writer = tunnel
                    await asyncio.gather(_pipe(reader, proxy_writer), _pipe(proxy_reader, writer))
                    return
            route.proxy_refused = True
        finally:
            writer.close()

    server = await asyncio.start_server(
        lambda *streams: relay_tasks.append(asyncio.create_task(relay(*streams))), "127.0.0.1", 0
    )
    route.port = server.sockets[0].getsockname()[1]
    try:
        yield route
    finally:
        server.close()
        for task in relay_tasks:
            task.cancel()


async def _open_tunnel(proxy: URL, target: str) -> tuple[asyncio.StreamReader, asyncio.StreamWriter] | None:
    lines = [f"CONNECT {target} HTTP/1.1", f"Host: {target}"]
    if proxy.user:
        credentials = b64encode(f"{proxy.user}:{proxy.password or ''}".encode()).decode()
        lines.append(f"Proxy-Authorization: Basic {credentials}")
    with suppress(OSError, EOFError, asyncio.LimitOverrunError), ExitStack() as cleanup:
        tls = tls_context() if proxy.scheme == "https" else None
        reader, writer = await asyncio.open_connection(proxy.host, proxy.port, ssl=tls)
        cleanup.callback(writer.close)
        writer.write("\r\n".join([*lines, "", ""]).encode())
        if (await reader.readuntil(b"\r\n\r\n")).partition(b" ")[2].startswith(b"2"):
            cleanup.pop_all()
            return reader, writer
    return None


async def _pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError), closing(writer):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
