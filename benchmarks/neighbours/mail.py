"""A mail server that takes connections and never answers."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress


class HungMailServer:
    url = ""
    connections = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with closing(await asyncio.start_server(self._hang, "127.0.0.1", 0)) as server:
            self.url = f"smtp://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            yield

    async def _hang(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.connections += 1
        with closing(writer), suppress(ConnectionError):
            await reader.read()
