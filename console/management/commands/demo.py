import threading
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import call_command

from agents.llm.endpoint import model_is_set
from console import demo
from console.management import base
from console.management.base import without_password
from console.management.commands.serve import require_free_port
from websearch.providers import offline


class Command(base.Command):
    help = "Prepares the database and a sample organization, prints how to sign in, and serves on loopback."
    needs_tables = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *, port: int, **options: Any) -> None:
        require_free_port("127.0.0.1", port)
        call_command("migrate", verbosity=0)
        sample = demo.prepare()
        if sample.service.url:
            queries = f"go to {sample.service.name}, at {without_password(sample.service.url)}"
        else:
            queries = (
                "stay on this machine, in the offline index. Set BRAVE_API_KEY in .env to search the web."
            )
            threading.Thread(target=offline.load_index, daemon=True).start()
        if model_is_set():
            address = without_password(settings.LLM_BASE_URL) or "no address"
            model = f"{settings.LLM_MODEL or 'the default'}, at {address}"
        else:
            model = (
                "none, so replies quote passages. Set LLM_BASE_URL and LLM_MODEL in .env for written answers."
            )
        self.stdout.write(
            f"\nCitewell: http://127.0.0.1:{port}/\n\n"
            f"  E-mail:   {demo.EMAIL}\n"
            f"  Password: {sample.password or '(the one that you chose)'}\n\n"
            f"  Queries:  {queries}\n"
            f"  Model:    {model}\n\n"
            'Sign in and ask "@researcher what is a task queue?". Ctrl+C stops the server.\n\n'
        )
        self.stdout.flush()
        call_command("serve", port=port)
