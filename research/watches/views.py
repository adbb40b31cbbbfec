"""The pages of watches. They only read: their forms write through the API."""

from functools import cache
from typing import Any
from uuid import UUID
from zoneinfo import available_timezones

from django.core.exceptions import PermissionDenied, ValidationError
from django.core.paginator import Paginator
from django.db.models import Max, Q
from django.http import HttpResponse
from django.shortcuts import render

from billing.allowance import usage
from conversations import access as conversation_access
from documents.markdown import render as render_markdown
from orgs import notifications
from orgs.auth import MemberRequest, member_page
from research import access
from research.models import RUNS_A_MONTH, Step, Watch, reported
from research.watches import actions

RUNS_PER_PAGE = 10


@member_page
def watch_list(request: MemberRequest) -> HttpResponse:
    changed_at = Max("runs__created_at", filter=Q(runs__changed=True))
    found = access.watches(request.member).annotate(changed_at=changed_at).order_by("-created_at")
    return render(request, "research/watches.html", {"watches": found, "most": actions.MAX_WATCHES})


@member_page
def new_watch(request: MemberRequest, id: UUID) -> HttpResponse:
    reply = conversation_access.reply(request.member, id)
    context: dict[str, Any] = {
        "reply": reply,
        "existing": access.watches(request.member).filter(reply=reply).first(),
    }
    try:
        context |= _schedule_form(request, actions.new_watch(request.member, reply))
    except ValidationError as error:
        context["problem"] = " ".join(error.messages)
    except PermissionDenied as error:
        context["problem"] = str(error)
    return render(request, "research/new_watch.html", context)


def _schedule_form(request: MemberRequest, watch: Watch) -> dict[str, Any]:
    return {
        "periods": {every: runs * watch.searches_a_step for every, runs in RUNS_A_MONTH.items()},
        "zones": sorted({*_zones(), watch.time_zone or "UTC"}),
        "searches_left": usage(request.member.id).left_for_you,
    }


@member_page
def watch(request: MemberRequest, id: UUID) -> HttpResponse:
    found: Any = access.watch(request.member, id)
    notifications.mark_read(request.member, request.path)
    runs = found.runs.select_related("reply").order_by("-created_at")
    page = Paginator(runs if found.is_readable else runs.none(), RUNS_PER_PAGE).get_page(
        request.GET.get("page")
    )
    context = {
        "watch": found,
        "page": page,
        "runs": [(run, _comparison(run)) for run in page],
        "is_running": any(run.status in Step.ACTIVE for run in page),
        **_schedule_form(request, found),
    }
    return render(request, "research/watch.html", context)


def _comparison(run: Step) -> dict[str, Any]:
    found = reported(run.reply, "report_changes")
    return (
        found | {"html": render_markdown(found["summary"], run.reply.sources)}
        if run.changed and run.reply
        else found
    )


@cache
def _zones() -> set[str]:
    return {"UTC", *(zone for zone in available_timezones() if "/" in zone)}
