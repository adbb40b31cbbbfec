"""A server process on loopback, and what it uses."""

import asyncio
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO

import aiohttp
import psutil

CHECKOUT = Path(__file__).resolve().parent.parent
START_SECONDS = 300
STOP_SECONDS = 30
MIB = 2**20


class Server:
    """The command takes the port as its last argument. It sees `env` and nothing of ours, so no real key."""

    def __init__(self, command: list[str], *, env: dict[str, str], cwd: Path, health: str) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.command = [*command, str(port)]
        self.env = {"PATH": os.defpath, **env}
        self.cwd = cwd
        self.health = health

    @asynccontextmanager
    async def running(self) -> AsyncIterator[float]:
        """Yields the seconds from the start of the process to its first healthy answer."""
        with tempfile.TemporaryFile("a+", errors="replace") as log:
            started = time.monotonic()
            self.process = psutil.Popen(self.command, env=self.env, cwd=self.cwd, stdout=log, stderr=log)
            try:
                await self._until_healthy(log)
                yield time.monotonic() - started
            finally:
                await asyncio.to_thread(self._stop)

    async def _until_healthy(self, log: IO[str]) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(START_SECONDS), aiohttp.ClientSession(raise_for_status=True) as http:
                while self.process.poll() is None:
                    with suppress(aiohttp.ClientError):
                        async with http.get(self.url + self.health):
                            return
                    await asyncio.sleep(0.02)
        log.seek(0)
        raise SystemExit(f"`{' '.join(self.command)}` did not start:\n{log.read()[-3000:]}")

    def _stop(self) -> None:
        if self.process.poll() is not None:
            return
        family = self._family()
        self.process.terminate()
        for process in psutil.wait_procs(family, timeout=STOP_SECONDS)[1]:
            process.kill()

    def _family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def cpu_seconds(self) -> float:
        """User and system time, with that of its workers, living or dead."""
        times = [process.cpu_times() for process in self._family()]
        return sum(each.user + each.system + each.children_user + each.children_system for each in times)

    def memory_mib(self) -> float:
        return sum(process.memory_info().rss for process in self._family()) / MIB


def fakes_server() -> Server:
    return Server([sys.executable, "-m", "benchmarks.fakes"], env={}, cwd=CHECKOUT, health="/v1/models")


def output_of(command: list[str], *, env: dict[str, str], cwd: Path = CHECKOUT) -> str:
    done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"`{' '.join(command)}` failed:\n{done.stderr[-3000:]}")
    return done.stdout
