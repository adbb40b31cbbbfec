from django.utils import timezone

from conversations.engine.runner import runner
from conversations.models import Reply, new_lease
from core.errors import Busy, Conflict
from orgs.models import Member
from orgs.throttle import throttle
from websearch.fetch import rules_if_enabled


def start_recheck(*, actor: Member, reply: Reply) -> None:
    """Does nothing if one is under way. Raises SearchRefused if pages may not be read."""
    if reply.is_running:
        raise Conflict("This reply is still being written.")
    if not reply.cites_the_web:
        raise Conflict("This reply cites no web page.")
    rules_if_enabled()
    if not runner.has_room_to_check(reply.org_id):
        raise Busy("Citewell is very busy. Try again in a moment.")
    throttle(actor)
    idle = Reply.objects.filter(id=reply.id, recheck_started_at=None)
    is_ours = idle.update(recheck_started_at=timezone.now(), lease_until=new_lease())
    reply.refresh_from_db()
    if is_ours:
        runner.recheck(reply)
