"""A throwaway PostgreSQL and Redis on free loopback ports, which a benchmark may stop and start."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import redis

# PostgreSQL does not run as root.
USER = "postgres" if os.geteuid() == 0 else None


class Service:
    def __init__(self, command: list[str], *, url: str, count: Callable[[str], int], folder: Path) -> None:
        self.command, self.url, self.count, self.folder = command, url, count, folder

    def start(self) -> None:
        with tempfile.TemporaryFile("a+") as log:
            self.process = subprocess.Popen(self.command, user=USER, cwd=self.folder, stdout=log, stderr=log)
            while self.process.poll() is None:
                with suppress(psycopg.OperationalError, redis.ConnectionError):
                    self.connections()
                    return
                time.sleep(0.05)
            log.seek(0)
            raise SystemExit(f"{self.command[0]} did not start:\n{log.read()}")

    def stop(self) -> None:
        """Both take SIGINT to mean: drop every client and stop now."""
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Its sockets stay open, and nothing answers on them."""
        parent = psutil.Process(self.process.pid)
        _suspend(parent)
        children = parent.children()
        try:
            for child in children:
                _suspend(child)
            yield
        finally:
            for process in (*children, parent):
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def connections(self) -> int:
        """Without the one that asks."""
        return self.count(self.url) - 1


def _suspend(process: psutil.Process) -> None:
    """The signal takes effect later. Until then PostgreSQL may finish forking a child that answers."""
    with suppress(psutil.NoSuchProcess):
        process.suspend()
        while process.status() not in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE):
            time.sleep(0.001)


@contextmanager
def throwaway_services() -> Iterator[tuple[Service, Service]]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        if USER:
            shutil.chown(folder, USER)
        services = _postgres(Path(folder)), _redis(Path(folder))
        for service in services:
            service.start()
            stack.callback(service.stop)
        yield services


def _postgres(folder: Path) -> Service:
    initdb, port = Path(_program("initdb")).resolve(), _free_port()
    options = ["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
    subprocess.run([initdb, *options], user=USER, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    command = [str(initdb.with_name("postgres")), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""]
    url = f"postgres://postgres@127.0.0.1:{port}/postgres"
    return Service(command, url=url, count=_postgres_clients, folder=folder)


def _redis(folder: Path) -> Service:
    port = _free_port()
    command = [_program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    return Service(command, url=f"redis://127.0.0.1:{port}", count=_redis_clients, folder=folder)


def _postgres_clients(url: str) -> int:
    with psycopg.connect(url) as connection:
        return connection.execute(
            "SELECT FROM pg_stat_activity WHERE backend_type = 'client backend'"
        ).rowcount


def _redis_clients(url: str) -> int:
    with redis.Redis.from_url(url) as client:
        return len(client.client_list())


def _program(name: str) -> str:
    # Debian keeps PostgreSQL's programs off the PATH.
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    if not found:
        raise SystemExit(f"There is no {name}. This benchmark needs PostgreSQL and Redis installed.")
    return str(found)


def _free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])
