from functools import wraps
from typing import Any
from uuid import UUID

from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404

from agents.models import Agent
from orgs.auth import MemberRequest, View, member_page, saves_in_turn


def agent_page(view: View) -> View:
    """A page about one agent, for authors. The view is given the agent in place of its id."""
    return member_page(_with_agent(view))


def agent_form_page(view: View) -> View:
    """The same, for a page that saves an EditForm."""
    return member_page(saves_in_turn(_with_agent(view)))


def _with_agent(view: View) -> View:
    @wraps(view)
    def with_agent(request: MemberRequest, agent_id: UUID, **kwargs: Any) -> HttpResponseBase:
        agent = get_object_or_404(Agent, id=agent_id)
        request.member.require_author()
        return view(request, agent, **kwargs)

    return with_agent
