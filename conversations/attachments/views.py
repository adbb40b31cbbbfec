import re
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from conversations import access
from core.paging import parse_int
from orgs.auth import MemberRequest, member_page

_MARK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


@member_page
def attachment(request: MemberRequest, id: UUID) -> HttpResponse:
    """One page's text. `?mark=10-80` marks those characters."""
    found = access.attachment(request.member, id)
    number = min(max(parse_int(request.GET.get("page"), 1), 1), found.page_count)
    text = get_object_or_404(found.pages, number=number).text
    mark = _MARK.fullmatch(request.GET.get("mark", ""))
    start, end = sorted(map(int, mark.groups())) if mark else (0, 0)
    context = {
        "attachment": found,
        "number": number,
        "before": text[:start],
        "marked": text[start:end],
        "after": text[end:],
    }
    return render(request, "conversations/attachment.html", context)


@member_page
def attached_files(request: MemberRequest, id: UUID) -> HttpResponse:
    context = {"conversation": access.conversation(request.member, id)}
    return render(request, "conversations/attached.html", context)
