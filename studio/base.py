from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404

from agents.models import Agent
from orgs.auth import MemberRequest, View, member_page


def agent_page(view: Callable[..., HttpResponseBase]) -> View:
    """A page about one agent, for authors. The view is given the agent in place of its id."""

    @member_page
    @wraps(view)
    def with_agent(request: MemberRequest, agent_id: UUID, **kwargs: Any) -> HttpResponseBase:
        agent = get_object_or_404(Agent, id=agent_id)
        request.member.require_author()
        return view(request, agent, **kwargs)

    return with_agent
