import asyncio
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError, call_command
from django.db import transaction
from django_scopes import scope
from rest_framework.exceptions import APIException

from agents.models import Agent
from console import demo
from console.management import base
from conversations import actions
from conversations.engine.follow import follow
from conversations.engine.runner import runner
from conversations.models import Reply, Status
from core.threads import in_org
from documents import citing
from orgs.models import Member, Organization, Role


class Command(base.Command):
    help = "Streams a reply and its sources to the terminal. It asks as the organization's first admin."
    needs_tables = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("question")
        parser.add_argument("--org", help="Default: the only organization, else the demo's.")
        parser.add_argument("--agent", default=Agent.RESEARCHER)

    def handle(self, *, question: str, org: str | None, agent: str, **options: Any) -> None:
        if not agent:
            raise CommandError("--agent needs a handle, such as researcher.")
        member = _find_first_admin(org)
        try:
            reply = asyncio.run(self.ask(member, question, agent))
        except APIException as error:
            raise CommandError(str(error.detail)) from None
        except KeyboardInterrupt:
            raise CommandError("Stopped.") from None
        self.stdout.write("\n\n" if reply["sources"] else "\n", ending="")
        for source in reply["sources"]:
            self.stdout.write(f"[{source['number']}] {citing.label(source)}\n    {citing.location(source)}")
        for notice in reply["notices"]:
            if notice["detail"] != reply["text"]:
                self.stderr.write(notice["detail"])
        if reply["status"] != Status.DONE:
            raise CommandError(f"The reply is {reply['status']}.")

    async def ask(self, member: Member, question: str, agent: str) -> dict[str, Any]:
        async with runner.running():
            reply = await in_org(member.org_id, _send, member, question, agent)
            try:
                async for batch in follow(reply):
                    for event in batch:
                        if event.kind == "delta":
                            self.stdout.write(event.data["text"], ending="")
                            self.stdout.flush()
            finally:
                runner.stop(reply.id)
        return event.data


def _find_first_admin(slug: str | None) -> Member:
    if base.has_pending_migrations():
        if slug or not demo.is_first_run():
            raise CommandError(base.NOT_PREPARED)
        call_command("migrate", verbosity=0)
    slugs = [slug] if slug else list(Organization.objects.values_list("slug", flat=True)[:2])
    if not slugs:
        demo.prepare()
    if len(slugs) > 1 and not Organization.objects.filter(slug=demo.SLUG).exists():
        raise CommandError("There are several organizations. Name one with --org.")
    org = base.find_org(slugs[0] if len(slugs) == 1 else demo.SLUG)
    with scope(org=org.id):
        member = Member.objects.filter(role=Role.ADMIN, is_active=True).order_by("created_at").first()
    if member is None:
        raise CommandError(f"{org} has no admin to ask as.")
    return member


@transaction.atomic
def _send(member: Member, question: str, agent: str) -> Reply:
    conversation = actions.start_conversation(actor=member)
    _, replies = actions.send_message(actor=member, conversation=conversation, text=question, agent=agent)
    return replies[0]
