from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from conversations import access
from conversations.viewer import page_context
from orgs.auth import MemberRequest, member_page


@member_page
def attachment(request: MemberRequest, id: UUID) -> HttpResponse:
    found = access.attachment(request.member, id)
    return render(
        request, "conversations/attachment.html", page_context(request, found) | {"attachment": found}
    )


@member_page
def attached_files(request: MemberRequest, id: UUID) -> HttpResponse:
    context = {"conversation": access.conversation(request.member, id)}
    return render(request, "conversations/attached.html", context)
