"""Real `citewell` processes on a scratch home. They get only the settings that a test names."""

import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx

from tests.people import Person, eventually, http
from tests.settings import SETTING_NAMES

CITEWELL = [sys.executable, str(Path(__file__).parent.parent / "manage.py")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Installation:
    def __init__(self, home, **settings):
        self.home, self.settings, self.servers = home, settings, []

    def use(self, *, model=None, brave=None):
        """Points the processes that start from now on at these fakes."""
        if model:
            self.settings |= {"LLM_BASE_URL": f"{model.url}/v1", "LLM_MODEL": "fake"}
        if brave:
            self.settings |= {"BRAVE_BASE_URL": f"{brave.url}/res/v1", "BRAVE_API_KEY": brave.key}

    def options(self, settings):
        ours = {*SETTING_NAMES, "DJANGO_SETTINGS_MODULE", "CITEWELL_ENV_FILE", "DJANGO_ALLOW_ASYNC_UNSAFE"}
        inherited = {name: value for name, value in os.environ.items() if name not in ours}
        environment = inherited | {"CITEWELL_HOME": str(self.home)} | self.settings | settings
        return {"env": environment, "cwd": self.home, "stdin": subprocess.DEVNULL}

    def run(self, *arguments, **settings):
        command = [*CITEWELL, *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=90, **self.options(settings))

    def ok(self, *arguments, **settings):
        done = self.run(*arguments, **settings)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, *arguments, **settings):
        """Starts `serve` or `demo` on a free port, and waits until it is ready."""
        port = free_port()
        log = self.home / f"server-{len(self.servers)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*CITEWELL, *arguments, "--port", str(port)],
                stdout=output,
                stderr=output,
                start_new_session=True,
                **self.options(settings),
            )
        self.servers.append(Server(process, f"http://127.0.0.1:{port}", log))
        eventually(self.servers[-1].is_ready, seconds=90)
        return self.servers[-1]

    def person(self, server, slug, email):
        return Person(server.url, None, self.ok("create_token", slug, email).splitlines()[-1], email)

    def close(self):
        for server in self.servers:
            server.kill()


class Server:
    def __init__(self, process, url, log):
        self.process, self.url, self.log = process, url, log

    @property
    def output(self):
        return self.log.read_text()

    def printed(self, label):
        return re.search(rf"{label}: +(.+)", self.output)[1]

    def is_ready(self):
        assert self.process.poll() is None, self.output
        try:
            return http.get(f"{self.url}/healthz").is_success
        except httpx.TransportError:
            return False

    def stop(self):
        """As Ctrl+C does."""
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(60)

    def kill(self):
        """As a crash does, workers included."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
